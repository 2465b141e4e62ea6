"""The one decoder: from each word's scores to the best BIO tags, and from tags to slots."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

OUTSIDE = "O"
# Keeps each step's total above float32's smallest number, even when the best tag is forbidden.
LOWEST_SCORE = -50.0


@dataclass(frozen=True)
class Decoder:
    """A CRF's transitions, with -inf for a forbidden one. Scores are (B, T, S), masks (B, T)."""

    start: np.ndarray  # (S,)
    moves: np.ndarray  # (S, S) from, to

    def best_paths(self, scores: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """(B, T) by Viterbi's algorithm, and 0 on padding."""
        bests = [scores[:, 0] + self.start]
        for step in range(1, mask.shape[1]):
            bests.append((bests[-1][:, :, None] + self.moves).max(1) + scores[:, step])
        paths = np.empty(mask.shape, np.int64)
        paths[:, -1] = bests[-1].argmax(1)
        for step in range(mask.shape[1] - 2, -1, -1):
            onward = np.where(mask[:, step + 1, None], self.moves.T[paths[:, step + 1]], 0)
            paths[:, step] = (bests[step] + onward).argmax(1)
        return paths * mask

    def chances(self, scores: np.ndarray, paths: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """(B,) each path's share of all paths' weight."""
        scores = np.maximum(scores - scores.max(2, keepdims=True), LOWEST_SCORE, dtype=np.float64)
        own = np.take_along_axis(scores, paths[..., None], 2)[..., 0]
        own[:, 0] += self.start[paths[:, 0]]
        own[:, 1:] += self.moves[paths[:, :-1], paths[:, 1:]]
        weights, moves = np.exp(scores), np.exp(self.moves, dtype=np.float64)
        reached, totals = np.exp(self.start), np.empty(mask.shape)
        for step in range(mask.shape[1]):
            reached = reached * weights[:, step]
            totals[:, step] = reached.sum(1)
            reached = reached / totals[:, step, None] @ moves
        return np.exp((own - np.log(totals)).sum(1, where=mask))


def tag_runs(tags: Sequence[str]) -> list[tuple[int, int, str]]:
    """(first word, past the last word, label) of each slot. A stray `I-x` starts one."""
    runs: list[tuple[int, int, str]] = []
    for position, tag in enumerate(tags):
        if tag == OUTSIDE:
            continue
        label = tag[2:]
        if tag[0] == "I" and runs and runs[-1][1:] == (position, label):
            runs[-1] = (runs[-1][0], position + 1, label)
        else:
            runs.append((position, position + 1, label))
    return runs


def slots_of(words: Sequence[tuple[int, int]], tags: Sequence[str]) -> list[tuple[int, int, str]]:
    """Each slot's start and end, in code points, and its label."""
    return [(words[first][0], words[stop - 1][1], label) for first, stop, label in tag_runs(tags)]
