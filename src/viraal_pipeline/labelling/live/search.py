"""Finding texts by their words, among all of the pool, or by their meaning."""

import threading
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from viraal_pipeline.corpus.utterance import Utterance, same_text
from viraal_pipeline.labelling.live.pool import key_of
from viraal_pipeline.labelling.live.project import Card, Project
from viraal_pipeline.models.provenance import as_numbers
from viraal_pipeline.runtime.words import split_words

if TYPE_CHECKING:
    from viraal_pipeline.labelling.live.vectors import Encoded
    from viraal_pipeline.learning.search import Index

_MOST_WORDS = 16
_FETCHED = 100  # texts that are encoded for one search, of those that nobody has encoded yet


class Search:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._made: tuple[Encoded, Index] | None = None
        self._lock = threading.Lock()

    def by_words(self, query: str, n: int, unlabelled: bool) -> tuple[list[Card], int]:
        """The first n that hold all of its words, and how many do. Quotes keep words together."""
        texts, ledger = self._project.stock.pool(), self._project.book.current()
        parts = query.split('"')
        terms = [*filter(str.strip, parts[1::2]), *" ".join(parts[::2]).split()]
        is_hit = np.full(len(texts), bool(terms))
        for term in terms[:_MOST_WORDS]:
            is_hit &= texts.holding(term)
        left_out = [*ledger.forgotten, *(ledger.labels if unlabelled else ())]
        positions = texts.positions(as_numbers(left_out))
        is_hit[positions[positions >= 0]] = False
        hits = np.flatnonzero(is_hit)
        return self._shown(texts.rows(hits[:n]), n, unlabelled), len(hits)

    def by_meaning(
        self,
        query: str,
        n: int,
        unlabelled: bool,
        like: Sequence[Utterance] = (),
        unlike: Sequence[Utterance] = (),
    ) -> list[Card]:
        """Nearest first: to the query, or to the texts that it is to be `like`."""
        asked = Utterance("", query)
        if not (asked.words or like) or not len(self._project.stock.pool()):
            return []
        vectors = self._project.stock.encoded()
        fetched = self._unencoded_alike(query if asked.words else like[0].text, vectors.now)
        vectors.encode([*like, *unlike, *fetched])
        liked, unliked = ([vectors.positions[row.text] for row in rows] for rows in (like, unlike))
        encoded, index = self._index(vectors.now)
        n_asked = len(encoded.rows)  # any number may be labelled, or have left the pool
        if asked.words:
            meaning = vectors.features_of([asked]).meanings[0]
            found = index.nearest(meaning, n_asked, liked, unliked)
        else:
            found = index.like(liked[0], n_asked, liked[1:], unliked)
        return self._shown((encoded.rows[position] for position in found), n, unlabelled)

    def _unencoded_alike(self, query: str, encoded: "Encoded") -> list[Utterance]:
        """Of the texts that share the query's rarest words, those with no vector yet."""
        texts = self._project.stock.pool()
        places = texts.positions(encoded.keys)
        is_new = np.ones(len(texts), bool)
        is_new[places[places >= 0]] = False
        if not is_new.any():
            return []
        query, scores = same_text(query), np.zeros(len(texts), np.float32)
        words = dict.fromkeys(query[start:end] for start, end in split_words(query))
        for word in sorted(words, key=len, reverse=True)[:_MOST_WORDS]:
            holds = texts.holding(word)
            scores[holds] += np.log(len(texts) / max(1, holds.sum()))
        best = np.argpartition(-scores, min(_FETCHED, len(texts)) - 1)[:_FETCHED]
        return texts.rows(best[is_new[best] & (scores[best] > 0)])

    def _index(self, encoded: "Encoded") -> "tuple[Encoded, Index]":
        from viraal_pipeline.learning.search import Index

        with self._lock:
            if not self._made or len(self._made[0].rows) < len(encoded.rows):
                self._made = encoded, Index(encoded.features.meanings)
            return self._made

    def _shown(self, rows: Iterable[Utterance], n: int, unlabelled: bool) -> list[Card]:
        project, ledger = self._project, self._project.book.current()
        keys = dict.fromkeys(map(key_of, rows))
        wanted = (key for key in keys if not (unlabelled and key in ledger.labels))
        shown = list(islice(filter(None, map(project.find, wanted)), n))
        project.questions.found(map(key_of, shown))
        return project.cards(shown, ledger)
