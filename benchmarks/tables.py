"""The tables of docs/results.md, and the README's figure, from the saved scores."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.ablation import VARIANTS
from benchmarks.atis_validation import ARMS
from benchmarks.common import RESULTS, ROOT
from benchmarks.grids import GRIDS
from viraal_pipeline.evaluation.figures import learning_curves
from viraal_pipeline.evaluation.savings import label_savings
from viraal_pipeline.evaluation.summary import last_rounds, summarise
from viraal_pipeline.project.console import comparison, mean_and_spread
from viraal_pipeline.querying.registry import DEFAULT, STRATEGIES

SCORES = ["intent_accuracy", "slot_f1", "frame_accuracy"]


def results_of(name: str) -> pd.DataFrame:
    results = pd.read_csv(RESULTS / f"{name}.csv")
    recipe = "paper" if name.startswith("paper") else "fast"
    return results.assign(corpus=GRIDS[name].corpus, recipe=recipe, initial="first")


def in_points(summary: pd.DataFrame, suffix: str) -> pd.DataFrame:
    table = summary[["loss", "strategy", "n_labelled", "n_words"]].copy()
    for score in SCORES:
        pairs = summary[[f"{score}{suffix}_mean", f"{score}{suffix}_std"]].to_numpy()
        table[score + suffix] = [mean_and_spread(mean, spread, digits=2) for mean, spread in pairs]
    return table[summary[f"intent_accuracy{suffix}_mean"].notna()]


def at_equal_words(results: pd.DataFrame) -> pd.Series:
    """The default strategy less random, where the one that labelled fewer words ends."""
    gaps = []
    for _, runs in results[results["loss"] == "vat"].groupby("seed"):
        arms = [runs[runs["strategy"] == name] for name in (DEFAULT, "random")]
        words = min(arm["n_words"].max() for arm in arms)
        ours, random = (
            arm[SCORES].apply(partial(np.interp, words, arm["n_words"])) for arm in arms
        )
        gaps.append(ours - random)
    return pd.DataFrame(gaps).apply(lambda gap: mean_and_spread(gap.mean(), gap.std(), digits=2))


def paired_on_validation(name: str, column: str, controls: dict[str, str]) -> pd.DataFrame:
    """Each row less its control, for every corpus and task, then for the mean of those."""
    scores = pd.read_csv(RESULTS / f"{name}.csv").set_index([column, "seed", "corpus"])[SCORES[:2]]
    scores = scores.unstack("corpus").dropna(axis=1, how="all")
    scores["mean", ""] = scores.mean(axis=1, skipna=False)
    gaps = {row: scores.loc[row] - scores.loc[control] for row, control in controls.items()}
    return pd.DataFrame(
        {
            row: gap.apply(lambda seeds: mean_and_spread(seeds.mean(), seeds.std()))
            for row, gap in gaps.items()
        }
    ).T


def main() -> None:
    parts = {title: variant.loss for title, variant in VARIANTS.items() if "without" in title}
    print(paired_on_validation("ablation", "variant", {"vat": "ce", **parts}).to_string())
    against_random = {name: "random" for name in STRATEGIES if name != "random"}
    print(paired_on_validation("strategies", "strategy", against_random).to_string())
    default_arm, *other_arms = ARMS
    for control in other_arms:
        print(f"Against {control}:")
        print(paired_on_validation("atis_validation", "arm", {default_arm: control}).to_string())
    for name in (name for name in GRIDS if (RESULTS / f"{name}.csv").exists()):
        results = results_of(name)
        summary = summarise(results)
        print(f"\n== {name}")
        for suffix in ("", "_vs_random", "_vs_ce"):
            if len(table := in_points(last_rounds(summary), suffix)):
                print(table.to_string(index=False))
        if name == "snips":
            print(in_points(summary[summary["round"] == 1], "").to_string(index=False))
        if {DEFAULT, "random"} <= set(results["strategy"]):
            print(f"At equal words, against random:\n{at_equal_words(results).to_string()}\n")
        print(comparison(None, label_savings(results, {})))
        if name == "atis":
            learning_curves(summary).savefig(ROOT / "docs/images/learning_curves.png", dpi=90)


if __name__ == "__main__":
    main()
