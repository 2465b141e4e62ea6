"""Results over seeds: means, standard deviations, and paired differences."""

import pandas as pd

from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.evaluation.scope import SCOPE_METRICS

SCORES = METRICS | SCOPE_METRICS  # an experiment's; the latter where some test text fits no intent
COUNTS = ["n_intents_met", "n_intents", "n_out_of_scope"]  # the first and last, among the labels
NO_STRATEGY = "none"  # a trial that never queries
_POINT = ["corpus", "recipe", "task", "loss", "strategy", "initial", "round", "n_labelled"]
# An arm's control differs from it in this one column.
_CONTROLS = {"strategy": "random", "loss": "ce"}


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each point of each arm's curve. One seed has no standard deviation.

    `slot_f1_vs_random` and the like are differences from the control of the same seed.
    """
    table = results.assign(**results.reindex(columns=[*SCORES, *COUNTS]).astype(float))
    columns = list(SCORES)
    for column, control in _CONTROLS.items():
        keys = [key for key in (*_POINT, "seed") if key != column]
        controls = table[table[column] == control]
        paired = table[keys].merge(controls, on=keys, how="left").set_index(table.index)
        for metric in SCORES:
            columns.append(f"{metric}_vs_{control}")
            table[columns[-1]] = (table[metric] - paired[metric]).where(table[column] != control)
    groups = table.groupby(_POINT, sort=False)
    summary = groups[columns].agg(["mean", "std"])
    summary.columns = [f"{name}_{statistic}" for name, statistic in summary.columns]
    summary.insert(0, "n_seeds", groups.size())
    summary.insert(1, "n_words", groups["n_words"].mean().round().astype(int))
    return summary.join(groups[COUNTS].mean()).reset_index()


def last_rounds(summary: pd.DataFrame) -> pd.DataFrame:
    last = summary.groupby("initial")["round"].transform("max")
    return summary[summary["round"] == last]


def over_seeds(summary: pd.DataFrame) -> str:
    """What the figures are. A failed trial leaves its arm with fewer seeds."""
    fewest, most = summary["n_seeds"].min(), summary["n_seeds"].max()
    count = str(most) if fewest == most else f"{fewest} to {most}"
    return f"mean ± standard deviation of {count} seeds" if most > 1 else "a single run"
