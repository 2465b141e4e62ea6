"""What a run prints when it ends."""

import os
from typing import Any

import click
import pandas as pd

from viraal_pipeline.evaluation.metrics import METRICS


def print_summary(summary: pd.DataFrame) -> None:
    table = summary[["task", "loss", "strategy", "initial", "n_labelled"]].copy()
    for metric in METRICS:
        if summary[f"{metric}_mean"].notna().any():
            pairs = zip(summary[f"{metric}_mean"], summary[f"{metric}_std"], strict=True)
            table[metric] = [_points(mean, spread) for mean, spread in pairs]
    n_seeds = summary["n_seeds"].max()
    over = f"mean ± standard deviation of {n_seeds} seeds" if n_seeds > 1 else "a single run"
    click.echo(f"\nTest scores on {summary['corpus'].iloc[0]}, in points ({over}):\n")
    click.echo(table.to_string(index=False) + "\n")


def print_paths(paths: dict[str, Any]) -> None:
    for title, path in paths.items():
        click.echo(f"{title + ':':<9}{os.path.relpath(path)}")


def _points(mean: float, spread: float) -> str:
    if pd.isna(mean):
        return "-"
    return f"{100 * mean:.1f}" + ("" if pd.isna(spread) else f" ± {100 * spread:.1f}")
