"""Fits the ridge that votes with a network on the intent, and says whether a text has one."""

from collections.abc import Mapping, Sequence

import numpy as np

from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Example, LabelSet
from viraal_pipeline.runtime.decision import fits_of
from viraal_pipeline.runtime.ridge import Ridge, meanings, spelt, unit
from viraal_pipeline.runtime.spelling import PADDING

_MOST_ROWS = 2500  # the time grows with their cube
_ROWS_FOR_CENTRE = 20_000
_PENALTY = 0.1
_MEANING_SHARE, _SPELLING_SHARE = 0.325, 0.35  # of the kernel; meaning has two terms
_RARITY_POWER = 1.5
_LEAST_TEXTS = 3  # an n-gram of fewer is dropped, so a one-off name leaves no trace
_NAME_CUT = 0.3  # with several intents, the score from which a name is given
_SCOPE_SLOPE = 10.0
_STRANGERS_REJECTED = 0.8  # by a threshold of 0.5
_USUAL_MIDDLE, _INTENTS_TO_TRUST = 0.35, 5


def fit_ridge(
    pool: Features,
    examples: Sequence[Example],
    labels: LabelSet,
    names: Mapping[str, tuple[np.ndarray, np.ndarray | None]],
) -> Ridge | None:
    """`names` has the sentence vector and the spelling of the words that describe an intent."""
    if not (examples := [each for each in examples if each.intent is not None]):
        return None
    chosen = _balanced(examples)
    rows, n_rows = [each.index for each in chosen], len(chosen)
    targets = labels.targets([*(each.intent for each in chosen), *names])
    centre = unit(pool.sentences[:: len(pool) // _ROWS_FOR_CENTRE + 1].astype(np.float32)).mean(0)
    meant = meanings(np.vstack([pool.sentences[rows], *(v for v, _ in names.values())]), centre)
    if pool.spellings is None:
        buckets, rarities, written = _spelling_inputs(np.zeros((len(targets), 0), np.uint16), 0)
    else:
        spellings = np.vstack([pool.spellings[rows], *(each for _, each in names.values())])
        buckets, rarities, written = _spelling_inputs(spellings, n_rows)

    kernel = _MEANING_SHARE * (meant @ meant.T) + _SPELLING_SHARE * (written @ written.T)
    # A text's unknown n-grams match no other's, but count towards its own length.
    np.fill_diagonal(kernel, 1 + _PENALTY)
    inverse = np.linalg.inv(kernel)
    duals = inverse @ targets
    right, wrong, strange, n_left_out = _record(inverse, duals, targets, n_rows, labels)
    seen = np.quantile(strange, _STRANGERS_REJECTED) if len(strange) else 0.0
    middle = np.average([seen, _USUAL_MIDDLE], weights=[n_left_out, _INTENTS_TO_TRUST])
    return Ridge(
        centre=centre,
        meaning_weights=_MEANING_SHARE * (meant.T @ duals),
        buckets=buckets,
        rarities=rarities,
        spelling_weights=(_SPELLING_SHARE * (written.T @ duals)).astype(np.float16),
        vote=np.array(_vote(labels, n_rows / len(examples)), np.float32),
        scope_line=np.array([_SCOPE_SLOPE, -_SCOPE_SLOPE * middle], np.float32),
        fits_right=np.sort(right),
        fits_wrong=np.sort(wrong),
        fits_strange=np.sort(strange),
    )


def _vote(labels: LabelSet, share_learnt: float) -> tuple[float, float, float]:
    network, ridge = 0.5, 6.0 * share_learnt
    return network, ridge, -ridge * _NAME_CUT


def _balanced(examples: Sequence[Example]) -> list[Example]:
    """All of them or, of too many, one of each intent by turns."""
    turns, seen = np.zeros(len(examples)), dict[str | None, int]()
    for position in np.random.default_rng(0).permutation(len(examples)):
        intent = examples[position].intent
        turns[position] = seen[intent] = seen.get(intent, 0) + 1
    return [examples[i] for i in np.sort(np.argsort(turns, kind="stable")[:_MOST_ROWS])]


def _spelling_inputs(spellings: np.ndarray, n_texts: int) -> tuple[np.ndarray, ...]:
    """The buckets, their rarities, and (N, V + 1) TF-IDF. The rows after the texts are names."""
    found, counts = np.unique(np.unique(spellings, axis=0), return_counts=True)
    kept = (found != PADDING) & ((counts >= _LEAST_TEXTS) | np.isin(found, spellings[n_texts:]))
    buckets, counts = found[kept], np.append(counts[kept], 1)
    rarities = ((1 + np.log((len(spellings) + 1) / (counts + 1))) ** _RARITY_POWER).astype("f4")
    inputs = np.zeros((len(spellings), len(rarities)), np.float32)
    for row, spelling in zip(inputs, spellings, strict=True):
        columns, values = spelt(spelling, buckets, rarities)
        row[columns] = values
    inputs[:, -1] = 0
    return buckets, rarities, inputs


def _record(
    inverse: np.ndarray, duals: np.ndarray, targets: np.ndarray, n_texts: int, labels: LabelSet
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """The fits of texts that were left out, alone or with their whole intent, in closed form."""
    real = np.array([intent != OUT_OF_SCOPE for intent in labels.intents])
    alone = (targets - duals / inverse.diagonal()[:, None])[:n_texts]
    given = alone > _NAME_CUT if labels.multi_intent else alone == alone.max(1, keepdims=True)
    n_names = targets[:n_texts] @ real
    is_right = (given == targets[:n_texts]).all(1)
    fits = fits_of(alone, real)
    strange = [fits[n_names == 0]]
    for column in np.flatnonzero(real):
        out = np.flatnonzero(targets[:, column])
        scores = targets[out] - np.linalg.solve(inverse[np.ix_(out, out)], duals[out])
        # A text that has another name too would still be in scope.
        strange.append(fits_of(scores[np.isin(out, np.flatnonzero(n_names == 1))], real))
    right, wrong = fits[(n_names > 0) & is_right], fits[(n_names > 0) & ~is_right]
    return right, wrong, np.concatenate(strange), sum(len(each) > 0 for each in strange)
