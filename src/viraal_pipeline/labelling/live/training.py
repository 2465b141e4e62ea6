"""The full training, in a process of its own, which yields to the page and dies with it."""

import multiprocessing
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal

import psutil

from viraal_pipeline.basics.startup import start_as_child
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.exchange.folders import read_labels
from viraal_pipeline.labelling.live.book import Book
from viraal_pipeline.labelling.live.pool import key_of
from viraal_pipeline.labelling.live.setup import Setup
from viraal_pipeline.labelling.live.stock import Stock
from viraal_pipeline.labelling.live.trouble import TooEarly, explained
from viraal_pipeline.labelling.round.desk import Busy
from viraal_pipeline.labelling.round.plan import plan_round
from viraal_pipeline.labelling.round.project_encoder import project_reader
from viraal_pipeline.labelling.round.round_models import last_assessment
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.models.versions import newest_version

Wish = Literal["train", "save"]

_FEWEST_NEW, _GROWTH = 40, 1.3  # of the labels, between trainings that nobody asked for


@dataclass(frozen=True)
class Report:
    state: Literal["idle", "running", "failed"] = "idle"
    progress: float = 0
    error: str | None = None
    n_labelled: int | None = None  # that the last one knew of
    saving: bool = False
    saved: str | None = None


class Training:
    def __init__(self, setup: Setup, book: Book, stock: Stock) -> None:
        self._setup, self._book, self._stock = setup, book, stock
        self._report, self._rounds = Report(), object()
        self._wish: Wish | None = None
        self._n_tried = 0
        self._lock = threading.Lock()
        self._process: Any = None

    @property
    def report(self) -> Report:
        if self._wish:
            saving = self._report.saving or self._wish == "save"
            return replace(self._report, state="running", error=None, saving=saving)
        return self._report

    def ask(self, save: bool) -> None:
        """The one under way may lack the newest labels, so another follows it."""
        if not self._book.current().training:
            raise TooEarly("There is no label to train on yet")
        with self._lock:
            self._wish = "save" if save else self._wish or "train"
            if save and not self._report.saving:  # it would only keep the saved model waiting
                self.stop()

    def work(self) -> None:
        ledger = self._book.current()
        if ledger.rounds != self._rounds:
            self._rounds, last = ledger.rounds, last_assessment(self._setup.new_desk()) or {}
            self._report = replace(self._report, n_labelled=last.get("n_labels"))
        with self._lock:
            if not (self._stock.vectors and (self._wish or self._is_due(ledger))):
                return
            wish, self._n_tried = self._wish, len(ledger.labels)
            self._update(state="running", progress=0, error=None, saving=wish == "save")
            self._wish = None
        try:
            outcome = self._run(wish)
            self._book.take_snapshot()
        except Exception as error:
            outcome = {"error": explained(error)}
        if outcome.pop("was_busy", False) and not wish:  # `label_round` did it instead
            outcome = {}
        self._update(
            state="failed" if "error" in outcome else "idle", saving=False, progress=0, **outcome
        )

    def stop(self) -> None:
        if process := self._process:
            process.kill()

    def _is_due(self, ledger: Ledger) -> bool:
        n_before = max(self._n_tried, self._report.n_labelled or 0)
        has_grown = len(ledger.labels) >= max(n_before + _FEWEST_NEW, n_before * _GROWTH)
        return self._setup.labelling.train and self._stock.state == "ready" and has_grown

    def _update(self, **changes: Any) -> None:
        self._report = replace(self._report, **changes)

    def _run(self, wish: Wish | None) -> dict[str, Any]:
        stock, vectors = self._stock, self._stock.encoded()
        candidates = [
            row
            for row in stock.pool().sample
            if row.text in vectors.positions and key_of(row) not in stock.reserve
        ]
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, wish))
        with ours, theirs:
            process.start()
            self._process = process
            theirs.close()
            try:
                with suppress(EOFError, ConnectionError):
                    ours.send((self._setup, candidates))
                    while True:
                        match ours.recv():
                            case float(share):
                                self._update(progress=share)
                            case list(rows):
                                ours.send(vectors.features_of(rows))
                            case dict(outcome):
                                return outcome
                return {"error": "The training was stopped, perhaps for want of memory"}
            finally:
                self._process = None
                process.kill()
                process.join()


def _serve(parent: Connection, wish: Wish | None) -> None:
    server = multiprocessing.parent_process()
    assert server
    start_as_child(server.join)
    niceness = 2 if wish else 10  # somebody may be waiting for it
    with suppress(psutil.AccessDenied):  # the server itself is nicer than that
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", niceness))
    try:
        setup, candidates = parent.recv()
        outcome = _train(parent, setup, candidates, save=wish == "save")
    except Exception as error:
        outcome = {"error": explained(error), "was_busy": isinstance(error, Busy)}
    with suppress(ConnectionError):
        parent.send(outcome)


def _train(
    parent: Connection, setup: Setup, candidates: Sequence[Utterance], save: bool
) -> dict[str, Any]:
    from viraal_pipeline.labelling.round.encoded import EncodedRound
    from viraal_pipeline.labelling.round.trained import train

    def features_of(rows: Sequence[Utterance]) -> Any:
        parent.send(list(rows))
        return parent.recv()

    settings = setup.labelling.model_copy(update={"train": True})
    desk, values = setup.new_desk(), {}  # the server has opened the store
    if save:
        values = read_labels(setup.labels, settings.labels).lists.by_slot(desk.store.forgotten())
    plan = plan_round(desk, setup.read_scheme(), settings, setup.model, values, claims_later=True)
    version: Path | None = None
    if plan.trains and (save or plan.has_news):
        taken = plan.ledger.never_to_ask()
        candidates = [row for row in candidates if key_of(row) not in taken]
        texts = [*plan.ledger.training, *candidates]
        reader = project_reader(setup.model, desk, texts, setup.compute)
        encoded = EncodedRound.of(plan, candidates, reader, setup.compute, features_of)
        trained = train(encoded, desk, lambda share: parent.send(float(share)), save, False)
        version = trained.keep(desk, save)
    outcome: dict[str, Any] = {"n_labelled": len(plan.ledger.labels)}
    if save:
        outcome["saved"] = os.path.relpath(version or newest_version(desk.model))
    return outcome
