"""Each pick settles as much of all candidates' doubt as it can.

A label settles a doubt about an intent or a word as far as it has a doubt like it. So common
confusions come before odd ones, and a batch does not ask the same thing twice.
"""

from collections.abc import Iterable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import normalize

from viraal_pipeline.models.inference import Chunk
from viraal_pipeline.querying.intent_doubt import intent_sureness

_DOUBTS, _DOUBTS_A_PICK, _MOST_DOUBTS = 1500, 12, 5000
_SHARPNESS = 6.0
# An intent's weight in words, by turns. Under any one weight, one task takes the whole batch.
_INTENTS_WEIGHTS = 1.5, 6.0


class _Doubts:
    """The greatest doubts of one task, each with its state and the candidate that it is in."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._parts: list[tuple[Tensor, Tensor, Tensor]] = []

    def add(self, sizes: Tensor, states: Tensor, owners: Tensor) -> None:
        self._parts.append((sizes, states, owners))
        if sum(len(part[0]) for part in self._parts) > 8 * self._most:
            self._parts = [self._greatest()]

    def reach(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The (U,) sizes, C candidates, and (C, U) how far each would settle each doubt."""
        sizes, states, owners = self._greatest()
        points = normalize(states, dim=1)
        likeness = (points @ points.T).sub_(1).mul_(_SHARPNESS).exp_().clamp_(max=1)
        candidates, places = owners.unique(return_inverse=True)
        reach = likeness.new_zeros(len(candidates), len(sizes))
        reach.scatter_reduce_(0, places[:, None].expand_as(likeness), likeness, "amax")
        return sizes.numpy(), candidates.numpy(), reach.numpy()

    def _greatest(self) -> tuple[Tensor, Tensor, Tensor]:
        sizes, states, owners = map(torch.cat, zip(*self._parts, strict=True))
        kept = sizes.argsort(descending=True, stable=True)[: self._most]
        kept = kept[sizes[kept] > 0]
        return sizes[kept], states[kept], owners[kept]


def herding(chunks: Iterable[Chunk], k: int, rng: Generator) -> list[int]:
    most = min(_MOST_DOUBTS, max(_DOUBTS, _DOUBTS_A_PICK * k))
    intents, words, n, masses = _Doubts(most), _Doubts(most), 0, []
    for chunk in chunks:
        owners, mask = n + torch.arange(len(chunk.mask)), chunk.mask
        intents.add(1 - intent_sureness(chunk), chunk.sentence_state, owners)
        doubts = 1 - chunk.slot_probs.amax(2)
        words.add(doubts[mask], chunk.word_states[mask], owners.repeat_interleave(mask.sum(1)))
        masses.append(chunk.intent_probs.sum(0))
        n += len(owners)
    tasks, picked = [intents.reach(), words.reach()], []
    ties, lopsidedness = rng.random(n) * 1e-9, _lopsidedness(torch.stack(masses).sum(0))
    for turn in rng.integers(2) + np.arange(min(k, n)):
        gains = ties.copy()
        weights = lopsidedness * _INTENTS_WEIGHTS[turn % 2], 1
        for weight, (sizes, candidates, reach) in zip(weights, tasks, strict=True):
            gains[candidates] += weight * (reach @ sizes)
        picked.append(pick := int(gains.argmax()))
        ties[pick] = -np.inf
        for sizes, candidates, reach in tasks:
            sizes *= 1 - reach[candidates == pick].sum(0)
    return picked


def _lopsidedness(masses: Tensor) -> float:
    """Over 1 where a few intents fill the pool: doubts of the rare ones have few like them."""
    n_common = torch.special.entr(normalize(masses, p=1, dim=0)).sum().exp()
    return float(len(masses) / n_common) ** 0.5
