"""The `in_scope` under which to answer `out_of_scope`, for a stated precision."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from viraal_pipeline.corpus.intents import names_of
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.metrics import same_intent

if TYPE_CHECKING:
    from viraal_pipeline.models.inference import Guess
    from viraal_pipeline.models.network import Network

_THRESHOLDS = np.array([*range(0, 95, 5), 93, 95, 97, 99]) / 100
_ENOUGH_IN_SCOPE, _ENOUGH_STRANGERS = 20, 5
_LEAST_ACCEPTED, _LEAST_SHARE = 5, 0.2  # of the texts in scope: a purer handful is luck, and no use
_AS_NEAR = 0.02  # short of the aim, so little precision is not worth a higher threshold
_REJECTED = -1.0  # the model's own answer is out of scope, so no threshold accepts it


class Advice(NamedTuple):
    threshold: float
    precision: float  # the share of accepted answers that have the right intent
    coverage: float  # the share of all texts that are accepted
    reached: bool  # if not, no threshold gives the precision, and this one comes nearest
    simulated: bool  # the texts out of scope were made up of left-out intents

    def for_card(self, target: float | None) -> dict[str, Any]:
        advised = self._asdict()
        return {"target": target, "value": advised.pop("threshold"), **advised}


def advise_threshold(
    network: "Network",
    precision: float,
    gold: Sequence[Utterance] = (),
    guesses: "Sequence[Guess]" = (),
    supposed_share: float = 0.5,
    are_random: bool = True,
) -> Advice | None:
    """The lowest that reaches it, on rows that the guessing network did not learn.

    Where those are too few, or no random draw from the traffic, the ridge's record of the labels
    that it left out stands in, for traffic of which `supposed_share` is out of scope.
    """
    right: list[float] = []
    wrong: list[float] = []
    strange: list[float] = []
    for truth, guess in zip(gold, guesses, strict=True):
        if truth.intent is not None:
            kind = right if same_intent(truth.intent, guess.intent) else wrong
            score = guess.in_scope if names_of(guess.intent or "") else _REJECTED
            (kind if names_of(truth.intent) else strange).append(score)
    has_few = len(right) + len(wrong) < _ENOUGH_IN_SCOPE
    simulated = has_few or not are_random or len(strange) < _ENOUGH_STRANGERS
    if simulated:
        if not (ridge := network.ridge):
            return None
        strange = ridge.in_scope(ridge.fits_strange).tolist()
        if has_few:
            right, wrong = (
                ridge.in_scope(x).tolist() for x in (ridge.fits_right, ridge.fits_wrong)
            )
    if (n_inside := len(right) + len(wrong)) < _ENOUGH_IN_SCOPE or not strange:
        return None

    weight = supposed_share / (1 - supposed_share) * n_inside / len(strange) if simulated else 1.0
    good = _n_accepted(right)
    accepted = good + _n_accepted(wrong) + weight * _n_accepted(strange)
    if not (usable := accepted >= max(_LEAST_ACCEPTED, _LEAST_SHARE * n_inside)).any():
        return None
    shares = np.where(usable, good / accepted.clip(1), -1)
    reached = bool(shares.max() >= precision)
    best = (shares >= (precision if reached else shares.max() - _AS_NEAR)).argmax()
    coverage = accepted[best] / (n_inside + weight * len(strange))
    figures = _THRESHOLDS[best].item(), shares[best].item(), coverage.item()
    return Advice(*figures, reached, simulated)


def _n_accepted(scores: Sequence[float]) -> np.ndarray:
    return (np.array(scores)[:, None] >= _THRESHOLDS).sum(0)
