"""Fits the ridge that votes with a network on the intent, and says whether a text has one."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array

from viraal_pipeline.models.features import Features, starts_of
from viraal_pipeline.models.labels import Example, LabelSet
from viraal_pipeline.models.scope_fit import record_of, scope_line
from viraal_pipeline.models.spotter_fit import fit_spotter
from viraal_pipeline.models.vote import on_names, on_one_intent
from viraal_pipeline.runtime.ridge import Ridge, meanings, spelt
from viraal_pipeline.runtime.spelling import PADDING
from viraal_pipeline.runtime.spotter import unit

_MOST_ROWS = 3000  # the time grows with their cube
_ROWS_FOR_CENTRE = 20_000
_PENALTY = 0.05
_MEANING_SHARE, _SPELLING_SHARE, _CONSTANT = 0.3, 0.4, 0.1  # of the kernel; meaning has two terms
_EVENING = 0.1  # the power of its number of labels by which an intent's scores are lowered
_RARITY_POWER, _UNKNOWN_WEIGHT = 1.5, 0.5
_LEAST_TEXTS = 3  # an n-gram of fewer is dropped, so a one-off name leaves no trace
_COMMON = 0.02  # of the texts: n-grams in more are multiplied faster as a dense matrix
_PUPILS_ROWS, _LABELS_WEIGHT, _PUPILS_PENALTY = 10_000, 3.0, 0.3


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
    by_turns = _by_turns(examples)
    chosen, others = by_turns[:_MOST_ROWS], by_turns[_MOST_ROWS:]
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

    record = record_of(inverse, duals, evened, len(chosen), labels)
    rows = np.array([each.index for each in others], np.int64)
    probs = labels.targets([each.intent for each in others])
    if guessed:
        rows, probs = np.concatenate([rows, guessed[0]]), np.concatenate([probs, guessed[1]])
    has_pupil = not labels.multi_intent and (bool(others) or len(rows) > len(chosen))
    if labels.multi_intent:
        vote = on_names(np.concatenate([targets, probs]) if others else targets)
    else:
        vote = on_one_intent(counts, probs.sum(0) if has_pupil else None)
    pupil = vote.pupil * _pupil(meant, targets, pool, centre, rows, probs) if has_pupil else None
    return Ridge(
        centre=centre,
        meaning_weights=_MEANING_SHARE * (meant.T @ duals),
        buckets=buckets,
        rarities=rarities,
        spelling_weights=(_SPELLING_SHARE * (written.T @ duals)).astype(np.float16),
        bias=_CONSTANT * duals.sum(0),
        vote=np.array([vote.network, vote.ridge, vote.spotter, vote.further], np.float32),
        vote_bias=np.full(labels.n_intents, vote.bias, np.float32),
        scope_line=scope_line(record),
        fits_right=np.sort(record.right),
        fits_wrong=np.sort(record.wrong),
        fits_strange=np.sort(np.concatenate([record.outside, record.left_out])),
        pupil_weights=pupil,
        spotter=fit_spotter(texts, targets) if vote.spotter else None,
    )


def _by_turns(examples: Sequence[Example]) -> list[Example]:
    """One of each intent, then another of each, so that a cut leaves the rare ones whole."""
    turns, seen = np.zeros(len(examples)), Counter[str | None]()
    for position in np.random.default_rng(0).permutation(len(examples)):
        seen[examples[position].intent] += 1
        turns[position] = seen[examples[position].intent]
    return [examples[i] for i in np.argsort(turns, kind="stable")]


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
    """A second ridge, on meaning alone, whose cost hardly grows with its rows.

    It takes over what the guide knew of the pool, and the labels that the first had no room for.
    """
    guessed, probs = meanings(pool.sentences[rows[:_PUPILS_ROWS]], centre), probs[:_PUPILS_ROWS]
    products = _LABELS_WEIGHT * (labelled.T @ labelled) + guessed.T @ guessed
    products[np.diag_indices_from(products)] += _PUPILS_PENALTY
    sums = _LABELS_WEIGHT * (labelled.T @ targets) + guessed.T @ probs.astype(np.float32)
    return cho_solve(cho_factor(products), sums)
