"""The one decision on a text's intent, and on whether it has any."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .chances import chance, softmax
from .intents import OUT_OF_SCOPE, joined
from .ridge import Ridge

Ranking = tuple[tuple[str, float], ...]


class Decision(NamedTuple):
    intent: str | None
    confidence: float  # of that intent or set of names, and then of the slots too
    in_scope: float
    ranking: Ranking


@dataclass(frozen=True)
class Decider:
    """`intents` are the network's outputs: one to choose from or, if `multi_intent`, any."""

    intents: Sequence[str]
    multi_intent: bool = False
    ridge: Ridge | None = None

    def __call__(
        self,
        logits: np.ndarray,  # (B, I) the network's
        sentences: np.ndarray,  # (B, D) the encoder's
        spellings: np.ndarray | None,  # (B, K)
        top_k: int = 0,
    ) -> list[Decision]:
        if not self.intents:
            return [Decision(None, 1.0, 1.0, ())] * len(logits)
        logits, real = logits.astype(np.float64), np.array(self.intents) != OUT_OF_SCOPE
        probs = chance(logits) if self.multi_intent else softmax(logits)
        fits = self.ridge.scores(sentences, spellings) if self.ridge else probs
        in_scope = (fits * real).max(1).clip(0, 1)
        orders = np.argsort(-probs, kind="stable")[:, :top_k]
        return [
            Decision(
                *self._best(row), scope, tuple((self.intents[i], row[i].item()) for i in order)
            )
            for row, scope, order in zip(probs, in_scope.tolist(), orders, strict=True)
        ]

    def _best(self, probs: np.ndarray) -> tuple[str, float]:
        if not self.multi_intent:
            return self.intents[probs.argmax()], probs.max().item()
        names = (self.intents[i] for i in np.flatnonzero(probs > 0.5))
        return joined(names), np.maximum(probs, 1 - probs).prod().item()
