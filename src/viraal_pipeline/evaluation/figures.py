"""Learning curves, as in the paper's Figures 2 and 3."""

from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.evaluation.summary import NO_STRATEGY, last_rounds, over_seeds

_PLOTTED = ["intent_accuracy", "slot_f1", "frame_accuracy"]
_WIDEST = 1.6  # width over height
_ALL_LABELS_COLOUR = "C3"
_ARM_COLOURS = [f"C{i}" for i in range(10) if f"C{i}" != _ALL_LABELS_COLOUR]


def learning_curves(summary: pd.DataFrame) -> Figure:
    """A row of panels for each task. With several initial sizes, a point is each one's end."""
    is_reference = (summary["initial"] == "all") & (summary["loss"] == "ce")
    references = summary[is_reference]
    arms = summary
    if (summary["strategy"] != NO_STRATEGY).any():
        arms = summary[~(is_reference & (summary["strategy"] == NO_STRATEGY))]
    if arms["initial"].nunique() > 1:
        arms = last_rounds(arms)
    tasks = list(summary["task"].unique())
    metrics = [name for name in _PLOTTED if summary[f"{name}_mean"].notna().any()] or _PLOTTED[:1]
    # A viewer fits a figure to its height, so a single row of three is folded into two.
    is_folded = len(tasks) == 1 and len(metrics) == 3
    n_rows, n_columns = (2, 2) if is_folded else (len(tasks), len(metrics))
    width = max(7, 4.4 * n_columns)
    figure = Figure(figsize=(width, max(3 * n_rows + 0.4, width / _WIDEST)), layout="constrained")
    panels = iter(figure.subplots(n_rows, n_columns, squeeze=False).flat)
    # A colour for each strategy and a line style for each loss; with no strategy, both by loss.
    coloured_by = "strategy" if arms["strategy"].nunique() > 1 else "loss"
    colours = dict(zip(arms[coloured_by].unique(), cycle(_ARM_COLOURS)))
    legend: dict[str, Artist] = {}
    for task in tasks:
        for metric in metrics:
            axes = next(panels)
            points = arms[arms["task"] == task].dropna(subset=f"{metric}_mean")
            if points.empty:
                axes.set_axis_off()
                continue
            for _, arm in points.groupby(["loss", "strategy"], sort=False):
                _draw_arm(axes, arm, metric, colours[arm[coloured_by].iloc[0]])
            for value in references.loc[references["task"] == task, f"{metric}_mean"].head(1):
                axes.axhline(
                    100 * value, color=_ALL_LABELS_COLOUR, linewidth=1, label="CE, all labels"
                )
            axes.set(xlabel="Labelled utterances", ylabel=f"{METRICS[metric]}, %")
            axes.set_title(f"task: {task}" if len(tasks) > 1 else "", fontsize=10)
            axes.grid(alpha=0.3)
            if points["n_labelled"].max() >= 15 * points["n_labelled"].min():
                axes.set_xscale("log")
                axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
                axes.xaxis.set_major_formatter(ScalarFormatter())
                axes.xaxis.set_minor_formatter(NullFormatter())
            handles, labels = axes.get_legend_handles_labels()
            legend |= dict(zip(labels, handles, strict=True))
    place: dict[str, Any]
    if spare := next(panels, None):
        spare.set_axis_off()
        place = {"loc": "center", "bbox_to_anchor": (0.77, 0.27), "ncols": 1 + len(legend) // 11}
    else:
        place = {"loc": "outside lower center", "ncols": 4}
    figure.legend(legend.values(), legend, frameon=False, **place)
    first, spread = summary.iloc[0], over_seeds(summary)
    figure.suptitle(f"{first['corpus']}, {first['recipe']} recipe: {spread}", parse_math=False)
    return figure


def _draw_arm(axes: Axes, arm: pd.DataFrame, metric: str, colour: str) -> None:
    arm = arm.sort_values("n_labelled")
    loss, strategy = arm["loss"].iloc[0], arm["strategy"].iloc[0]
    labels = arm["n_labelled"]
    mean, spread = 100 * arm[f"{metric}_mean"], 100 * arm[f"{metric}_std"]
    name = loss.upper() if strategy == NO_STRATEGY else f"{loss.upper()}, {strategy}"
    axes.plot(labels, mean, "o-" if loss == "vat" else "s--", color=colour, ms=4, label=name)
    if len(arm) > 1:
        axes.fill_between(labels, mean - spread, mean + spread, color=colour, alpha=0.15, lw=0)
    else:
        axes.errorbar(labels, mean, spread, color=colour, capsize=4)
