"""How many labels each arm needs to reach a score, against random picks with the same loss."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.evaluation.summary import NO_STRATEGY, last_rounds

_ARM = ["corpus", "recipe", "task", "loss", "strategy"]
_UNITS = {"utterances": "n_labelled", "words": "n_words"}
_COLUMNS = [*_ARM, "metric", "target", "unit", "n_seeds", "needed", "random_needed"]
_COLUMNS += ["saving", "saving_low", "saving_high", "verdict"]
_N_RESAMPLES = 2000
_TAIL = 0.025
_FEWEST_SEEDS = 3


def label_savings(
    results: pd.DataFrame, targets: Mapping[str, float], control_ends: float = np.inf
) -> pd.DataFrame:
    """A row for each arm, score and unit.

    Without a target, the score is the control's last, among those of up to `control_ends` labels.
    """
    queried = results[results["strategy"] != NO_STRATEGY]
    if queried["initial"].nunique() > 1:
        queried = last_rounds(queried)  # the points that the figure joins
    rows = []
    for key, arm in queried[queried["strategy"] != "random"].groupby(_ARM, sort=False):
        same_loss = (queried[_ARM[:-1]] == list(key[:-1])).all(axis=1)
        control = queried[same_loss & (queried["strategy"] == "random")]
        about = dict(zip(_ARM, key, strict=True))
        rows += [about | row for row in _compare(arm, control, targets, control_ends)]
    return pd.DataFrame(rows, columns=_COLUMNS)


def cost_to_reach(costs: np.ndarray, scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """(R, P) curves and (R,) targets to (R,): where each first gets there, or infinity."""
    reached = scores >= targets[:, None]
    rows, after = np.arange(len(scores)), reached.argmax(1)
    before = np.maximum(after - 1, 0)
    rise = scores[rows, after] - scores[rows, before]
    overshoot = (scores[rows, after] - targets) / np.where(rise > 0, rise, np.inf)
    cost = costs[rows, after] - overshoot * (costs[rows, after] - costs[rows, before])
    return np.where(reached.any(1), cost, np.inf)


def _compare(
    arm: pd.DataFrame, control: pd.DataFrame, targets: Mapping[str, float], control_ends: float
) -> Iterator[dict[str, Any]]:
    # A failed trial takes its seed out of both arms.
    seeds = _finished_seeds(arm) & _finished_seeds(control)
    arm, control = (
        runs[runs["seed"].isin(seeds)].sort_values(["seed", "n_labelled"])
        for runs in (arm, control)
    )
    if not (n_seeds := len(seeds)) or min(len(arm), len(control)) < 2 * n_seeds:
        return
    weights, both = _seed_weights(n_seeds), pd.concat([arm, control])
    last = (control["n_labelled"] <= control_ends).sum() // n_seeds - 1

    def curves(runs: pd.DataFrame, column: str) -> np.ndarray:
        """(1 + resamples, points) the mean curve, then its resamples."""
        return weights @ runs[column].to_numpy(float).reshape(n_seeds, -1)

    for metric in (name for name in METRICS if name in both and both[name].notna().all()):
        scores, random_scores = curves(arm, metric), curves(control, metric)
        target = (
            np.full(len(scores), targets[metric]) if metric in targets else random_scores[:, last]
        )
        for unit, column in _UNITS.items():
            needed = cost_to_reach(curves(arm, column), scores, target)
            random_needed = cost_to_reach(curves(control, column), random_scores, target)
            row = {"metric": metric, "target": target[0], "unit": unit, "n_seeds": n_seeds}
            starts_above = min(scores[0, 0], random_scores[0, 0]) >= target[0]
            yield row | _saving(needed, random_needed, starts_above)


def _finished_seeds(runs: pd.DataFrame) -> set[int]:
    n_points = runs["seed"].value_counts()
    return set(n_points.index[n_points == n_points.max()])


def _seed_weights(n_seeds: int) -> np.ndarray:
    """(1 + resamples, seeds) the plain mean, then a bootstrap of the seeds.

    Over a few seeds a plain bootstrap is far too narrow, so each resample's distance from the
    mean is stretched until its spread matches Student's t.
    """
    from scipy import stats

    mean = np.full((1, n_seeds), 1 / n_seeds)
    if n_seeds < _FEWEST_SEEDS:
        return mean
    resamples = np.random.default_rng(0).multinomial(n_seeds, mean[0], _N_RESAMPLES) / n_seeds
    stretch = stats.t.ppf(_TAIL, n_seeds - 1) / stats.norm.ppf(_TAIL)
    stretch *= (n_seeds / (n_seeds - 1)) ** 0.5
    return np.concatenate([mean, mean + stretch * (resamples - mean)])


def _saving(needed: np.ndarray, random_needed: np.ndarray, starts_above: bool) -> dict[str, Any]:
    """The first of each array is from the mean curve, and the rest from its resamples."""
    if starts_above:
        return {"verdict": "both start above the score"}
    costs = {"needed": needed[0], "random_needed": random_needed[0]}
    row: dict[str, Any] = {name: round(cost) for name, cost in costs.items() if np.isfinite(cost)}
    if len(row) < 2:
        only = "only this arm" if "needed" in row else "only random"
        return row | {"verdict": f"{only if row else 'neither'} reaches the score"}
    with np.errstate(invalid="ignore"):
        savings = 1 - needed / random_needed  # NaN where neither gets there
    row["saving"] = savings[0]
    if len(savings) == 1:
        return row | {"verdict": f"an interval needs {_FEWEST_SEEDS} seeds"}
    resampled = savings[1:]
    # A resample that tells nothing counts against both ends.
    low = np.quantile(np.where(np.isnan(resampled), -np.inf, resampled), _TAIL, method="lower")
    high = np.quantile(np.where(np.isnan(resampled), 1, resampled), 1 - _TAIL, method="higher")
    verdict = "saves" if low > 0 else "costs more" if high < 0 else "no clear saving"
    return row | {"saving_low": low, "saving_high": high, "verdict": verdict}
