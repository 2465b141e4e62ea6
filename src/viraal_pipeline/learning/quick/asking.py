"""What the quick learner does around a strategy: it explores, screens and shortlists."""

from collections import Counter

import numpy as np
from numpy.random import Generator

from viraal_pipeline.corpus.intents import names_of
from viraal_pipeline.learning.quick.model import QuickModel
from viraal_pipeline.learning.quick.scope import Scope
from viraal_pipeline.querying.cover import cover
from viraal_pipeline.querying.query import query
from viraal_pipeline.querying.registry import DEFAULT

_DRAWN, _DRAWN_A_PICK, _MOST_STRANGERS = 4000, 20, 1000
_SHOWN, _SHOWN_A_PICK = 700, 8
_EXPLORED, _EXPLORED_A_PICK = 1200, 12
_FIRST_LABELS, _EXPLORING_A_LONE_LABEL, _LEAST_EXPLORING = 10, 2.0, 0.05
_STEERING = 4.0


def ask(
    model: QuickModel,
    scope: Scope,
    rows: np.ndarray,
    labelled: np.ndarray,
    strategy: str,
    k: int,
    rng: Generator,
) -> list[int]:
    """k of the rows. Every strategy explores before there is a label, and the default goes on."""
    rows, n_explored = _drawn(model, rows, k, rng), 0
    if strategy == DEFAULT or not model.examples:
        n_wanted = min(k * _share_to_explore(model), scope.most_to_explore)
        n_explored = min(k, int(n_wanted + rng.random()))
    explored = _explored(model, rows, n_explored, rng) if n_explored else []
    if not (k := k - n_explored):
        return explored
    rows = _shortlist(model, scope.screened(rows[~np.isin(rows, explored)], n_explored), k)
    picked = query(model.view, model.pool, rows, labelled, strategy, k, rng)
    # Whoever answers only the first few still gets some of each kind.
    places = np.linspace(0, k, n_explored + 2)[1:-1].round().astype(int)
    return np.insert(picked, places, explored).tolist()


def _drawn(model: QuickModel, rows: np.ndarray, k: int, rng: Generator) -> np.ndarray:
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


def _share_to_explore(model: QuickModel) -> float:
    """The share of labels whose intent no other has is the chance that the next is new."""
    intents = [example.intent for example in model.examples if example.intent is not None]
    counts = Counter(intents)
    if model.labels.multi_intent:
        counts = Counter(name for intent in intents for name in names_of(intent))
    if len(model.examples) < _FIRST_LABELS or (len(counts) < 2 and len(model.labels.tags) < 2):
        return 1
    lone_share = sum(count == 1 for count in counts.values()) / max(1, len(intents))
    return max(_EXPLORING_A_LONE_LABEL * lone_share, _LEAST_EXPLORING)


def _explored(model: QuickModel, rows: np.ndarray, k: int, rng: Generator) -> list[int]:
    """Of shuffled rows, those that stand for the most texts which no label is like."""
    rows = rows[: max(_EXPLORED, _EXPLORED_A_PICK * k)]
    labelled = np.array([example.index for example in model.examples], np.int64)
    points, known = model.points(model.pool, rows), model.points(model.pool, labelled, keep=True)
    return rows[cover(points, k, rng, known, _worth(model, points))].tolist()


def _worth(model: QuickModel, points: np.ndarray) -> np.ndarray | None:
    """More near an intent that has a name and no label yet, and less near out-of-scope texts."""
    if not (classifier := model.classifier):
        return None
    scores = classifier.scores(points)
    named = scores.intents[:, classifier.is_unmet].max(1, initial=0)
    return np.exp(_STEERING * (named - scores.out_of_scope.clip(0, 1)))


def _shortlist(model: QuickModel, rows: np.ndarray, k: int) -> np.ndarray:
    """Of shuffled rows, the least sure intents, which are cheap to find, and others for slots."""
    size = max(_SHOWN, _SHOWN_A_PICK * k)
    if len(rows) <= size or not (classifier := model.classifier):
        return rows[:size]
    probs = np.concatenate([classifier.probs(part) for part in model.scores(model.pool, rows)])
    sureness = np.maximum(probs, 1 - probs).prod(1) if model.labels.multi_intent else probs.max(1)
    least_sure = np.argsort(sureness, kind="stable")[: size // 3 if model.tagger else size]
    return np.concatenate([rows[least_sure], np.delete(rows, least_sure)])[:size]
