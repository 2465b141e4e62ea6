"""Kernel ridge regression over unit vectors, with its leave-one-out scores."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, get_lapack_funcs

_MOST_EXACT = 2500  # rows; the exact fit takes time in the cube of them
_CENTRES = 1500
_ROWS_AT_ONCE = 1024  # their kernel stays in the processor's cache
_JITTER = 1e-3  # repeated texts make a kernel singular


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def kernel(a: np.ndarray, b: np.ndarray, sharpness: float) -> np.ndarray:
    """(A, B) exp(sharpness × (cosine − 1))"""
    values = a @ (b.T * sharpness)
    values -= sharpness
    return np.exp(values, out=values)


def inverse_root(gram: np.ndarray, ridge: float) -> np.ndarray:
    """The lower triangle R with RᵀR = (gram + ridge × I)⁻¹."""
    lower = cholesky(gram + ridge * np.eye(len(gram), dtype=gram.dtype), True, True, False)
    return get_lapack_funcs("trtri", [lower])(lower, lower=True, overwrite_c=True)[0]


@dataclass(frozen=True)
class Ridge:
    centres: np.ndarray  # (C, D)
    weights: np.ndarray  # (C, K)
    sharpness: float
    left_out: np.ndarray  # (N, K) each row's scores from a fit without it

    @classmethod
    def fit(
        cls, points: np.ndarray, targets: np.ndarray, sharpness: float, ridge: float
    ) -> "Ridge":
        """Past some thousands of rows, all are learnt through a sample of them as centres."""
        if len(points) <= _MOST_EXACT:
            root = inverse_root(kernel(points, points, sharpness), ridge)
            weights = root.T @ (root @ targets)
            errors = weights / np.einsum("ij,ij->j", root, root)[:, None]
            return cls(points, weights, sharpness, targets - errors)
        centres = points[_rare_first(targets)[:_CENTRES]]
        basis = inverse_root(kernel(centres, centres, sharpness), _JITTER).T
        inputs = kernel(points, centres, sharpness) @ basis
        root = inverse_root(inputs.T @ inputs, ridge)
        weights = root.T @ (root @ (inputs.T @ targets))
        leverage = np.square(inputs @ root.T).sum(1, keepdims=True)
        errors = (targets - inputs @ weights) / (1 - leverage)
        return cls(centres, basis @ weights, sharpness, targets - errors)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """(N, K)"""
        parts = np.array_split(points, len(points) // _ROWS_AT_ONCE + 1)
        return np.concatenate(
            [kernel(part, self.centres, self.sharpness) @ self.weights for part in parts]
        )


def _rare_first(targets: np.ndarray) -> np.ndarray:
    """The rows in an order that gives each class a turn before any has its next."""
    order = np.random.default_rng(0).permutation(len(targets))
    shuffled = targets[order]
    turns = np.where(shuffled > 0, shuffled.cumsum(0), np.inf).min(1)
    return order[np.argsort(turns, kind="stable")]
