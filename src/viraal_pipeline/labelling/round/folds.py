"""Cross-validation, for labels of which too few were held out.

Each fold is trained in full. A shorter training scores points lower and is less sure of itself, so
its calibration would make the saved model's confidence worse.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.round.assessment import N_FOLDS
from viraal_pipeline.labelling.round.encoded import EncodedRound
from viraal_pipeline.learning.learner import Learner
from viraal_pipeline.models.inference import Guess
from viraal_pipeline.models.network import Network

_CANDIDATES = 4000  # for each fold, since finding their neighbours takes time in the square
_FOLD_STREAM = 23


def fold_of_each(rows: Sequence[Utterance], seed: int) -> np.ndarray:
    """At random, but with each intent's rows dealt out in turn, so that no fold lacks them all."""
    shuffled = np.random.default_rng([seed, _FOLD_STREAM]).permutation(len(rows))
    order = sorted(shuffled, key=lambda position: rows[position].intent or "")
    return np.argsort(order) % N_FOLDS


@dataclass(frozen=True)
class Folds:
    encoded: EncodedRound
    fold_of: np.ndarray  # for each training row

    @classmethod
    def of(cls, encoded: EncodedRound) -> Self:
        return cls(encoded, fold_of_each(encoded.training, encoded.plan.settings.seed))

    def learners(self) -> list[Learner]:
        """Each lacks one fold, even its texts."""
        rests = (self._rows(self.fold_of != fold) for fold in range(N_FOLDS))
        return [self.encoded.learner_of(rest, _CANDIDATES) for rest in rests]

    def guesses(self, networks: Sequence[Network]) -> list[Guess]:
        """For each training row, by that of the learners' networks which lacked it."""
        by_fold = [
            iter(self.encoded.guesses(network, self._rows(self.fold_of == fold)))
            for fold, network in enumerate(networks)
        ]
        return [next(by_fold[fold]) for fold in self.fold_of]

    def _rows(self, is_wanted: np.ndarray) -> list[Utterance]:
        return [self.encoded.training[i] for i in np.flatnonzero(is_wanted)]
