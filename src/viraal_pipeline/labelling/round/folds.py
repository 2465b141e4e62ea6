"""Cross-validation, for labels of which too few were held out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from viraal_pipeline.basics.progress import Report
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.round.assessment import N_FOLDS
from viraal_pipeline.labelling.round.encoded import EncodedRound
from viraal_pipeline.learning.learner import Learner
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.inference import Guess

_CANDIDATES = 2000  # a hurried training gets through no more
_FOLD_STREAM = 23


def fold_of_each(rows: Sequence[Utterance], seed: int) -> np.ndarray:
    """At random, but with each intent's rows dealt out in turn, so that no fold lacks them all."""
    shuffled = np.random.default_rng([seed, _FOLD_STREAM]).permutation(len(rows))
    order = sorted(shuffled, key=lambda position: rows[position].intent or "")
    return np.argsort(order) % N_FOLDS


@dataclass(frozen=True)
class Folds:
    fold_of: np.ndarray  # for each training row
    parts: list[tuple[Learner, Features]]  # for each fold, a learner of the rest, and its own texts

    @classmethod
    def of(cls, encoded: EncodedRound) -> Self:
        rows = encoded.training
        fold_of, parts = fold_of_each(rows, encoded.plan.settings.seed), []
        for fold in range(N_FOLDS):
            rest = [rows[i] for i in np.flatnonzero(fold_of != fold)]
            judged = [rows[i] for i in np.flatnonzero(fold_of == fold)]
            parts.append((encoded.hurried_learner(rest, _CANDIDATES), encoded.features_of(judged)))
        return cls(fold_of, parts)

    def guesses(self, seed: int, report: Report) -> list[Guess]:
        """For each training row, by a network that never saw its text."""
        by_fold = []
        for learner, judged in self.parts:
            learner.train(
                "vat", seed, report=lambda share: report((len(by_fold) + share) / N_FOLDS)
            )
            by_fold.append(iter(learner.guess(judged)))
        return [next(by_fold[fold]) for fold in self.fold_of]
