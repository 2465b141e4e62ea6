"""The features of the texts encoded so far. They only grow, so a text keeps its position."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viraal_pipeline.basics.progress import Report, ignore_progress
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.live.pool import key_of
from viraal_pipeline.models.features import Features, Reader
from viraal_pipeline.models.provenance import as_numbers


@dataclass(frozen=True)
class Encoded:
    """At one moment."""

    features: Features
    rows: list[Utterance]
    keys: np.ndarray


class Vectors:
    """A text is known by its exact spelling, to which a label's offsets refer."""

    now: Encoded  # from the first texts on

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.positions: dict[str, int] = {}
        self._arrays: dict[str, np.ndarray] = {}  # with room to grow
        self._sizes: dict[str, int] = {}
        self._lock = threading.Lock()

    def lacking(self, rows: Sequence[Utterance]) -> list[Utterance]:
        texts = {row.text: row.id for row in rows if row.text not in self.positions}
        return [Utterance(id_, text) for text, id_ in texts.items()]

    def encode(self, rows: Sequence[Utterance], report: Report = ignore_progress) -> None:
        if rows := self.lacking(rows):
            self.add(rows, self.reader.encode_guided(rows, report))

    def add(self, rows: Sequence[Utterance], features: Features) -> None:
        with self._lock:
            fresh = [i for i, row in enumerate(rows) if row.text not in self.positions]
            added, rows = features.take(fresh).arrays(), [rows[i] for i in fresh]
            keys = as_numbers(map(key_of, rows))
            if n_before := len(self.positions):
                n_words = self.now.features.starts[-1]
                added["word_rows"] = added["word_rows"] + n_words
                added["starts"] = added["starts"][1:] + n_words
                keys = np.concatenate([self.now.keys, keys])
            arrays = {name: self._extended(name, part) for name, part in added.items()}
            before = self.now.rows if n_before else []
            self.now = Encoded(Features.from_arrays(arrays), before + rows, keys)
            self.positions |= {row.text: i for i, row in enumerate(rows, n_before)}

    def features_of(self, rows: Sequence[Utterance]) -> Features:
        """Of any texts. Those that it lacks are encoded, and not kept."""
        lacking = self.lacking(rows)
        places = {row.text: i for i, row in enumerate(lacking)}
        known = [row.text for row in rows if row.text not in places]
        places |= {text: i for i, text in enumerate(known, len(lacking))}
        positions = [self.positions[text] for text in known]
        parts = [self.reader.encode_guided(lacking)] if lacking else []
        parts.append(self.now.features.take(positions))
        return Features.concatenated(parts).take([places[row.text] for row in rows])

    def _extended(self, name: str, part: np.ndarray) -> np.ndarray:
        """Earlier views stay as they are."""
        array, start = self._arrays.get(name, part[:0]), self._sizes.get(name, 0)
        end, kind = start + len(part), np.result_type(array, part)
        if end > len(array) or kind != array.dtype:
            old, array = array, np.empty((2 * end, *part.shape[1:]), kind)
            array[:start] = old[:start]
        array[start:end] = part
        self._arrays[name], self._sizes[name] = array, end
        return array[:end]
