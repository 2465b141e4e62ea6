"""Answers texts from an exported folder."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from threading import Semaphore
from typing import Any, NamedTuple, Self

import numpy as np
import onnxruntime
from tokenizers import Encoding, Tokenizer

from ..answers import UNREAD, Asked, answer
from ..chances import Calibration
from ..checksum import content_checksum
from ..decision import Decider, Decision
from ..decoder import Decoder, slots_of
from ..pieces import batches_by_length, piece_shares
from ..ridge import Read, Ridge
from ..spelling import spellings
from ..values import Values
from ..words import Bounds, readable_words, without_halves

FORMAT_VERSION = 1
HEADER, GRAPH, TOKENIZER, ARRAYS = "model.json", "model.onnx", "tokenizer.json", "arrays.npz"
_TEXTS_AT_ONCE, _PIECES_AT_ONCE = 4096, 256  # so few keep a layer's values in the cache
_BATCHES_AT_ONCE = 2  # the longest text takes 200 MB


class Text(NamedTuple):
    text: str
    words: Sequence[Bounds]


Guess = tuple[Decision, list[str] | None]  # with a tag for each word


class Exported:
    """Any number of threads may call it at once."""

    def __init__(self, header: Mapping[str, Any], folder: Path, threads: int | None = None) -> None:
        labels, fitted = header["network"], header.get("calibration")
        with np.load(folder / ARRAYS, allow_pickle=False) as stored:
            ridge, transitions = Ridge.taken_from(dict(stored))
        self.about, self.calibration = header["about"], fitted and Calibration(**fitted)
        self._decide = Decider(labels["intents"], labels["multi_intent"], ridge, self.calibration)
        self._tags, self._decoder = labels["tags"], Decoder(**transitions)
        self._values = Values(header.get("values"))
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._turns = Semaphore(_BATCHES_AT_ONCE)
        self._session = session(folder / GRAPH, threads)

    @classmethod
    def load(cls, folder: str | Path, threads: int | None = None) -> Self:
        """Raises ValueError if a file is not as it was written."""
        folder, name = Path(folder), HEADER
        try:
            header = json.loads((folder / HEADER).read_bytes())
            if header.pop("checksum") != content_checksum(header):
                raise ValueError
            for name in (GRAPH, TOKENIZER, ARRAYS):
                with (folder / name).open("rb") as file:
                    if hashlib.file_digest(file, "sha256").hexdigest() != header["files"][name]:
                        raise ValueError
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            cause = f"{name} is missing, or not as it was saved"
            raise ValueError(f"{folder}: the model is damaged ({cause}); copy it again") from None
        if header["export"]["format_version"] > FORMAT_VERSION:
            raise ValueError(f"{folder}: needs the newer code that it holds; restart with that")
        return cls(header, folder, threads)

    def predict(
        self, texts: Iterable[str], threshold: float | None = None, top_k: int | None = None
    ) -> list[dict[str, Any]]:
        """One answer for each text, as the model that it came from gives them."""
        listed = None if isinstance(texts, str | Mapping) else list(texts)
        if listed is None or not all(isinstance(text, str) for text in listed):
            raise ValueError("predict takes a list of strings")
        ids = map(str, range(1, len(listed) + 1))
        return self.answer(ids, listed, Asked(threshold, top_k))

    def answer(
        self, ids: Iterable[str], texts: Iterable[str], asked: Asked
    ) -> list[dict[str, Any]]:
        read = [Text(text, readable_words(text)) for text in map(without_halves, texts)]
        answers = []
        for id_, (text, words), (decision, tags) in zip(
            ids, read, self.guess(read, asked.top_k or 0), strict=True
        ):
            slots = None if tags is None else slots_of(words, tags)
            answers.append(answer(id_, text, words, decision, slots, self._values, asked))
        return answers

    def guess(self, texts: Sequence[Text], top_k: int = 0) -> list[Guess]:
        guesses: list[Guess] = [(UNREAD, [] if self._tags else None)] * len(texts)
        for positions, windows in self._batches(texts):
            with self._turns:
                found = self._guess([texts[position] for position in positions], windows, top_k)
            for position, guess in zip(positions, found, strict=True):
                guesses[position] = guess
        return guesses

    def _batches(self, texts: Sequence[Text]) -> Iterator[tuple[list[int], list[list[Encoding]]]]:
        readable = [position for position, text in enumerate(texts) if text.words]
        for first in range(0, len(readable), _TEXTS_AT_ONCE):
            positions = readable[first : first + _TEXTS_AT_ONCE]
            encoded = (self._tokenizer.encode(texts[position].text) for position in positions)
            windows = [[each, *each.overflowing] for each in encoded]
            # A text of several windows goes alone.
            sizes = [_PIECES_AT_ONCE if len(each) > 1 else len(each[0]) for each in windows]
            n_words = [len(texts[position].words) for position in positions]
            for batch in batches_by_length(np.maximum(sizes, n_words), _PIECES_AT_ONCE):
                yield [positions[i] for i in batch], [windows[i] for i in batch]

    def _guess(self, texts: list[Text], windows: list[list[Encoding]], top_k: int) -> list[Guess]:
        inputs = graph_inputs(texts, windows)
        logits, scores, sentences, words = self._session.run(None, inputs)
        lengths, mask = [len(text.words) for text in texts], inputs["word_mask"].astype(bool)
        tags: list[list[str] | None] = [None] * len(texts)
        chances = None
        if self._tags:
            paths = self._decoder.best_paths(scores, mask)
            chances = self._decoder.chances(scores, paths, mask)
            rows = zip(paths.tolist(), lengths, strict=True)
            tags = [[self._tags[tag] for tag in path[:length]] for path, length in rows]
        own_words = [row[:length] for row, length in zip(words, lengths, strict=True)]
        read = Read(sentences, spellings([text.text for text in texts]), own_words)
        return list(zip(self._decide(logits, read, chances, top_k), tags, strict=True))


def session(graph: Path, threads: int | None) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or int(os.environ.get("OMP_NUM_THREADS") or 0)
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def graph_inputs(texts: list[Text], windows: list[list[Encoding]]) -> dict[str, np.ndarray]:
    """For B texts of T words, each in M windows of P pieces."""
    shape = len(texts), len(windows[0]), max(1, *(len(each[0]) for each in windows))  # B, M, P
    n_words = np.array([len(text.words) for text in texts])
    pieces, mask = np.zeros(shape, np.int64), np.zeros(shape, np.int32)
    shares = np.zeros((len(texts), n_words.max(), *shape[1:]), np.float32)
    for row, (text, own) in enumerate(zip(texts, windows, strict=True)):
        # As in training, a word that two windows share is read from the longer or later one.
        for number, window in sorted(enumerate(own), key=lambda each: len(each[1])):
            pieces[row, number, : len(window)], mask[row, number, : len(window)] = window.ids, 1
            seen, weights = piece_shares(text.words, window.offsets)
            shares[row, seen] = 0
            shares[row, seen, number, : len(window)] = weights
    whole = mask.reshape(len(texts), 1, -1).astype(np.float32)
    return {
        "pieces": pieces.reshape(-1, shape[2]),
        "piece_mask": mask.reshape(-1, shape[2]),
        "word_shares": shares.reshape(*shares.shape[:2], -1),
        "text_shares": whole / whole.sum(2, keepdims=True).clip(1),
        "word_mask": (np.arange(n_words.max()) < n_words[:, None]).astype(np.int32),
    }
