"""Search by meaning. docs/discovery.md describes how."""

from collections.abc import Sequence

import numpy as np

from viraal_pipeline.learning.quick.axes import Axes, sample
from viraal_pipeline.learning.quick.ridge import in_parts, unit

_AXES, _TEXTS_FOR_AXES = 256, 4000
_RERANKED = 300
_NEIGHBOURS = 10
_ONWARDS = 0.95  # the chance that a walk takes another step
_LIKENESS_SAY, _NEGATIVES_SAY = 0.3, 0.5


class Index:
    """Ranks texts by how near they are, and by how easily a walk between neighbours gets there.

    So a hit's own near-twins follow it, and a crowd that only lies close by does not.
    """

    def __init__(self, meanings: np.ndarray) -> None:
        some = meanings[sample(len(meanings), _TEXTS_FOR_AXES)]
        self._axes = Axes.of(unit(some.astype(np.float32)), _AXES)
        self._points = np.concatenate([self._placed(part) for part in in_parts(meanings)])

    def nearest(
        self,
        meaning: np.ndarray,
        n: int,
        positives: Sequence[int] = (),
        negatives: Sequence[int] = (),
    ) -> np.ndarray:
        """The positions of n texts, best first. Texts that were marked as right or wrong steer
        the search, and are not among them."""
        wanted = np.vstack([self._placed(meaning), self._points[list(positives)]])
        return self._ranked(wanted, n, positives, negatives)

    def like(
        self, position: int, n: int, positives: Sequence[int] = (), negatives: Sequence[int] = ()
    ) -> np.ndarray:
        positives = [position, *positives]
        return self._ranked(self._points[positives], n, positives, negatives)

    def _placed(self, meanings: np.ndarray) -> np.ndarray:
        return self._axes(unit(meanings.astype(np.float32)))

    def _ranked(
        self, wanted: np.ndarray, n: int, positives: Sequence[int], negatives: Sequence[int]
    ) -> np.ndarray:
        likeness = self._points @ wanted.T
        likeness = likeness.mean(1) + likeness.max(1)
        order = np.argsort(-likeness, kind="stable")
        order = order[~np.isin(order, [*positives, *negatives])]
        if len(best := order[:_RERANKED]) > _NEIGHBOURS:
            reach, fear = _reach(self._points[best], wanted, self._points[list(negatives)])
            scores = _spread(np.log(reach)) + _LIKENESS_SAY * _spread(likeness[best])
            scores -= _NEGATIVES_SAY * np.log1p(fear / reach)
            is_twin = (self._points[best] @ wanted.T).max(1) > 0.999  # the very text comes first
            order[: len(best)] = best[np.lexsort((-scores, ~is_twin))]
        return order[:n]


def _reach(points: np.ndarray, wanted: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    """(2, N) how often walks from the wanted texts, and from the unwanted, visit each point."""
    nodes = np.vstack([points, wanted, unwanted]).astype(np.float64)
    likeness = nodes @ nodes.T
    np.fill_diagonal(likeness, -1)
    is_near = likeness >= np.partition(likeness, -_NEIGHBOURS)[:, -_NEIGHBOURS, None]
    links = (is_near / 2 + is_near.T / 2) ** 2 * likeness.clip(0) ** 3
    scale = (links.sum(1) + 1e-12) ** -0.5
    starts = np.zeros((len(nodes), 2))
    starts[len(points) : len(points) + len(wanted), 0] = 1
    starts[len(points) + len(wanted) :, 1] = 1
    steps = _ONWARDS * links * scale * scale[:, None]
    return np.linalg.solve(np.eye(len(nodes)) - steps, starts)[: len(points)].T.clip(1e-9)


def _spread(values: np.ndarray) -> np.ndarray:
    return values / (values.std() + 1e-12)
