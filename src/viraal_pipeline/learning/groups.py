"""Groups of texts that mean much the same, found with no label. docs/discovery.md describes how."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from viraal_pipeline.learning.group_names import name_groups
from viraal_pipeline.learning.quick.axes import Axes
from viraal_pipeline.learning.quick.ridge import in_parts, unit

_MOST_ANCHORS = 6000  # the other texts join the group of their nearest anchors
_AXES, _SHARPENED_AXES = 200, 90
_NEIGHBOURS = 12
_WALK = 6  # steps
_TRIES = 4  # of k-means, in each view
_MOST_MODES = 300
_SLOW = 0.75  # a mode of the walk that fades more slowly than this is a group
_MOST_CHOSEN = 200


@dataclass(frozen=True)
class Group:
    name: str
    members: np.ndarray  # positions, from the most typical to the most borderline
    share: float  # of the traffic


def find_groups(
    meanings: np.ndarray,
    texts: Sequence[str],
    n_groups: int | None = None,
    seed: int = 0,
    counts: np.ndarray | None = None,
) -> list[Group]:
    """Largest first, whatever order the texts come in. `counts` says how often each was sent."""
    if not len(texts):
        return []
    order = np.array(sorted(range(len(texts)), key=texts.__getitem__))
    counts = np.ones(len(texts)) if counts is None else np.asarray(counts)[order]
    rng = np.random.default_rng(seed)
    anchors = np.sort(rng.permutation(len(texts))[: max(_MOST_ANCHORS, 2 * (n_groups or 0))])
    # Threads would add up in an order that changes from run to run.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct points than groups
        vectors = unit(meanings[order].astype(np.float32))
        points = Axes.of(vectors[anchors], _AXES)(vectors)
        found = _clusters(points[anchors], n_groups, rng)
        sharpened = _sharpened(points[anchors], _means(points[anchors], found)[found])
        clusters = _extended(found, anchors, sharpened(points))
        typicality = _typicality(vectors, clusters)
    ranked = np.lexsort((-typicality, clusters))
    members = np.split(ranked, np.flatnonzero(np.diff(clusters[ranked])) + 1)
    members.sort(key=lambda each: -counts[each].sum())
    names = name_groups([[texts[i] for i in order[each]] for each in members])
    return [
        Group(name, order[each], float(counts[each].sum() / counts.sum()))
        for name, each in zip(names, members, strict=True)
    ]


def _clusters(points: np.ndarray, n_groups: int | None, rng: np.random.Generator) -> np.ndarray:
    """(N,) from 0. Three views of the texts are each clustered several times, and then vote."""
    if len(points) <= (n_groups or 1):
        return np.arange(len(points))
    most = n_groups or min(_MOST_CHOSEN, max(2, len(points) // 8))
    n_near = len(points) // (2 * n_groups) if n_groups else int(len(points) ** 0.5 / 4.5)
    near = _nearest(points, points, min(_NEIGHBOURS, max(1, n_near)) + 1)
    fading, modes = _modes(near, _n_modes(n_groups) if n_groups else most, rng)
    k = n_groups or max(2, int((fading > _SLOW).sum()))

    def votes_when_sharpened(centres: np.ndarray) -> list[np.ndarray]:
        view = _sharpened(points, centres)(points)
        return _votes(*_modes(_nearest(view, view, near.shape[1]), _n_modes(k), rng), k, rng)

    votes = _votes(fading, modes, k, rng) + votes_when_sharpened(points[near].mean(1))
    votes += votes_when_sharpened(_means(points, votes[-1])[votes[-1]])
    ballots = sparse.hstack([_memberships(vote) / np.bincount(vote) ** 0.5 for vote in votes])
    axes, weights, _ = randomized_svd(ballots.tocsr(), _n_modes(k), n_iter=2, random_state=0)
    return _k_means(unit(axes * weights**2), k, rng, n_tries=3)


def _n_modes(n_groups: int) -> int:
    return min(_MOST_MODES, n_groups * 3 // 2 + 1)


def _modes(near: np.ndarray, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The n slowest modes of a random walk between neighbours: (n,) eigenvalues, (N, n) vectors."""
    n_texts, k = near.shape[0], near.shape[1] - 1
    weights = np.tile(np.arange(1, k + 1, dtype=np.float32) ** -0.5, n_texts)
    links = sparse.csr_array(
        (weights, near[:, 1:].ravel(), np.arange(n_texts + 1) * k), shape=(n_texts, n_texts)
    )
    links = links + links.T
    scale = sparse.diags_array(links.sum(1) ** -0.5)
    walk = scale @ links @ scale
    if n_texts <= max(500, 3 * n):
        fading, modes = np.linalg.eigh(walk.toarray())
    else:
        start = rng.standard_normal(n_texts, np.float32)
        fading, modes = eigsh(walk, n, which="LA", tol=1e-3, v0=start)
    slowest = np.argsort(-fading)[:n]
    return fading[slowest], modes[:, slowest]


def _votes(
    fading: np.ndarray, modes: np.ndarray, k: int, rng: np.random.Generator
) -> list[np.ndarray]:
    places = unit((modes * fading.clip(0) ** _WALK)[:, : _n_modes(k)])
    return [_k_means(places, k, rng) for _ in range(_TRIES)]


def _k_means(points: np.ndarray, k: int, rng: np.random.Generator, n_tries: int = 1) -> np.ndarray:
    found = KMeans(k, n_init=n_tries, random_state=rng.integers(2**32)).fit_predict(points)
    return np.unique(found, return_inverse=True)[1]


def _sharpened(points: np.ndarray, centres: np.ndarray) -> Axes:
    """The axes along which texts differ most from all others, and least from their own kind."""
    mean, strays = points.mean(0), points - centres
    within = strays.T @ strays
    within += (np.trace(within) / len(within) + 1e-3) * np.eye(len(within), dtype=np.float32)
    axes = linalg.eigh((points - mean).T @ (points - mean), within)[1]
    return Axes(mean, np.ascontiguousarray(axes[:, ::-1][:, :_SHARPENED_AXES]))


def _extended(found: np.ndarray, anchors: np.ndarray, points: np.ndarray) -> np.ndarray:
    clusters = np.full(len(points), -1)
    clusters[anchors] = found
    if len(others := np.flatnonzero(clusters < 0)):
        heard = found[_nearest(points[others], points[anchors], _NEIGHBOURS // 2)]
        support = (heard[:, :, None] == heard[:, None, :]).sum(-1)  # a tie goes to the nearest
        clusters[others] = heard[np.arange(len(others)), support.argmax(1)]
    return clusters


def _typicality(points: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """High for a text near its own group's centre and far from any other's."""
    likeness = points @ unit(_means(points, clusters)).T
    own = likeness[np.arange(len(points)), clusters]
    likeness[np.arange(len(points)), clusters] = -1
    return own - likeness.max(1) / 2


def _nearest(points: np.ndarray, among: np.ndarray, k: int) -> np.ndarray:
    """(N, k) nearest first."""
    nearest = []
    for part in in_parts(points):
        distances = -part @ among.T
        some = np.argpartition(distances, k - 1)[:, :k]
        ranks = np.argsort(np.take_along_axis(distances, some, 1), kind="stable")
        nearest.append(np.take_along_axis(some, ranks, 1))
    return np.concatenate(nearest)


def _memberships(clusters: np.ndarray) -> sparse.csr_array:
    """(N, K)"""
    return sparse.csr_array(
        (np.ones(len(clusters), np.float32), clusters, range(len(clusters) + 1))
    )


def _means(points: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    return _memberships(clusters).T @ points / np.bincount(clusters)[:, None].astype(np.float32)
