"""The tables of docs/results.md, and the README's figure, from the grids' saved scores."""

import pandas as pd

from benchmarks.common import RESULTS, ROOT
from benchmarks.grids import GRIDS
from viraal_pipeline.console import mean_and_spread, print_savings
from viraal_pipeline.evaluation.figures import learning_curves
from viraal_pipeline.evaluation.savings import label_savings
from viraal_pipeline.evaluation.summary import last_rounds, summarise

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


def main() -> None:
    for name in (name for name in GRIDS if (RESULTS / f"{name}.csv").exists()):
        results = results_of(name)
        summary = summarise(results)
        print(f"\n== {name}")
        for suffix in ("", "_vs_random", "_vs_ce"):
            if len(table := in_points(last_rounds(summary), suffix)):
                print(table.to_string(index=False))
        print_savings(label_savings(results, {}))
        if name == "atis":
            learning_curves(summary).savefig(ROOT / "docs/images/learning_curves.png", dpi=90)


if __name__ == "__main__":
    main()
