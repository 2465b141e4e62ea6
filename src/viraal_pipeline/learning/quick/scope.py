"""Keeping queries out of text that fits no intent, while leaving room to find new intents."""

from collections.abc import Collection

import numpy as np

from viraal_pipeline.corpus.intents import names_of
from viraal_pipeline.learning.quick.model import QuickModel

_SHARE, _HEAD_START = 0.19, 6  # of the labels may be out of scope, and so many more
_RISK_OF_EXPLORING = 0.45
_LEAST_EXPLORING = 0.1
# By the room left for each pick, how far the best intent's score must lead that of out of scope.
_ROOM_A_PICK, _LEAST_LEADS = (-0.3, 0, 0.3), (0.6, 0.35, 0.1)
_LEAST_KEPT, _LEAST_KEPT_A_PICK = 0.1, 2


class Scope:
    """For a batch of k. It changes nothing until some label is out of scope.

    Labels at the `imported` positions cost nobody's time, so they neither earn room nor use it.
    """

    def __init__(self, model: QuickModel, k: int, imported: Collection[int] = ()) -> None:
        intents = {each.index: each.intent for each in model.examples if each.intent is not None}
        outside = {intent for intent in set(intents.values()) if not names_of(intent)}
        asked = [intent for index, intent in intents.items() if index not in imported]
        self._model, self._k = model, k
        self._has_outside = bool(outside)
        n_spent = sum(intent in outside for intent in asked)
        self._room = _SHARE * (len(asked) + k) + _HEAD_START - n_spent

    @property
    def most_to_explore(self) -> float:
        if not self._has_outside:
            return self._k
        return max(self._room / _RISK_OF_EXPLORING, _LEAST_EXPLORING * self._k)

    def screened(self, rows: np.ndarray, n_explored: int = 0) -> np.ndarray:
        """The rows that seem to fit an intent, in order. The less room is left, the more surely."""
        if not self._has_outside:
            return rows
        k, parts = self._k - n_explored, self._model.scores(self._model.pool, rows)
        leads = np.concatenate([part.in_scope - part.out_of_scope for part in parts])
        room = self._room - _RISK_OF_EXPLORING * n_explored
        n_clear = (leads > np.interp(room / k, _ROOM_A_PICK, _LEAST_LEADS)).sum()
        n_kept = int(max(n_clear, _LEAST_KEPT * len(rows), _LEAST_KEPT_A_PICK * k))
        return rows[np.sort(np.argsort(-leads, kind="stable")[:n_kept])]
