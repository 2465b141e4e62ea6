"""Trials on the public corpora, as `kedro run` makes them, without its files and MLflow.

They share one cache, so a benchmark that was stopped resumes, and none repeats another's work.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import pandas as pd

from benchmarks.common import DOWNLOADS, ROOT, TABLE_SEED, mirror, mirrored, public_corpus
from viraal_pipeline import read_corpus
from viraal_pipeline.corpus.public import CORPORA
from viraal_pipeline.corpus.splits import CorpusSettings, CorpusSummary, Splits, prepare
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.metrics import score
from viraal_pipeline.evaluation.summary import NO_STRATEGY
from viraal_pipeline.experiments.lab import Lab
from viraal_pipeline.experiments.trial import Trial
from viraal_pipeline.learning.compute import Compute, Workbench
from viraal_pipeline.learning.recipes import DEFAULT_RECIPE, ModelSettings
from viraal_pipeline.models.labels import Loss

SEEDS = range(TABLE_SEED, TABLE_SEED + 3)
WORKBENCH = Workbench(ROOT / ".benchmarks/cache", DOWNLOADS)
COMPUTE = Compute(device="cpu")


@dataclass(frozen=True)
class Corpus:
    gold: list[Utterance]
    test: list[Utterance]
    summary: CorpusSummary

    @property
    def pool(self) -> list[Utterance]:
        return [row.without_labels() for row in self.gold]

    def lab(self, kind: type[Lab] = Lab, **model: Any) -> Lab:
        return kind(self.pool, DEFAULT_RECIPE, ModelSettings(**model), COMPUTE, WORKBENCH)

    def scored(self, lab: Lab, models: pd.DataFrame) -> pd.DataFrame:
        """`models` as the lab lists them, with their test scores."""
        if models["error"].notna().any():
            raise RuntimeError(set(models["error"].dropna()))
        scores = [
            score(self.test, [g.applied_to(row) for g, row in zip(guesses, self.test, strict=True)])
            for guesses in lab.predict(list(models["model_key"]), self.test)
        ]
        costs = models[["trial", "round", "n_labelled", "n_words", "n_intents_met"]]
        return costs.reset_index(drop=True).join(pd.DataFrame(scores))

    def trained_on(
        self, lab: Lab, ids_by_seed: dict[int, Sequence[str]], loss: Loss = "vat"
    ) -> pd.DataFrame:
        """A row of scores for each seed, from the labels of these rows alone."""
        trials = [
            Trial(seed, "joint", loss, NO_STRATEGY, "", seed, 0, 0, len(self.gold), [list(ids)])
            for seed, ids in ids_by_seed.items()
        ]
        given = {id_ for ids in ids_by_seed.values() for id_ in ids}
        lab.take_labels(row for row in self.gold if row.id in given)
        scores = self.scored(lab, lab.train(trials))
        return scores.rename(columns={"trial": "seed"}).drop(columns="round")


@cache
def corpus(name: str) -> Corpus:
    """SNIPS, ATIS, or a folder in the mirror."""
    if name in CORPORA:
        raw = replace(public_corpus(name), is_official=True)
    else:
        folder = mirror() / name
        train, test = (
            read_corpus(folder / split if (folder / split).is_dir() else mirrored(name, split))
            for split in ("train", "test")
        )
        raw = Splits(train, [], test)
    splits, summary = prepare(raw, CorpusSettings(name=name))
    return Corpus(splits.train, splits.test, summary)
