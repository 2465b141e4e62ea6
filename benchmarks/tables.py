"""The tables of scores in docs/results.md, and the README's figure, from the saved rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.ablation import PARTS
from benchmarks.common import RESULTS, ROOT
from benchmarks.curves import BUDGETS
from benchmarks.grids import GRIDS
from benchmarks.strategies import STRATEGIES
from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.evaluation.savings import cost_to_reach, label_savings
from viraal_pipeline.evaluation.summary import last_rounds, summarise
from viraal_pipeline.project.console import mean_and_spread, saving_with_interval

TITLES = {"snips": "SNIPS", "atis": "ATIS", "hwu64": "HWU64", "banking77": "Banking77"}
SCORES = ["intent_accuracy", "intent_macro_f1", "slot_f1", "frame_accuracy"]
Rows = Iterator[Sequence[object]]


def saved(name: str) -> pd.DataFrame:
    return pd.read_csv(RESULTS / f"{name}.csv")


def spread(scores: pd.Series, signed: bool = False) -> str:
    """Over seeds, in points. Empty for a task that the corpus lacks."""
    if scores.isna().all():
        return ""
    mean = scores.mean() if round(100 * scores.mean(), 1) else 0.0
    sign = "+" if signed and mean > 0 else ""
    return sign + mean_and_spread(mean, scores.std())


def strictest(runs: pd.DataFrame) -> str:
    return "frame_accuracy" if runs["frame_accuracy"].notna().all() else "intent_accuracy"


def by_corpus(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    return ((name, rows[rows["corpus"] == name]) for name in TITLES if name in {*rows["corpus"]})


def curves(runs: pd.DataFrame) -> Rows:
    yield "Corpus", "Labels", "Picks", "Words", "Intents met", *map(METRICS.get, SCORES)
    for name, rows in by_corpus(runs[runs["round"] > 0]):
        for (n_labelled, strategy), seeds in rows.groupby(["n_labelled", "strategy"]):
            met = f"{round(seeds['n_intents_met'].mean(), 1):g} of {seeds['n_intents'].iloc[0]}"
            about = (
                TITLES[name],
                f"{n_labelled:,}",
                strategy,
                f"{seeds['n_words'].mean():,.0f}",
                met,
            )
            yield *about, *(spread(seeds[score]) for score in SCORES)


def less(arm: pd.DataFrame, control: pd.DataFrame) -> list[str]:
    gaps = arm.set_index("seed")[SCORES] - control.set_index("seed")[SCORES]
    return [spread(gaps[score], signed=True) for score in SCORES]


def at(runs: pd.DataFrame, name: str, strategy: str, n_labelled: int) -> pd.DataFrame:
    point = [name, strategy, n_labelled]
    return runs[(runs[["corpus", "strategy", "n_labelled"]] == point).all(axis=1)]


def against_random(runs: pd.DataFrame) -> Rows:
    yield "Corpus", "Default's labels", "Random's", *map(METRICS.get, SCORES)
    for name, _ in by_corpus(runs):
        half, usual, twice = BUDGETS[name][-3:]
        for ours, theirs in (usual, usual), (half, usual), (usual, twice):
            arms = at(runs, name, "default", ours), at(runs, name, "random", theirs)
            yield TITLES[name], f"{ours:,}", f"{theirs:,}", *less(*arms)


def savings(runs: pd.DataFrame) -> Rows:
    yield (
        "Corpus",
        "Score",
        "Random's labels",
        "Its score",
        "Ours",
        "Utterances saved",
        "Words saved",
    )
    runs = runs.assign(recipe="fast", task="joint", loss="vat", initial="first")
    for name, rows in by_corpus(runs):
        budget = BUDGETS[name][-2]
        table = label_savings(rows, {}, control_ends=budget)
        for metric in dict.fromkeys(["intent_accuracy", strictest(rows)]):
            both = list(table[table["metric"] == metric].itertuples())
            ends = f"{budget:,}", f"{100 * both[0].target:.1f}", f"{both[0].needed:,.0f}"
            yield TITLES[name], METRICS[metric], *ends, *map(saving_with_interval, both)


def against_distilbert(runs: pd.DataFrame) -> Rows:
    yield "Corpus", "Score", "DistilBERT", "The default needs"
    ours = runs[runs["strategy"] == "default"]
    for name, rates in by_corpus(saved("distilbert")):
        best = rates.loc[rates["validation"].idxmax()]
        for metric in "intent_accuracy", "slot_f1", "frame_accuracy":
            curve = ours[ours["corpus"] == name].groupby("n_labelled")[metric].mean()
            points = curve.index.to_numpy()[None], curve.to_numpy()[None]
            (needed,) = cost_to_reach(*points, np.array([best[metric]]))
            about = f"{TITLES[name]}, {best['n_labelled']}", METRICS[metric]
            yield *about, f"{100 * best[metric]:.1f}", f"{needed:,.0f}"


def ablation(runs: pd.DataFrame, metric: str) -> Rows:
    rest = saved("ablation").dropna(subset=metric)
    names = [name for name, _ in by_corpus(rest)]
    yield METRICS[metric], *map(TITLES.get, names)
    for part in PARTS:
        gaps = {
            name: less(at(runs, name, "default", BUDGETS[name][-2]), without)[SCORES.index(metric)]
            for name, without in by_corpus(rest[rest["without"] == part])
        }
        yield part, *(gaps.get(name, "") for name in names)


def strategies() -> Rows:
    yield "Corpus", "Picks", "Words", "Intents met at 100; at the end", *map(METRICS.get, SCORES)
    for name, rows in by_corpus(saved("strategies")):
        control = rows[rows["strategy"] == "random"]
        for strategy in STRATEGIES:
            seeds = rows[rows["strategy"] == strategy]
            words, early, met = seeds[["n_words", "met_at_100", "met"]].mean()
            about = f"{TITLES[name]}, {seeds['n_labelled'].iloc[0]}", f"`{strategy}`"
            own = [spread(seeds[score]) for score in SCORES]
            scores = own if strategy == "random" else less(seeds, control)
            yield *about, f"{words:,.0f}", f"{early:.1f}; {met:.1f}", *scores


def few_shot() -> Rows:
    yield "Corpus", "Labels an intent", "Without the pool", "With the pool", "Difference"
    for (name, n_shots), rows in saved("few_shot").groupby(["corpus", "n_shots"]):
        arms = rows.pivot(index="seed", columns="pool", values="intent_accuracy")
        gap = spread(arms[True] - arms[False], signed=True)
        yield TITLES[name], n_shots, spread(arms[False]), spread(arms[True]), gap


def paper(name: str) -> Rows:
    summary = last_rounds(summarise(saved(name).assign(corpus="", recipe="paper", initial="first")))
    columns = [
        s + vs for s in ("intent_accuracy", "slot_f1") for vs in ("", "_vs_random", "_vs_ce")
    ]
    yield name, *columns
    for row in summary.to_dict("records"):
        cells = (mean_and_spread(row[f"{c}_mean"], row[f"{c}_std"], digits=2) for c in columns)
        yield f"{row['loss']}, {row['strategy']}", *cells


def figure(runs: pd.DataFrame) -> Figure:
    drawing = Figure(figsize=(8.8, 6), layout="constrained")
    panels, peers = drawing.subplots(2, 2).flat, dict(by_corpus(saved("distilbert")))
    for axes, (name, rows) in zip(panels, by_corpus(runs[runs["round"] > 0]), strict=False):
        metric = strictest(rows)
        for strategy, title, style in (
            ("default", "VirAAL's picks", "o-"),
            ("random", "Random", "s--"),
        ):
            points = (100 * rows[metric][rows["strategy"] == strategy]).groupby(rows["n_labelled"])
            mean, std = points.mean(), points.std()
            axes.plot(mean, style, ms=4, label=title)
            axes.fill_between(mean.index, mean - std, mean + std, alpha=0.15, lw=0)
        if name in peers:
            best = peers[name].loc[peers[name]["validation"].idxmax()]
            axes.plot(best["n_labelled"], 100 * best[metric], "k*", label="DistilBERT, random")
        axes.set(title=TITLES[name], ylabel=f"{METRICS[metric]}, %", xscale="log")
        axes.set_xticks(BUDGETS[name], [f"{n:,}" for n in BUDGETS[name]])
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    drawing.axes[0].legend(frameon=False)
    drawing.supxlabel("Labelled utterances", fontsize="medium")
    return drawing


def markdown(rows: Iterable[Sequence[object]]) -> str:
    header, *body = (f"| {' | '.join(map(str, row))} |".replace("  ", " ") for row in rows)
    table = "\n".join([header, "|---" * (header.count("|") - 1) + "|", *body])
    return re.sub(r"(?<=[ (])-(?=\d)", "\N{MINUS SIGN}", table)


def main() -> None:
    runs = saved("curves")
    tables = (each(runs) for each in (curves, against_random, savings, against_distilbert))
    parts = (ablation(runs, metric) for metric in SCORES if metric != "intent_macro_f1")
    for table in chain(tables, [few_shot()], parts, [strategies()], map(paper, GRIDS)):
        print(markdown(table), end="\n\n")
    figure(runs).savefig(ROOT / "docs/images/learning_curves.png", dpi=90)


if __name__ == "__main__":
    main()
