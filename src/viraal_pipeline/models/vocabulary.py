"""The paper recipe's words, and the static vectors that its embeddings start from."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.hashing import digest, files_digest
from viraal_pipeline.basics.progress import Report, ignore_progress
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.features import Features, Reader, starts_of

# The paper's ε = 5 only means something for vectors of FastText's size and mean norm.
_FASTTEXT_SIZE = 300
_FASTTEXT_NORM = 4.2


class Vocabulary(Reader):
    """Numbers the pool's lower-cased words from 1. Row 0 stands for any other word."""

    def __init__(self, words: Sequence[str], source: Path | Encoder | None = None) -> None:
        """Only training needs a `source` of vectors: a trained network holds its own."""
        self.words, self._source = list(words), source
        self.rows = {word: row for row, word in enumerate(self.words, start=1)}
        self.name, self._content = "words", ""
        if isinstance(source, Path):
            self.name, self._content = source.name, files_digest([source])
        elif source:
            self.name, self._content = f"derived from {source.name}", source.fingerprint

    @property
    def fingerprint(self) -> str:
        return digest(self.words, self._content)

    @classmethod
    def of(cls, pool: Sequence[Utterance], source: Path | Encoder | None = None) -> "Vocabulary":
        return cls(sorted({word for utterance in pool for word in _lowered(utterance)}), source)

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        return cls(json.loads((folder / "words.json").read_bytes()))

    def save(self, folder: Path) -> None:
        folder.mkdir()
        (folder / "words.json").write_text(json.dumps(self.words), encoding="utf-8")

    def encode(
        self,
        utterances: Sequence[Utterance],
        report: Report = ignore_progress,
        vectors: np.ndarray | None = None,
    ) -> Features:
        table = np.zeros((len(self.words) + 1, 0), np.float32) if vectors is None else vectors
        rows = [[self.rows.get(word, 0) for word in _lowered(each)] for each in utterances]
        sentences = np.stack([table[each].mean(0) for each in rows])
        return Features(table, np.concatenate(rows), starts_of(list(map(len, rows))), sentences)

    def encode_pool(self, pool: Sequence[Utterance], report: Report = ignore_progress) -> Features:
        if isinstance(self._source, Path):
            return self.encode(pool, vectors=self.read_vectors(self._source))
        assert self._source
        self._source.check(pool)
        return self.encode(pool, vectors=self.derive_vectors(self._source, report))

    def read_vectors(self, path: Path) -> np.ndarray:
        """(1 + words, D) from a `.vec` file, read as a stream. A word that it lacks gets zeros."""
        wanted = {word.encode(): row for word, row in self.rows.items()}
        found: dict[int, np.ndarray] = {}
        size = 0
        with path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                word, *rest = line.removeprefix(b"\xef\xbb\xbf").split(maxsplit=1) or [b""]
                row = wanted.get(word) or wanted.get(word.lower())
                # The lower-case spelling wins over "Oslo" or "OSLO", wherever it stands.
                if row is None or (row in found and word not in wanted):
                    continue
                numbers = b"".join(rest).split()
                if number == 1 and len(numbers) == 1:
                    continue  # the header: how many words, and their size
                size = size or len(numbers)
                try:
                    found[row] = np.array(numbers, np.float32)
                    if not 0 < len(numbers) == size or not np.isfinite(found[row]).all():
                        raise ValueError
                except ValueError:
                    raise InputError(
                        f"{path}, line {number}: expected a word and {size or 'its'} numbers"
                    ) from None
        if not found:
            raise InputError(f"{path}: holds a vector for none of the pool's words")
        table = np.zeros((len(self.words) + 1, size), np.float32)
        table[list(found)] = np.stack(list(found.values()))
        return table

    def derive_vectors(self, encoder: Encoder, report: Report) -> np.ndarray:
        """(1 + words, 300) the encoder's view of each word alone, on its principal axes."""
        alone = [Utterance("", word, tokens=((0, len(word)),)) for word in self.words]
        vectors = encoder.encode(alone, report).table.astype(np.float64)
        vectors -= vectors.mean(0)
        axes = np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, ::-1][:, :_FASTTEXT_SIZE]
        vectors = vectors @ axes
        vectors *= _FASTTEXT_NORM / (np.linalg.norm(vectors, axis=1).mean() or 1)
        return np.concatenate([np.zeros_like(vectors[:1]), vectors]).astype(np.float32)


def _lowered(utterance: Utterance) -> list[str]:
    return [utterance.text[start:end].lower() for start, end in utterance.words]
