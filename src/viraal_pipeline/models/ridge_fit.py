"""Fits the ridge that votes with a network on the intent, and says whether a text has one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array

from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.models.calibration import fit_calibration
from viraal_pipeline.models.features import Features, starts_of
from viraal_pipeline.models.labels import Example, LabelSet
from viraal_pipeline.models.spotter_fit import fit_spotter
from viraal_pipeline.runtime.chances import chance
from viraal_pipeline.runtime.decision import fits_of
from viraal_pipeline.runtime.ridge import Ridge, meanings, spelt
from viraal_pipeline.runtime.spelling import PADDING
from viraal_pipeline.runtime.spotter import unit

_MOST_ROWS = 3000  # the time grows with their cube
_ROWS_FOR_CENTRE = 20_000
_PENALTY = 0.05
_MEANING_SHARE, _SPELLING_SHARE, _CONSTANT = 0.35, 0.3, 0.1  # of the kernel; meaning has two terms
_EVENING = 0.1  # the power of its number of labels by which an intent's scores are lowered
_RARITY_POWER, _UNKNOWN_WEIGHT = 1.5, 0.7
_LEAST_TEXTS = 3  # an n-gram of fewer is dropped, so a one-off name leaves no trace
_COMMON = 0.02  # of the texts: n-grams in more are multiplied faster as a dense matrix

# The weights of the network, the ridge and the spotter.
_VOTE, _VOTE_ON_NAMES = (0.5, 6.0, 0.0), (0.1, 5.5, 0.55)
_VOTE_WITH_PUPIL, _PUPILS_VOTE = (0.4, 1.5, 0.0), 5.0
_MOST_GUESSED, _LABELS_WEIGHT, _PUPILS_PENALTY = 10_000, 3.0, 0.3
_NAME_CUT = 0.33  # with several intents, the score from which the ridge alone would give a name
_NAME_BIAS, _NAME_EVENING = 1.8, 0.4

_SCOPE_SLOPE = 10.0
_STRANGERS_REJECTED = 0.75  # by a threshold of 0.5
_USUAL_MIDDLE, _INTENTS_TO_TRUST = 0.35, 10


class _Record(NamedTuple):
    """The fits of labelled texts, each by a ridge that has not learnt it."""

    right: np.ndarray
    wrong: np.ndarray
    outside: np.ndarray  # labelled out of scope
    left_out: list[np.ndarray]  # for each intent, by a ridge that has none of its texts


def fit_ridge(
    pool: Features,
    examples: Sequence[Example],
    labels: LabelSet,
    names: Mapping[str, Features],
    guessed: tuple[np.ndarray, np.ndarray] | None = None,
) -> Ridge | None:
    """The words of an intent's name count as one more text.

    `guessed` has the positions of unlabelled texts in the pool, and their (N, I) probabilities.
    """
    if not (examples := [each for each in examples if each.intent is not None]):
        return None
    chosen = _balanced(examples)
    names = {name: read for name, read in names.items() if name in labels.intents}
    texts = Features.concatenated([pool.take([each.index for each in chosen]), *names.values()])
    targets = labels.targets([*(each.intent for each in chosen), *names])
    counts = targets.sum(0).clip(1)
    evened = targets * (counts / counts.mean()) ** -_EVENING

    centre = unit(pool.sentences[:: len(pool) // _ROWS_FOR_CENTRE + 1].astype(np.float32)).mean(0)
    meant = meanings(texts.sentences, centre)
    buckets, rarities, written = _spelling_inputs(texts, len(chosen))
    kernel = _MEANING_SHARE * (meant @ meant.T) + _SPELLING_SHARE * _products(written) + _CONSTANT
    # A text's unknown n-grams match no other's, but count towards its own length.
    np.fill_diagonal(kernel, 1 + _CONSTANT + _PENALTY)
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(torch.from_numpy(kernel))).numpy()
    duals = inverse @ evened

    record = _record(inverse, duals, evened, len(chosen), labels)
    vote, pupil = np.array(_VOTE_ON_NAMES if labels.multi_intent else _VOTE, np.float32), None
    if not labels.multi_intent:
        if guessed and len(guessed[0]) > len(examples):
            vote = np.array(_VOTE_WITH_PUPIL, np.float32)
            pupil = _PUPILS_VOTE * _pupil(meant, targets, pool, centre, *guessed)
        vote[1] *= len(chosen) / len(examples)
    # A rare name is seldom given, though it is as easy to spot as any.
    name_bias = _NAME_BIAS - _NAME_EVENING * np.log(counts) - vote[1] * _NAME_CUT
    return Ridge(
        centre=centre,
        meaning_weights=_MEANING_SHARE * (meant.T @ duals),
        buckets=buckets,
        rarities=rarities,
        spelling_weights=(_SPELLING_SHARE * (written.T @ duals)).astype(np.float16),
        bias=_CONSTANT * duals.sum(0),
        vote=vote,
        vote_bias=name_bias if labels.multi_intent else np.zeros_like(counts),
        scope_line=_scope_line(record),
        fits_right=np.sort(record.right),
        fits_wrong=np.sort(record.wrong),
        fits_strange=np.sort(np.concatenate([record.outside, *record.left_out])),
        pupil_weights=pupil,
        spotter=fit_spotter(texts, targets) if labels.multi_intent else None,
    )


def _balanced(examples: Sequence[Example]) -> list[Example]:
    """All of them or, of too many, one of each intent by turns."""
    turns, seen = np.zeros(len(examples)), Counter[str | None]()
    for position in np.random.default_rng(0).permutation(len(examples)):
        seen[examples[position].intent] += 1
        turns[position] = seen[examples[position].intent]
    return [examples[i] for i in np.sort(np.argsort(turns, kind="stable")[:_MOST_ROWS])]


def _spelling_inputs(texts: Features, n_labelled: int) -> tuple[np.ndarray, np.ndarray, csr_array]:
    """The buckets, their rarities, and (N, V + 1) TF-IDF. After the labelled texts come names."""
    spellings = np.zeros((len(texts), 0), np.uint16) if texts.spellings is None else texts.spellings
    distinct = {each.tobytes(): each for each in spellings}
    found, counts = np.unique(list(distinct.values()), return_counts=True)
    kept = (found != PADDING) & ((counts >= _LEAST_TEXTS) | np.isin(found, spellings[n_labelled:]))
    buckets, counts = found[kept], np.append(counts[kept], 1)
    rarities = ((1 + np.log((len(texts) + 1) / (counts + 1))) ** _RARITY_POWER).astype(np.float32)
    rarities[-1] *= _UNKNOWN_WEIGHT
    rows = [spelt(each, buckets, rarities) for each in spellings]
    columns, values = map(np.concatenate, zip(*rows, strict=True))
    parts = values * (columns < len(buckets)), columns, starts_of([len(row) for row, _ in rows])
    return buckets, rarities, csr_array(parts, (len(texts), len(rarities)))


def _products(rows: csr_array) -> np.ndarray:
    is_common = np.bincount(rows.indices, minlength=rows.shape[1]) > _COMMON * rows.shape[0]
    common, rare = rows[:, is_common].toarray(), rows[:, ~is_common]
    return common @ common.T + (rare @ rare.T).toarray()


def _pupil(
    labelled: np.ndarray,
    targets: np.ndarray,
    pool: Features,
    centre: np.ndarray,
    rows: np.ndarray,
    probs: np.ndarray,
) -> np.ndarray:
    """A second ridge, on meaning alone, which takes over what the guide knew of the pool."""
    guessed, probs = meanings(pool.sentences[rows[:_MOST_GUESSED]], centre), probs[:_MOST_GUESSED]
    products = _LABELS_WEIGHT * (labelled.T @ labelled) + guessed.T @ guessed
    products[np.diag_indices_from(products)] += _PUPILS_PENALTY
    sums = _LABELS_WEIGHT * (labelled.T @ targets) + guessed.T @ probs.astype(np.float32)
    return cho_solve(cho_factor(products), sums)


def _record(
    inverse: np.ndarray, duals: np.ndarray, targets: np.ndarray, n_labelled: int, labels: LabelSet
) -> _Record:
    """A ridge without some of its rows follows from the whole one's inverse, with no new fit."""
    real = np.array([intent != OUT_OF_SCOPE for intent in labels.intents])
    alone = (targets - duals / inverse.diagonal()[:, None])[:n_labelled]
    given = alone == alone.max(1, keepdims=True)
    if labels.multi_intent:
        given |= alone > _NAME_CUT
    has = targets[:n_labelled] > 0
    n_names, is_right, fits = (has & real).sum(1), (given == has).all(1), fits_of(alone, real)
    left_out = []
    for column in np.flatnonzero(real):
        out = np.flatnonzero(targets[:, column])
        # A text that has another name too would still be in scope.
        if (is_strange := np.isin(out, np.flatnonzero(n_names == 1))).any():
            scores = targets[out] - np.linalg.solve(inverse[np.ix_(out, out)], duals[out])
            left_out.append(fits_of(scores[is_strange], real))
    inside = n_names > 0
    return _Record(fits[inside & is_right], fits[inside & ~is_right], fits[~inside], left_out)


def _scope_line(record: _Record) -> np.ndarray:
    """Left-out intents show where strangers lie, and texts labelled out of scope correct that.

    Both kinds weigh the same, so that the line does not move with how many of each were asked.
    """
    middle, n_intents = _USUAL_MIDDLE, len(record.left_out)
    if n_intents > 1:
        seen = np.quantile(np.concatenate(record.left_out), _STRANGERS_REJECTED)
        middle += (seen.item() - middle) * n_intents / (n_intents + _INTENTS_TO_TRUST)
    line = np.array([_SCOPE_SLOPE, -_SCOPE_SLOPE * middle])
    fits = np.concatenate([record.right, record.wrong, record.outside])
    inside = np.arange(len(fits)) < len(fits) - len(record.outside)
    sizes = np.array([len(record.outside), inside.sum()])
    mended = fit_calibration(
        chance(line[0] * fits + line[1]), inside, sizes.min() / sizes[inside.astype(int)]
    )
    return (mended.slope * line + [0, mended.intercept]).astype(np.float32)
