"""From each word's scores to a valid sequence of tags.

Tags are in the order of a `LabelSet`: O, then each slot's B and I.
"""

import numpy as np


def may_follow(n_tags: int) -> np.ndarray:
    """(S + 1, S) BIO's rule, from each tag and, in the last row, from the start of a text."""
    slots = np.append((np.arange(n_tags) + 1) // 2, 0)
    allowed = np.ones((n_tags + 1, n_tags), bool)
    allowed[:, 2::2] = slots[:, None] == slots[2:n_tags:2]
    return allowed


def marginals(scores: np.ndarray, mask: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """(B, T, S) by the forward-backward algorithm. `moves` are weights, laid out as above."""
    weights = np.exp(scores - scores.max(2, keepdims=True)) + 1e-12
    probs, entering = np.empty_like(weights), moves[-1]
    for word in range(weights.shape[1]):
        probs[:, word] = _shares(entering * weights[:, word])
        entering = probs[:, word] @ moves[:-1]
    rest = np.ones_like(weights[:, 0])
    for word in range(weights.shape[1] - 1, 0, -1):
        rest = np.where(mask[:, word, None], _shares((rest * weights[:, word]) @ moves[:-1].T), 1)
        probs[:, word - 1] *= rest
    return _shares(probs)


def best_paths(probs: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest valid (B, T) tags, and their (B,) log probability among valid ones."""
    n_rows, n_words, n_tags = probs.shape
    probs = np.where(mask[..., None], probs + 1e-12, np.arange(n_tags) == 0)
    best = total = np.eye(1, n_tags).repeat(n_rows, 0)
    bests = []
    for word in range(n_words):
        best = _entered(best.max(1), np.maximum(best[:, 1::2], best[:, 2::2])) * probs[:, word]
        total = _entered(total.sum(1), total[:, 1::2] + total[:, 2::2]) * probs[:, word]
        scale = total.sum(1, keepdims=True)
        best, total = best / scale, total / scale
        best = np.maximum(best, 1e-300 * (total > 0))  # a very long text must not underflow
        bests.append(best)
    paths, rows = np.zeros((n_rows, n_words + 1), np.int64), np.arange(n_rows)
    for word in reversed(range(n_words)):
        after, here = paths[:, word + 1], bests[word]
        continued = after - (here[rows, after - 1] >= here[rows, after])
        paths[:, word] = np.where((after > 0) & (after % 2 == 0), continued, here.argmax(1))
    return paths[:, :-1], np.log(best.max(1))


def _entered(from_any: np.ndarray, from_same_slot: np.ndarray) -> np.ndarray:
    weights = from_any[:, None].repeat(1 + 2 * from_same_slot.shape[1], 1)
    weights[:, 2::2] = from_same_slot
    return weights


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(-1, keepdims=True)
