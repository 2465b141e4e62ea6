"""A bounded sample of the pool for one round, drawn in one pass."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.exchange.folders import Pool
from viraal_pipeline.labelling.round.plan import Plan
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.store.records import row_id, text_key

_RESERVE = 1000
_WORDS_A_CANDIDATE = 20  # on average, so that long texts cannot outgrow memory
_PARTS = 10  # a batch draws one part of the candidates anew, as only new texts must be encoded
_RESERVE_STREAM, _CANDIDATE_STREAM = 20, 21


@dataclass(frozen=True)
class Sample:
    candidates: list[Utterance]  # for VAT and for the strategy
    reserve: list[Utterance]  # for held-out rows, in the order of asking
    n_held_out: int  # the next batch's random share
    n_queried: int  # how many candidates complete the batch
    n_distinct: int
    n_unasked: int
    notices: Counter[str]

    @property
    def held_out(self) -> list[Utterance]:
        return self.reserve[: self.n_held_out]


class _Lowest:
    """The texts of lowest rank, in a random order that the seeds fix for any pool.

    Each seed ranks its own part of the texts.
    """

    def __init__(self, size: int, seeds: Sequence[list[int]]) -> None:
        self._size, self._multipliers = size, list(map(_multiplier, seeds))
        self._heap: list[tuple[int, str]] = []

    def offer(self, key: int, text: str) -> None:
        push = heapq.heappush if len(self._heap) < self._size else heapq.heappushpop
        multiplier = self._multipliers[key % len(self._multipliers)]
        push(self._heap, (-(key * multiplier % 2**64), text))

    def texts(self) -> list[str]:
        return [text for _, text in sorted(self._heap, reverse=True)]


def sample_pool(plan: Plan, pool: Pool) -> Sample | None:
    """Draw this round's candidates, and the next batch's held-out share."""
    if not (plan.trains or plan.asks):
        return None
    ledger = plan.ledger
    sample = draw_sample(pool, ledger.never_to_ask(), plan.settings, len(ledger.batches) + 1)
    sample = replace(sample, notices=pool.notices + sample.notices)
    if not (sample.n_distinct or ledger.history or ledger.batches):
        left_out = "; ".join(f"{notice}: {count}" for notice, count in sample.notices.items())
        cause = left_out or "put your messages in a file there"
        raise InputError(f"{pool.folder}: nothing left to label ({cause})")
    return sample


def draw_sample(
    pool: Iterable[str], taken: Collection[str], settings: Labelling, batch_number: int
) -> Sample:
    """Held-out rows come from a reserve that is the same in every round, and that neither
    training nor the strategy sees. So no model has met them, and no query has thinned them."""
    seed = settings.seed
    n_wanted = max(settings.candidates, settings.query_size)
    largest_reserve = max(_RESERVE, settings.query_size)
    reserve = _Lowest(largest_reserve, [[seed, _RESERVE_STREAM]])
    by_part = [[seed, _CANDIDATE_STREAM, i, (batch_number + i) // _PARTS] for i in range(_PARTS)]
    fresh = _Lowest(n_wanted + largest_reserve, by_part)
    seen: set[int] = set()
    n_unasked, notices = 0, Counter[str]()
    for text in pool:
        key = text_key(text)
        number = int(key, 16)
        if number in seen:
            notices["repeats of a text, which is asked once"] += 1
            continue
        seen.add(number)
        if key not in taken:
            n_unasked += 1
            reserve.offer(number, text)
            fresh.offer(number, text)

    n_held_out, n_queried, n_reserved = _sizes(n_unasked, settings)
    reserved = reserve.texts()[:n_reserved]
    unseen = set(reserved)
    candidates: list[Utterance] = []
    words_left = n_wanted * _WORDS_A_CANDIDATE
    for text in fresh.texts():
        if len(candidates) == n_wanted or (words_left <= 0 and len(candidates) >= n_queried):
            break
        if text not in unseen:
            candidates.append(_utterance(text))
            words_left -= len(candidates[-1].words)
    rows = [_utterance(text) for text in reserved]
    return Sample(candidates, rows, n_held_out, n_queried, len(seen), n_unasked, notices)


def reserve_of(unasked: np.ndarray, settings: Labelling) -> np.ndarray:
    """The positions of `draw_sample`'s reserve, among the texts' distinct keys as uint64."""
    ranks = unasked * np.uint64(_multiplier([settings.seed, _RESERVE_STREAM]))
    return np.argsort(ranks)[: _sizes(len(unasked), settings)[2]]


def _sizes(n_unasked: int, settings: Labelling) -> tuple[int, int, int]:
    """How many of the next batch are held out, how many are queried, and the reserve's size."""
    batch_size, share = min(settings.query_size, n_unasked), settings.held_out_share
    n_held_out = round(batch_size * share)
    n_queried = batch_size - n_held_out
    n_reserved = min(max(n_held_out, int(n_unasked * share)), n_unasked - n_queried)
    return n_held_out, n_queried, min(n_reserved, max(_RESERVE, settings.query_size))


def _multiplier(seed: list[int]) -> int:
    return int(np.random.default_rng(seed).integers(2**63)) * 2 + 1


def _utterance(text: str) -> Utterance:
    return Utterance(row_id(text_key(text)), text)
