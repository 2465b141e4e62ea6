"""A run's results as compact tables, for the console and the viewers."""

import math
import os
from pathlib import Path
from typing import Any

import click
import pandas as pd
from kedro.io import DataCatalog

from viraal_pipeline.evaluation.summary import SCORES, over_seeds

_ARM = ["task", "loss", "strategy", "initial"]
_STRICTEST_LAST = ["intent_f1", "intent_macro_f1", "slot_token_f1"]
_STRICTEST_LAST += ["intent_accuracy", "slot_f1", "frame_accuracy"]


def score_table(summary: pd.DataFrame) -> pd.DataFrame:
    """A row for each point of the summary, with its arm beside its scores."""
    table = summary[[*_ARM, "n_labelled"]].copy()
    for metric in _worth_showing(summary, "_mean"):
        pairs = zip(summary[f"{metric}_mean"], summary[f"{metric}_std"], strict=True)
        table[metric] = [mean_and_spread(mean, spread) for mean, spread in pairs]
    if "n_intents" in summary and (summary["n_intents_met"] > 0).any():
        pairs = zip(summary["n_intents_met"], summary["n_intents"], strict=True)
        table["intents_met"] = [f"{round(met, 1):g}/{of:g}" if met else "-" for met, of in pairs]
    if summary["n_seeds"].nunique() > 1:
        table["n_seeds"] = summary["n_seeds"]
    return table


def savings_table(savings: pd.DataFrame) -> pd.DataFrame:
    """For the strictest score of each task. The file has all."""
    rank = savings["metric"].map(_STRICTEST_LAST.index)
    shown = savings[rank == rank.groupby(savings["task"]).transform("max")]
    table = shown[["task", "loss", "strategy", "unit"]].copy()
    table.insert(3, "score", [f"{row.metric} {100 * row.target:.1f}" for row in shown.itertuples()])
    for title, column in (("needs", "needed"), ("random", "random_needed")):
        table[title] = ["-" if pd.isna(count) else f"{count:.0f}" for count in shown[column]]
    table["saving"] = [saving_with_interval(row) for row in shown.itertuples()]
    return table.assign(verdict=shown["verdict"])


def compact(table: pd.DataFrame) -> pd.DataFrame:
    """Any saved table, for a small pane: the first rows show every arm at its end."""
    if "verdict" in table:
        table = savings_table(table)
    elif "slot_f1_mean" in table:
        table = score_table(table.sort_values("round", ascending=False, kind="stable"))
    elif "slot_f1" in table:
        table = table.sort_values(["round", "seed"], ascending=[False, True], kind="stable")
        shown = _worth_showing(table)
        points = {m: [mean_and_spread(score, math.nan) for score in table[m]] for m in shown}
        table = table[[*_ARM, "seed", "n_labelled"]].assign(**points)
    else:
        return table
    settled = [name for name in ("task", "initial") if name in table and table[name].nunique() < 2]
    return table.drop(columns=settled)


def comparison(summary: pd.DataFrame | None, savings: pd.DataFrame | None) -> str:
    parts = []
    if summary is not None:
        title = f"Test scores on {summary['corpus'].iloc[0]}, in points ({over_seeds(summary)}):"
        parts += [title, score_table(summary).to_string(index=False)]
    if savings is not None and not savings.empty:
        title = "Labels needed to reach a score, against random picks (95% interval):"
        parts += [title, savings_table(savings).to_string(index=False)]
    return "\n\n".join(parts)


def print_saved(catalog: DataCatalog, **titles: str) -> dict[str, Path]:
    """Where this run saved these datasets, which it also returns by their names."""
    paths = {
        name: path for name in titles if (path := getattr(catalog.get(name), "saved_path", None))
    }
    for name, path in paths.items():
        click.echo(f"{titles[name] + ':':<9}{os.path.relpath(path)}")
    return paths


def mean_and_spread(mean: float, spread: float, digits: int = 1) -> str:
    """In points. A single run has no spread, and a task that was not learnt no mean."""
    if pd.isna(mean):
        return "-"
    return " ± ".join(f"{100 * each:.{digits}f}" for each in (mean, spread) if pd.notna(each))


def _worth_showing(table: pd.DataFrame, suffix: str = "") -> list[str]:
    """With one intent a text, and all in scope, `intent_f1` only repeats the accuracy."""
    scores = table.reindex(columns=[name + suffix for name in SCORES])
    scores.columns = list(SCORES)
    if scores["intent_f1"].equals(scores["intent_accuracy"]):
        del scores["intent_f1"]
    return list(scores.dropna(axis=1, how="all"))


def saving_with_interval(row: Any) -> str:
    if pd.isna(row.saving):
        return "-"
    if pd.isna(row.saving_low):
        return f"{row.saving:.0%}"
    if math.isinf(row.saving_low):
        return f"{row.saving:.0%} (up to {row.saving_high:.0%})"
    return f"{row.saving:.0%} ({row.saving_low:.0%} to {row.saving_high:.0%})"
