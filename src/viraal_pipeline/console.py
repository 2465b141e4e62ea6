"""What a run prints when it ends."""

import math
import os
from typing import Any

import click
import pandas as pd

from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.evaluation.summary import over_seeds

_STRICTEST_LAST = ["slot_token_f1", "intent_accuracy", "slot_f1", "frame_accuracy"]


def print_summary(summary: pd.DataFrame) -> None:
    table = summary[["task", "loss", "strategy", "initial", "n_labelled"]].copy()
    for metric in METRICS:
        if summary[f"{metric}_mean"].notna().any():
            pairs = zip(summary[f"{metric}_mean"], summary[f"{metric}_std"], strict=True)
            table[metric] = [mean_and_spread(mean, spread) for mean, spread in pairs]
    if summary["n_seeds"].nunique() > 1:
        table["n_seeds"] = summary["n_seeds"]
    click.echo(
        f"\nTest scores on {summary['corpus'].iloc[0]}, in points ({over_seeds(summary)}):\n"
    )
    click.echo(table.to_string(index=False) + "\n")


def print_savings(savings: pd.DataFrame) -> None:
    """For the strictest score of each task. The file has all."""
    rank = savings["metric"].map(_STRICTEST_LAST.index)
    shown = savings[rank == rank.groupby(savings["task"]).transform("max")]
    if shown.empty:
        return
    table = shown[["task", "loss", "strategy", "unit"]].copy()
    table.insert(3, "score", [f"{row.metric} {100 * row.target:.1f}" for row in shown.itertuples()])
    for title, column in (("needs", "needed"), ("random", "random_needed")):
        table[title] = ["-" if pd.isna(count) else f"{count:.0f}" for count in shown[column]]
    table["saving"] = [_saving(row) for row in shown.itertuples()]
    click.echo("Labels needed to reach a score, against random picks (95% interval):\n")
    click.echo(table.assign(verdict=shown["verdict"]).to_string(index=False) + "\n")


def print_paths(paths: dict[str, Any]) -> None:
    for title, path in paths.items():
        click.echo(f"{title + ':':<9}{os.path.relpath(path)}")


def mean_and_spread(mean: float, spread: float, digits: int = 1) -> str:
    """In points. A single run has no spread, and a task that was not learnt no mean."""
    if pd.isna(mean):
        return "-"
    return " ± ".join(f"{100 * each:.{digits}f}" for each in (mean, spread) if pd.notna(each))


def _saving(row: Any) -> str:
    if pd.isna(row.saving):
        return "-"
    if pd.isna(row.saving_low):
        return f"{row.saving:.0%}"
    if math.isinf(row.saving_low):
        return f"{row.saving:.0%} (up to {row.saving_high:.0%})"
    return f"{row.saving:.0%} ({row.saving_low:.0%} to {row.saving_high:.0%})"
