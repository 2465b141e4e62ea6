"""Kernel ridge regression over unit vectors, with its leave-one-out scores."""

from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky, get_blas_funcs, get_lapack_funcs

MOST_EXACT = 2500  # rows; the exact fit takes time in the cube of them
_CENTRES = 1200
_ROWS_AT_ONCE = 1024  # their kernel stays in the processor's cache
JITTER = 1e-3  # repeated texts make a kernel singular


def unit(vectors: np.ndarray) -> np.ndarray:
    norms = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(norms, 1e-12)[..., None]


def kernel(a: np.ndarray, b: np.ndarray, sharpness: float) -> np.ndarray:
    """(A, B) exp(sharpness × (cosine − 1))"""
    values = a @ (b.T * sharpness)
    values -= sharpness
    return np.exp(values, out=values)


def factor(gram: np.ndarray, ridge: float | np.ndarray = 0) -> np.ndarray:
    """The lower triangle L with LLᵀ = gram + ridge × I."""
    gram = gram.copy().T  # in LAPACK's order
    gram[np.diag_indices_from(gram)] += ridge
    return cholesky(gram, lower=True, overwrite_a=True, check_finite=False)


def solve(lower: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return cho_solve((lower, True), targets, check_finite=False)


def inverse(lower: np.ndarray) -> np.ndarray:
    return get_lapack_funcs("trtri", [lower])(lower, lower=True)[0]


def through(lower: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """rows @ lower.T, in half the time, since half of a triangle is zeros."""
    return get_blas_funcs("trmm", [rows])(1, lower, rows.T, lower=True).T


def in_parts(rows: np.ndarray, size: int = _ROWS_AT_ONCE) -> list[np.ndarray]:
    """At least one, though it be empty."""
    return np.array_split(rows, len(rows) // size + 1)


class Ridge:
    """Past some thousands of rows, all are learnt through a sample of them as centres."""

    def __init__(
        self, points: np.ndarray, targets: np.ndarray, sharpness: float, ridge: float | np.ndarray
    ) -> None:
        """In an exact fit each row may have its own `ridge`: the higher, the less it counts."""
        self._targets, self._sharpness = targets, sharpness
        self._inputs: np.ndarray | None = None
        if len(points) <= MOST_EXACT:
            self._centres, self._lower = points, factor(kernel(points, points, sharpness), ridge)
            self._weights = solve(self._lower, targets)
            return
        self._centres = centres = points[rare_first(targets)[:_CENTRES]]
        basis = inverse(factor(kernel(centres, centres, sharpness), JITTER))
        self._inputs = inputs = through(basis, kernel(points, centres, sharpness))
        self._lower = factor(inputs.T @ inputs, ridge)
        self._weights = basis.T @ solve(self._lower, inputs.T @ targets)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """(N, K)"""
        likenesses = (kernel(part, self._centres, self._sharpness) for part in in_parts(points))
        return np.concatenate([each @ self._weights for each in likenesses])

    @cached_property
    def left_out(self) -> np.ndarray:
        """(N, K) each row's scores from a fit without it."""
        root, targets = inverse(self._lower), self._targets
        if self._inputs is None:
            return targets - self._weights / np.einsum("ij,ij->j", root, root)[:, None]
        spread = through(root, self._inputs)
        leverage = np.einsum("ij,ij->i", spread, spread)[:, None]
        return targets - (targets - spread @ (spread.T @ targets)) / (1 - leverage)


def rare_first(targets: np.ndarray) -> np.ndarray:
    """The rows in an order that gives each class a turn before any has its next."""
    order = np.random.default_rng(0).permutation(len(targets))
    is_of = targets[order] == 1
    turns = np.where(is_of, is_of.cumsum(0), len(targets)).min(1)
    return order[np.argsort(turns, kind="stable")]
