"""What the quick learner does around a strategy: it explores, screens and shortlists."""

from collections import Counter

import numpy as np
from numpy.random import Generator

from viraal_pipeline.corpus.intents import names_of
from viraal_pipeline.learning.quick.model import QuickModel
from viraal_pipeline.querying.cover import cover
from viraal_pipeline.querying.query import query
from viraal_pipeline.querying.registry import DEFAULT

_DRAWN, _DRAWN_A_PICK, _MOST_STRANGERS = 4000, 20, 1000
_SHOWN, _SHOWN_A_PICK = 700, 8
_EXPLORED, _EXPLORED_A_PICK = 1200, 12
_EXPLORING_A_LONE_LABEL, _LEAST_EXPLORING, _FIRST_LABELS = 2.0, 0.05, 10
_AVOIDING = 4.0
_LEAST_LEAD = 0.1  # of the best intent's score over that of out of scope
_LEAST_KEPT, _LEAST_KEPT_A_PICK = 0.15, 2


def ask(
    model: QuickModel, rows: np.ndarray, labelled: np.ndarray, strategy: str, k: int, rng: Generator
) -> list[int]:
    """k of the rows. Every strategy explores before there is a label; the default goes on."""
    rows = draw(model, rows, k, rng)
    n_explored = n_to_explore(model, k, rng) if strategy == DEFAULT or not model.examples else 0
    explored = explore(model, rows, n_explored, rng)
    if not (k := k - n_explored):
        return explored.tolist()
    rows = shortlist(model, in_scope(model, rows[~np.isin(rows, explored)], k), k)
    return query(model.view, model.pool, rows, labelled, strategy, k, rng) + explored.tolist()


def draw(model: QuickModel, rows: np.ndarray, k: int, rng: Generator) -> np.ndarray:
    """A shuffled sample, whose size does not grow with the pool.

    The anchors' points are at hand. Strangers cost a search, and open the rest of the pool.
    """
    size = max(_DRAWN, _DRAWN_A_PICK * k)
    is_anchor = np.isin(rows, model.spaces.texts.anchors, kind="table")
    anchors, strangers = rows[is_anchor], rows[~is_anchor]
    n_strangers = min(len(strangers), max(_MOST_STRANGERS, size - len(anchors)))
    strangers = rng.choice(strangers, n_strangers, replace=False)
    anchors = rng.choice(anchors, min(len(anchors), size - n_strangers), replace=False)
    return rng.permutation(np.concatenate([anchors, strangers]))


def n_to_explore(model: QuickModel, k: int, rng: Generator) -> int:
    """The share of intents seen once is the chance that a text has a new one (Good and Turing)."""
    intents = [example.intent for example in model.examples if example.intent is not None]
    counts = Counter(intents)
    if model.labels.multi_intent:
        counts = Counter(name for intent in intents for name in names_of(intent))
    share = _EXPLORING_A_LONE_LABEL * sum(n == 1 for n in counts.values()) / max(1, len(intents))
    if len(model.examples) < _FIRST_LABELS or (len(counts) == 1 and not model.tagger):
        return k
    return min(k, int(k * max(share, _LEAST_EXPLORING) + rng.random()))


def explore(model: QuickModel, rows: np.ndarray, k: int, rng: Generator) -> np.ndarray:
    """Of shuffled rows, those that stand for the most texts which no label is like."""
    if not k:
        return rows[:0]
    rows = rows[: max(_EXPLORED, _EXPLORED_A_PICK * k)]
    points = model.points(model.pool, rows)
    labelled = np.array([example.index for example in model.examples], np.int64)
    known = model.points(model.pool, labelled, keep=True)
    weights = None
    if model.classifier and has_met_out_of_scope(model):
        weights = np.exp(-_AVOIDING * model.classifier.scores(points).out_of_scope.clip(0, 1))
    return rows[cover(points, k, rng, known, weights)]


def has_met_out_of_scope(model: QuickModel) -> bool:
    intents = {example.intent for example in model.examples}
    return any(intent is not None and not names_of(intent) for intent in intents)


def in_scope(model: QuickModel, rows: np.ndarray, k: int) -> np.ndarray:
    """The rows that seem to fit an intent, or at least the likeliest to, in their order."""
    if not has_met_out_of_scope(model):
        return rows
    parts = model.scores(model.pool, rows)
    leads = np.concatenate([part.in_scope - part.out_of_scope for part in parts])
    n_kept = max((leads > _LEAST_LEAD).sum(), _LEAST_KEPT * len(rows), _LEAST_KEPT_A_PICK * k)
    return rows[np.sort(np.argsort(-leads, kind="stable")[: int(n_kept)])]


def shortlist(model: QuickModel, rows: np.ndarray, k: int) -> np.ndarray:
    """Of shuffled rows, the least sure intents, which are cheap to find, and others for slots."""
    size = max(_SHOWN, _SHOWN_A_PICK * k)
    if len(rows) <= size or not (classifier := model.classifier):
        return rows[:size]
    probs = np.concatenate([classifier.probs(part) for part in model.scores(model.pool, rows)])
    sureness = np.maximum(probs, 1 - probs).prod(1) if model.labels.multi_intent else probs.max(1)
    least_sure = np.argsort(sureness, kind="stable")[: size // 3 if model.tagger else size]
    return np.concatenate([rows[least_sure], np.delete(rows, least_sure)])[:size]
