"""Gets the texts ready, in a thread of its own: reads the pool, and encodes a sample of it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from time import monotonic
from typing import TYPE_CHECKING, Literal, TypeVar

import numpy as np

from viraal_pipeline.basics.machine import cpu_count
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.exchange.folders import Pool, files_in
from viraal_pipeline.labelling.live.book import Book, file_stamp
from viraal_pipeline.labelling.live.pool import PoolTexts, key_of
from viraal_pipeline.labelling.live.setup import Setup
from viraal_pipeline.labelling.live.trouble import PATIENCE, Notices, NotReady, explained
from viraal_pipeline.labelling.round.desk import Busy
from viraal_pipeline.labelling.round.project_encoder import project_reader
from viraal_pipeline.labelling.round.sample import reserve_of
from viraal_pipeline.labelling.round.shared_cache import ENTRY
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.models.provenance import as_numbers, erase_made_from
from viraal_pipeline.models.versions import DAMAGE

if TYPE_CHECKING:
    from viraal_pipeline.labelling.live.vectors import Vectors

T = TypeVar("T")
State = Literal["empty", "reading", "loading", "encoding", "ready", "failed"]

_FIRST_TEXTS, _TEXTS_AT_ONCE = 200, 1000
_FEWEST_OPEN = 500  # below it, more of a large pool is encoded
_MOST_THREADS = 8
_SECONDS_BETWEEN_SAVES = 60


class Stock:
    def __init__(
        self, setup: Setup, book: Book, notices: Notices, on_change: Callable[[], None]
    ) -> None:
        self._setup, self._book, self._notices, self._on_change = setup, book, notices, on_change
        self.state: State = "reading"
        self.error: str | None = None
        self.texts: PoolTexts | None = None
        self.reserve: dict[str, Utterance] = {}  # by key: the held-out questions, in their order
        self.vectors: Vectors | None = None  # once it holds the first texts
        self.n_readings = self.n_encoded = self.n_to_encode = 0
        self._more: list[Utterance] = []  # beyond the sample, once that is used up
        self._source: object = None  # of the texts: the files, less what was erased
        self._saved: tuple[int, int] = 0, 0  # how many texts the cache has, and were forgotten
        self._saved_at = monotonic()
        self._changed = threading.Condition()

    def pool(self) -> PoolTexts:
        """Waits while it is first read."""
        return self._wait_for(lambda: self.texts)

    def encoded(self) -> "Vectors":
        """Waits for the first texts."""
        return self._wait_for(lambda: self.vectors)

    def wait_for_the_rest(self) -> None:
        """For a while, after which the caller makes do with what is encoded."""
        with self._changed:
            self._changed.wait_for(lambda: self.state in ("ready", "empty", "failed"), PATIENCE)

    def expect_files(self) -> None:
        """So that nobody is told of an empty pool while a new file waits to be read."""
        self._source = None
        self._enter("encoding" if self.vectors else "reading")

    def work(self) -> bool:
        """One step. Returns whether there may be more to do at once."""
        files = [(path, file_stamp(path)) for path in files_in(self._setup.pool)]
        try:
            if (source := (files, self._book.current().forgotten)) != self._source:
                self._source = source
                self._read()
            elif self.state == "failed":
                return False
            return self._encode()
        except Exception as error:
            self.error = explained(error)
            self._notices.tell("stock", self.error)
            self._enter("failed")
            return False

    def _save(self, vectors: "Vectors") -> None:
        """To the cache, so that neither a restart nor a round encodes these texts again."""
        from viraal_pipeline.learning.feature_cache import FeatureCache

        with suppress(Busy, OSError), self._setup.new_desk().writing():
            pass  # a `forget` that is still sweeping the cache would take the new entry too
        now, forgotten = vectors.now, self._book.current().forgotten
        self._saved, self._saved_at = (len(now.rows), len(forgotten)), monotonic()
        kept = np.flatnonzero(~np.isin(now.keys, as_numbers(forgotten)))
        cache = FeatureCache(vectors.reader, [now.rows[i] for i in kept], self._setup.cache)
        with self._notices.instead_of_failing("The encoded texts were not kept for next time."):
            cache.keep_rolling(ENTRY, now.features.take(kept) if forgotten else now.features)
        if meanwhile := self._book.current().forgotten - forgotten:
            erase_made_from(self._setup.cache, meanwhile)

    def _read(self) -> None:
        pool, ledger = Pool(self._setup.pool, self._setup.labelling.pool), self._book.current()
        self.error = None
        self._notices.withdraw("stock")
        if self.vectors:
            with self._notices.instead_of_failing("The pool stays as it was."):
                self._take(PoolTexts.read(pool, ledger.forgotten, self._setup.labelling))
            return
        self._enter("reading")
        self._take(PoolTexts.read(pool, ledger.forgotten, self._setup.labelling))

    def _take(self, texts: PoolTexts) -> None:
        unasked = self._unasked(texts, self._book.current())
        drawn = texts.rows(unasked[reserve_of(texts.keys[unasked], self._setup.labelling)])
        self.reserve, self._more = {key_of(row): row for row in drawn}, []
        self.texts, self.n_readings = texts, self.n_readings + 1
        self._enter("encoding" if self.vectors else "reading")

    def _encode(self) -> bool:
        assert self.texts is not None
        ledger, sample = self._book.current(), self.texts.sample
        labelled = [*ledger.labels.values(), *map(ledger.row, ledger.to_resort)]
        wanted = [*sample[:_FIRST_TEXTS], *labelled, *sample[_FIRST_TEXTS:], *self._more]
        if not wanted:
            self._enter("empty")
            return False
        vectors = self.vectors or self._load(wanted)
        lacking, n_done = vectors.lacking(wanted), len(vectors.positions)
        self.n_encoded, self.n_to_encode = n_done, n_done + len(lacking)
        size = min(_TEXTS_AT_ONCE, max(n_done, _FIRST_TEXTS + min(len(labelled), _FIRST_TEXTS)))
        vectors.encode(lacking[:size])
        self.n_encoded = len(vectors.positions)
        is_busy = len(lacking) > size or self._top_up(vectors, ledger)
        was_ready = self.state == "ready"
        if lacking or is_busy or not was_ready:
            self._enter("encoding" if is_busy else "ready", vectors)
        is_due = monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES or not (is_busy or was_ready)
        n_saved, n_forgotten = self._saved
        if (is_due and self.n_encoded > n_saved) or len(ledger.forgotten) != n_forgotten:
            self._save(vectors)
        return is_busy

    def _load(self, wanted: list[Utterance]) -> "Vectors":
        self._enter("loading")
        from viraal_pipeline.labelling.live.vectors import Vectors
        from viraal_pipeline.learning.feature_cache import FeatureCache

        setup = self._setup
        threads = setup.compute.threads or min(cpu_count(), _MOST_THREADS)
        compute = setup.compute.model_copy(update={"threads": threads})
        vectors = Vectors(project_reader(setup.model, setup.new_desk(), wanted, compute))
        wanted = vectors.lacking(wanted)
        vectors.reader.check(wanted)
        vectors.reader.encode_guided(wanted[:1])  # loads it, before several threads use it
        with suppress(*DAMAGE):  # as when a round replaces the entry just now
            if cached := FeatureCache(vectors.reader, wanted, setup.cache).rolled(ENTRY):
                cache = FeatureCache(vectors.reader, cached, setup.cache)
                vectors.add(cached, cache.rolling_features(ENTRY))
        self._saved = len(vectors.positions), len(self._book.ledger.forgotten)
        return vectors

    def _top_up(self, vectors: "Vectors", ledger: Ledger) -> bool:
        assert self.texts is not None
        texts, n_asked = self.texts, len(ledger.history) + len(self._book.handed_out)
        if len(texts) == len(texts.sample):
            return False
        n_encoded = np.count_nonzero(texts.positions(vectors.now.keys) >= 0)
        if n_encoded - n_asked - len(self.reserve) >= _FEWEST_OPEN:
            return False
        unasked = self._unasked(texts, ledger)
        others = unasked[~np.isin(texts.keys[unasked], vectors.now.keys)]
        self._more += texts.rows(islice(others, _TEXTS_AT_ONCE))
        return len(others) > 0

    def _unasked(self, texts: PoolTexts, ledger: Ledger) -> np.ndarray:
        taken = texts.positions(as_numbers(ledger.never_to_ask()))
        return np.delete(np.arange(len(texts)), taken[taken >= 0])

    def _enter(self, state: State, vectors: "Vectors | None" = None) -> None:
        with self._changed:
            self.state, self.vectors = state, vectors or self.vectors
            self._changed.notify_all()
        self._on_change()

    def _wait_for(self, get: Callable[[], T | None]) -> T:
        with self._changed:
            self._changed.wait_for(
                lambda: get() is not None or self.state in ("empty", "failed"), PATIENCE
            )
        if (found := get()) is None:
            waits = "The pool is empty" if self.state == "empty" else "The texts are not ready yet"
            raise NotReady(self.error or waits)
        return found
