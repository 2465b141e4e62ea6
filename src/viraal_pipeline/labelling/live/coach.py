"""The quick learner, in a thread of its own: it follows the labels, and chooses what to ask.

Guesses learn from every label. The choice of questions and doubts never sees a held-out one.
"""

import copy
import operator
import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.live.book import Book
from viraal_pipeline.labelling.live.questions import Questions
from viraal_pipeline.labelling.live.setup import Setup
from viraal_pipeline.labelling.live.stock import Stock
from viraal_pipeline.labelling.live.vectors import Encoded, Vectors
from viraal_pipeline.labelling.round.round_models import RoundModel
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.learning.learner import Learner
from viraal_pipeline.learning.quick.names import name_features
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.inference import Guess
from viraal_pipeline.models.labels import Example
from viraal_pipeline.models.provenance import as_numbers

Ranking = list[tuple[str, float]]

_N_RANKED = 9  # the number keys
_N_READY = 12  # guesses worked out before they are asked for
_LABELS_BETWEEN_CHOICES = 4
_MOST_TO_WAIT_FOR = 200  # labelled texts to encode; more are learnt as the stock gets to them
_SECONDS_TO_RELEARN = 10
_QUERY_STREAM = 24


@dataclass(frozen=True)
class Guesser:
    """The learner at one moment, for any thread."""

    learner: Learner
    vectors: Vectors
    learnt: dict[str, Utterance]  # by key
    renamings: object
    _made: dict[str, tuple[Utterance, Ranking]] = field(default_factory=dict)

    @property
    def knows_anything(self) -> bool:
        return bool(self.learner.labels or self.learner.names)

    def n_learnt_of(self, ledger: Ledger) -> int:
        pairs = ((row, self.learnt.get(key)) for key, row in ledger.labels.items())
        return sum(row is learnt or row == learnt for row, learnt in pairs)

    def positions(self, rows: Sequence[Utterance]) -> dict[Utterance, int]:
        """Of those that it has."""
        size, found = len(self.learner.features), self.vectors.positions
        return {row: found[row.text] for row in rows if found.get(row.text, size) < size}

    def guesses(self, rows: Sequence[Utterance]) -> list[tuple[Utterance, Ranking]]:
        """A text that is not encoded comes back with no label."""
        new = self.positions([row for row in rows if row.text not in self._made])
        if new and self.knows_anything:
            for row, guess, ranking in zip(new, *self._guess(list(new.values())), strict=True):
                self._made[row.text] = guess.applied_to(replace(row, tokens=None)), ranking
        return [self._made.get(row.text, (row.without_labels(), [])) for row in rows]

    def familiarity(self, rows: Sequence[Utterance]) -> float:
        """From 0 to 1, how well these texts fit the known intents."""
        positions = list(self.positions(rows).values())
        return float(np.mean(self.learner.familiarity(positions))) if positions else 0

    def try_out(self, row: Utterance) -> tuple[Utterance, Ranking, Guess]:
        features = self.vectors.features_of([row])
        ((guess,), (ranking,)) = self._guess(features)
        return guess.applied_to(row), ranking, guess

    def _guess(self, which: list[int] | Features) -> tuple[list[Guess], list[Ranking]]:
        return self.learner.guess(which, quick=True), self.learner.rank(which, _N_RANKED)


class Coach:
    guesser: Guesser

    def __init__(self, setup: Setup, book: Book, stock: Stock, questions: Questions) -> None:
        assert stock.vectors
        self._setup, self._book, self._stock, self._questions = setup, book, stock, questions
        self._vectors = stock.vectors
        self._rng = np.random.default_rng(
            [setup.labelling.seed, _QUERY_STREAM, book.ledger.last_answer]
        )
        self._names: dict[tuple[str, str], dict[str, Features]] = {}
        self._examples: dict[Utterance, Example] = {}
        self._rounds: object = []
        self._is_whole = False
        self._n_unheeded = 0  # changes of labels since the last choice
        self._seen: tuple[object, ...] = ()
        self._doubts: tuple[object, list[Utterance]] = None, []
        self._has_learnt = threading.Condition()
        self._start(self._vectors.now)
        self._learn(book.current())

    def present_guesser(self) -> Guesser:
        """After a renaming or a split, it waits for one that no longer has the old names."""
        with self._has_learnt:
            self._has_learnt.wait_for(
                lambda: self.guesser.renamings == self._book.ledger.scheme.renamings,
                _SECONDS_TO_RELEARN,
            )
        return self.guesser

    def work(self) -> None:
        ledger = self._book.current()
        if any(map(operator.is_not, self._inputs(ledger), self._seen)):
            self._learn(ledger)
        is_stale = self._n_unheeded >= min(_LABELS_BETWEEN_CHOICES, 1 + len(ledger.labels) // 10)
        if is_stale or self._questions.runs_low:
            self._choose()

    def doubts(self, afresh: bool) -> list[Utterance]:
        """What it would say instead of the labels most likely to be wrong, for any thread."""
        chooser, rows = self._chooser, self._vectors.now.rows
        if afresh and self._doubts[0] is not chooser.labels:
            labels = chooser.labels
            found = copy.copy(chooser).doubts() if labels else []
            self._doubts = labels, [each.guess.applied_to(rows[each.position]) for each in found]
        return self._doubts[1]

    def _start(self, encoded: Encoded) -> None:
        recipe, device = self._setup.model.recipe(), self._setup.compute.device
        self._teller, self._chooser = (Learner(recipe, encoded.features, device) for _ in range(2))
        self._rounds = []

    def _inputs(self, ledger: Ledger) -> tuple[object, ...]:
        return ledger, self._vectors.now, self._stock.state

    def _learn(self, ledger: Ledger) -> None:
        vectors, seen = self._vectors, self._inputs(ledger)
        if len(lacking := vectors.lacking(list(ledger.labels.values()))) <= _MOST_TO_WAIT_FOR:
            vectors.encode(lacking)
        positions = vectors.positions
        labels = {key: row for key, row in ledger.labels.items() if row.text in positions}
        encoded = self._encoded = vectors.now
        if self._is_whole != (self._stock.state == "ready"):
            self._is_whole = not self._is_whole
            if self._is_whole:  # the pool shapes a learner when it is made
                self._start(encoded)
        self._examples = {
            row: self._examples.get(row)
            or Example.of(positions[row.text], replace(row, tokens=None))
            for row in labels.values()
        }
        every = {key: self._examples[row] for key, row in labels.items()}
        names = self._named(ledger.offered.intents)
        has_grown = encoded.features is not self._teller.features
        teller, chooser = copy.copy(self._teller), copy.copy(self._chooser)
        _bring_up(teller, encoded.features, every.values(), names)
        blind = {key: example for key, example in every.items() if not ledger.is_held_out(key)}
        self._n_unheeded += _bring_up(chooser, encoded.features, blind.values(), names)
        self._n_unheeded += _LABELS_BETWEEN_CHOICES * has_grown
        self._adopt_last_network([teller, chooser], blind, ledger)
        guesser = Guesser(teller, vectors, labels, ledger.scheme.renamings)
        guesser.guesses([encoded.rows[0], *self._questions.upcoming(_N_READY)])  # which fits it
        self._teller, self._chooser, self._seen = teller, chooser, seen
        with self._has_learnt:
            self.guesser = guesser
            self._has_learnt.notify_all()

    def _adopt_last_network(
        self, learners: Sequence[Learner], training: Mapping[str, Example], ledger: Ledger
    ) -> None:
        """Whether the page trained it, or `label_round`."""
        if not ledger.rounds or ledger.rounds == self._rounds:
            return
        self._rounds, path = ledger.rounds, self._setup.desk.round_model(ledger.rounds[-1].number)
        if last := RoundModel.load(path, self._vectors.reader):
            # It learnt the oldest labels, near enough. The others are run through it.
            oldest = sorted(training, key=lambda key: ledger.standing(key)[-1].number)
            learnt = {training[key].index: training[key] for key in oldest[: last.n_labelled]}
            for learner in learners:
                learner.adopt(last.network, learnt)

    def _named(self, descriptions: Mapping[str, str]) -> dict[str, Features]:
        new = dict(pair for pair in descriptions.items() if pair not in self._names)
        made = name_features(self._vectors.reader, new)
        self._names |= {
            pair: {pair[0]: made[pair[0]]} if pair[0] in made else {} for pair in new.items()
        }
        return {k: v for pair in descriptions.items() for k, v in self._names[pair].items()}

    def _choose(self) -> None:
        stock, encoded, order = self._stock, self._encoded, self._questions.order()
        assert stock.texts is not None
        is_whole = stock.state != "encoding" and encoded is self._vectors.now
        ledger = self._book.current()
        taken = as_numbers({*ledger.never_to_ask(), *stock.reserve, *order.leased})
        is_open = ~np.isin(encoded.keys, taken) & (stock.texts.positions(encoded.keys) >= 0)
        candidates, strategy = np.flatnonzero(is_open), self._setup.labelling.strategy
        picked = (
            self._chooser.query(order.size, strategy, self._rng, candidates, quick=True)
            if len(candidates)
            else []
        )
        rows = [encoded.rows[position] for position in picked]
        self.guesser.guesses(rows[:_N_READY])
        self._questions.supply(order, rows, is_all=is_whole and len(rows) == len(candidates))
        self._n_unheeded = 0


def _bring_up(
    learner: Learner, features: Features, examples: Collection[Example], names: dict[str, Features]
) -> int:
    """Changes only what differs, since any change costs a new fit. Counts the labels that did."""
    if features is not learner.features:
        learner.grow(features)
    if gone := learner.labels.keys() - {example.index for example in examples}:
        learner.unteach(list(gone))
    if new := [each for each in examples if learner.labels.get(each.index) is not each]:
        learner.teach(new)
    if names.keys() != learner.names.keys() or any(learner.names[n] is not names[n] for n in names):
        learner.describe(names)
    return len(gone) + len(new)
