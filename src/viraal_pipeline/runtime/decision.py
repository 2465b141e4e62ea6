"""The one decision on a text's intent, and on whether it has any."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .chances import Calibration, chance, softmax
from .intents import OUT_OF_SCOPE, joined
from .ridge import Ridge

_OUTSIDE_WEIGHT = 0.5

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
    calibration: Calibration | None = None

    def __call__(
        self,
        logits: np.ndarray,  # (B, I) the network's
        sentences: np.ndarray,  # (B, D) the encoder's
        spellings: np.ndarray | None,  # (B, K)
        slots_probs: np.ndarray | None,  # (B,) of the best tags, if the network tags
        top_k: int = 0,
    ) -> list[Decision]:
        probs, in_scope = self._probs_and_scope(logits.astype(np.float64), sentences, spellings)
        raw = np.maximum(probs, 1 - probs).prod(1) if self.multi_intent else probs.max(1)
        raw = raw if slots_probs is None else (raw * slots_probs).clip(max=1)
        confidences = self.calibration(raw) if self.calibration else raw
        ranked = probs
        if self.calibration and slots_probs is None and not self.multi_intent:
            ranked = _led_by(confidences, probs)
        rows = zip(probs, confidences.tolist(), in_scope.tolist(), ranked, strict=True)
        return [
            Decision(self._best(row), confidence, scope, self._ranking(shown, top_k))
            for row, confidence, scope, shown in rows
        ]

    def _probs_and_scope(
        self, logits: np.ndarray, sentences: np.ndarray, spellings: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        real = np.array([intent != OUT_OF_SCOPE for intent in self.intents] or [True])
        if self.ridge:
            scores = self.ridge.scores(sentences, spellings)
            own, second, bias = self.ridge.vote.tolist()
            logits = own * logits + second * scores + bias
        probs = chance(logits) if self.multi_intent else softmax(logits)
        if self.ridge:
            return probs, self.ridge.in_scope(fits_of(scores, real))
        return probs, (probs * real).max(1)

    def _best(self, probs: np.ndarray) -> str | None:
        if self.multi_intent:
            return joined(self.intents[i] for i in np.flatnonzero(probs > 0.5))
        return self.intents[probs.argmax()] if self.intents else None

    def _ranking(self, probs: np.ndarray, top_k: int) -> Ranking:
        if not (top_k and self.intents):
            return ()
        order = np.argsort(-probs, kind="stable")[:top_k]
        return tuple((self.intents[i], probs[i].item()) for i in order)


def fits_of(scores: np.ndarray, real: np.ndarray) -> np.ndarray:
    """(B,) how well each text fits an intent. `real` is False in the column of `out_of_scope`."""
    return (scores * real).max(1) - _OUTSIDE_WEIGHT * scores[:, ~real].sum(1)


def _led_by(confidences: np.ndarray, probs: np.ndarray) -> np.ndarray:
    """The likeliest intent takes its calibrated confidence. The order holds, and the sum of 1 is
    not passed."""
    best = probs.max(1)
    factors = np.minimum(confidences / best, (1 - confidences) / (1 - best).clip(1e-12))
    shares = np.minimum(probs * factors[:, None], np.nextafter(confidences, 0)[:, None])
    shares[np.arange(len(probs)), probs.argmax(1)] = confidences
    return shares
