"""Cross-validation, for labels of which too few were held out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from joblib.externals import loky

from viraal_pipeline.basics.machine import cpu_count
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.round.assessment import N_FOLDS
from viraal_pipeline.labelling.round.encoded import EncodedRound
from viraal_pipeline.learning.learner import Learner
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.inference import Guess

_CANDIDATES = 2000  # a hurried training gets through no more
_WORTH_A_PROCESS = 2000  # texts: it takes seconds to start
_FOLD_STREAM = 23


def fold_of_each(rows: Sequence[Utterance], seed: int) -> np.ndarray:
    """At random, but with each intent's rows dealt out in turn, so that no fold lacks them all."""
    shuffled = np.random.default_rng([seed, _FOLD_STREAM]).permutation(len(rows))
    order = sorted(shuffled, key=lambda position: rows[position].intent or "")
    return np.argsort(order) % N_FOLDS


@contextmanager
def cross_validation(encoded: EncodedRound) -> Iterator[Callable[[], list[Guess]]]:
    """Gives the call for each training row's guess, by a network that never saw its text.

    A spare core sets to work on them at once.
    """
    rows, seed = encoded.training, encoded.plan.settings.seed
    fold_of, folds = fold_of_each(rows, seed), []
    for fold in range(N_FOLDS):
        rest = [rows[i] for i in np.flatnonzero(fold_of != fold)]
        judged = [rows[i] for i in np.flatnonzero(fold_of == fold)]
        folds.append((encoded.hurried_learner(rest, _CANDIDATES), encoded.features_of(judged)))
    if (encoded.compute.workers or cpu_count()) == 1 or len(encoded.texts) < _WORTH_A_PROCESS:
        yield lambda: _guesses(folds, fold_of, seed)
        return
    worker = loky.ProcessPoolExecutor(1, timeout=10)  # so that it ends if we are killed
    try:
        yield worker.submit(_guesses, folds, fold_of, seed).result
    finally:
        worker.shutdown(kill_workers=True)


def _guesses(
    folds: Sequence[tuple[Learner, Features]], fold_of: np.ndarray, seed: int
) -> list[Guess]:
    by_fold = []
    for learner, judged in folds:
        learner.train("vat", seed)
        by_fold.append(iter(learner.guess(judged)))
    return [next(by_fold[fold]) for fold in fold_of]
