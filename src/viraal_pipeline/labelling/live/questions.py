"""Who is asked what. A question is lent for a while, and then goes back to the pool."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from time import monotonic
from typing import Literal

import numpy as np

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.live.book import Book
from viraal_pipeline.labelling.live.pool import key_of
from viraal_pipeline.labelling.live.stock import Stock
from viraal_pipeline.labelling.live.trouble import PATIENCE, NotReady
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.store.ledger import Ledger

Kind = Literal["chosen", "held_out", "second_opinion", "to_resort"]
Reason = Literal["nothing_left", "all_taken"]

_SMALLEST_ORDER, _LARGEST_ORDER = 24, 1000
_BACKLOG = 300  # earlier choices, which bridge a slow update of the learner
_MAY_BE_OPEN = 50  # held-out questions that the last server may have asked
_SHARE_STREAM = 25


@dataclass
class Lease:
    annotator: str
    row: Utterance
    kind: Kind
    until: float = 0


@dataclass(frozen=True)
class Order:
    """For the next choice of texts."""

    number: int
    size: int
    leased: list[str]


class _Share:
    """Is due in that share of the turns, evenly over time, yet in no pattern."""

    def __init__(self, share: float, rng: np.random.Generator) -> None:
        self._share, self._rng, self._owed = share, rng, 0.0

    def is_due(self) -> bool:
        return self._rng.random() < self._owed + self._share

    def turn(self, was_taken: bool) -> None:
        self._owed = min(self._owed + self._share - was_taken, 1)


class Questions:
    def __init__(
        self, settings: Labelling, book: Book, stock: Stock, wake_coach: Callable[[], None]
    ) -> None:
        self._book, self._stock, self._wake_coach = book, stock, wake_coach
        self._seconds = 60 * settings.lease_minutes
        rng = np.random.default_rng([settings.seed, _SHARE_STREAM, book.ledger.last_answer])
        self._held_out = _Share(settings.held_out_share, rng)
        self._second_opinions = _Share(settings.agreement_share, rng)
        self._changed = threading.Condition()
        self._leases: dict[str, Lease] = {}
        self._queue: deque[Utterance] = deque()
        self._drawn: dict[str, bool] = {}  # True once asked as held out, False once found by search
        self._maybe_drawn: set[str] | None = None
        self._resorted: dict[str, object] = {}  # what was retired then: asked once for each split
        self._n_orders = self._n_supplied = self._n_taken = self._n_wanted = 0
        self._size, self._is_all = _SMALLEST_ORDER, False

    def next(self, annotator: str, n: int) -> tuple[list[Lease], Reason | None]:
        """Their open questions first. Waits for more, unless there are none."""
        deadline, asked_after = monotonic() + PATIENCE, self._n_orders
        while True:
            ledger = self._book.current()
            with self._changed:
                is_dry = self._is_all and self._n_supplied > asked_after
                mine = self._lend(annotator, n, ledger, is_dry)
                has_failed = self._stock.state in ("empty", "failed")
                if len(mine) == n or is_dry or has_failed or monotonic() > deadline:
                    break
                self._n_wanted = max(self._n_wanted, n - len(mine))
                self._wake_coach()
                self._changed.wait(0.5)
        if self.runs_low:
            self._wake_coach()
        if mine:
            return mine, None
        if not (is_dry or self._stock.state == "empty"):
            raise NotReady(self._stock.error or "The texts are not ready yet")
        return [], "all_taken" if self._leases or self._book.handed_out else "nothing_left"

    def lease(self, key: str) -> Lease | None:
        return self._leases.get(key)

    def answered(self, annotator: str, keys: Iterable[str]) -> None:
        with self._changed:
            for key in keys:
                if (lease := self._leases.get(key)) and lease.annotator == annotator:
                    del self._leases[key]
                    if lease.kind == "to_resort":
                        self._resorted[key] = self._book.ledger.scheme.retired

    def reopen(self, annotator: str, row: Utterance, was_held_out: bool) -> None:
        """Whoever takes an answer back is asked again."""
        key = key_of(row)
        with self._changed:
            self._resorted.pop(key, None)
            if was_held_out:
                self._drawn[key] = True
            if not (self._book.is_taken(key) or key in self._leases):
                kind: Kind = "held_out" if self._drawn.get(key) else "chosen"
                lease = Lease(annotator, row, kind, monotonic() + self._seconds)
                self._leases = {key: lease} | self._leases

    def is_drawn(self, key: str) -> bool:
        """Whether it was asked as a held-out question, by us or just before a restart."""
        return self._drawn.get(key, key in self._open_before())

    def found(self, keys: Iterable[str]) -> None:
        """Somebody was shown these for what they say, so an answer to one is no fair sample."""
        for key in self._open_before().intersection(keys):
            self._drawn.setdefault(key, False)

    @property
    def runs_low(self) -> bool:
        return self._n_wanted > 0 or (not self._is_all and len(self._queue) < self._size // 2)

    def upcoming(self, n: int) -> list[Utterance]:
        """Those whose guesses will be asked for soon."""
        with self._changed:
            lent = [each.row for each in self._leases.values() if each.kind == "chosen"]
            return [*lent[-10 * n :], *islice(self._queue, n)]

    def order(self) -> Order:
        with self._changed:
            self._n_orders += 1
            size = max(_SMALLEST_ORDER, 3 * self._n_taken + self._n_wanted)
            self._size, self._n_taken, self._n_wanted = min(size, _LARGEST_ORDER), 0, 0
            return Order(self._n_orders, self._size, list(self._leases))

    def supply(self, order: Order, rows: Sequence[Utterance], is_all: bool) -> None:
        """The best first. `is_all` if no other text is left to choose."""
        with self._changed:
            rows = list(dict.fromkeys([*rows, *self._queue]))[: len(rows) + _BACKLOG]
            self._queue, self._n_supplied, self._is_all = deque(rows), order.number, is_all
            self._changed.notify_all()

    def _open_before(self) -> set[str]:
        if self._maybe_drawn is None and self._stock.reserve:
            self._maybe_drawn = set(islice(self._stock.reserve, _MAY_BE_OPEN))
        return self._maybe_drawn or set()

    def _lend(self, annotator: str, n: int, ledger: Ledger, is_dry: bool) -> list[Lease]:
        now = monotonic()
        for key, lease in list(self._leases.items()):
            if lease.until < now or not self._is_open(key, lease.kind, ledger):
                del self._leases[key]
                if lease.kind == "chosen":
                    self._queue.appendleft(lease.row)
        mine = [each for each in self._leases.values() if each.annotator == annotator][:n]
        while len(mine) < n and (found := self._pick(annotator, ledger, is_dry)):
            mine.append(Lease(annotator, *found))
            self._leases[key_of(found[0])] = mine[-1]
        for lease in mine:
            lease.until = now + self._seconds
        return mine

    def _is_open(self, key: str, kind: Kind, ledger: Ledger) -> bool:
        if kind in ("chosen", "held_out"):
            return not self._book.is_taken(key)
        return key in (ledger.labels if kind == "second_opinion" else ledger.to_resort)

    def _pick(self, annotator: str, ledger: Ledger, is_dry: bool) -> tuple[Utterance, Kind] | None:
        if not self._n_supplied:
            return None
        if row := next(self._to_resort(ledger), None):
            return row, "to_resort"
        while self._queue and not self._is_free(key_of(self._queue[0]), chosen=True):
            self._queue.popleft()
        if not (self._queue or is_dry):
            return None
        if self._second_opinions.is_due() and (
            row := next(self._of_others(annotator, ledger), None)
        ):
            self._second_opinions.turn(True)
            return row, "second_opinion"
        reserve = (row for key, row in self._stock.reserve.items() if self._is_free(key))
        drawn = next(reserve, None) if self._held_out.is_due() or not self._queue else None
        if not (drawn or self._queue):
            return None
        self._second_opinions.turn(False)
        self._held_out.turn(bool(drawn))
        if drawn:
            self._drawn[key_of(drawn)] = True
            return drawn, "held_out"
        self._n_taken += 1
        return self._queue.popleft(), "chosen"

    def _is_free(self, key: str, chosen: bool = False) -> bool:
        if chosen and (key in self._stock.reserve or not self._stock.pool().find(key)):
            return False  # the pool's files have changed since
        return not (key in self._leases or self._book.is_taken(key))

    def _to_resort(self, ledger: Ledger) -> Iterator[Utterance]:
        for key in ledger.to_resort:
            was_asked = self._resorted.get(key) == ledger.scheme.retired
            if not (key in self._leases or was_asked or ledger.history[key][-1].is_skip):
                yield ledger.row(key)

    def _of_others(self, annotator: str, ledger: Ledger) -> Iterator[Utterance]:
        """Labels that one other person gave, newest first."""
        for key in reversed(ledger.labels):
            voices = {answer.annotator for answer in ledger.history[key]}
            is_of_one_other = len(voices) == 1 and voices.isdisjoint((annotator, None))
            if is_of_one_other and key not in self._leases:
                yield ledger.labels[key]
