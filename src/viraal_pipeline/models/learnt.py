"""Which texts a model learnt the labels of, kept as marks: the first bits of each text's hash.

A whole hash confirms a guess at a private message, so whole ones stay in the workspace. The model,
which travels, gets marks so short that up to 1 in 128 of all other texts match one too.
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from viraal_pipeline.basics.errors import FromLaterRelease
from viraal_pipeline.basics.files import write_whole
from viraal_pipeline.basics.hashing import file_checksum
from viraal_pipeline.corpus.utterance import text_key
from viraal_pipeline.models.versions import DAMAGE, HEADER

FORMAT_VERSION = 1
LEARNT = "learnt.json"  # in a model's folder
_WHOLE_BITS = 64
_TEXTS_FOR_A_CHANCE_MATCH = 128
_BEYOND_CHANCE = 1e-3


@dataclass(frozen=True)
class Learnt:
    bits: int
    marks: frozenset[int]

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Learnt":
        return cls(_WHOLE_BITS, frozenset(int(text_key(text), 16) for text in texts))

    @property
    def is_exact(self) -> bool:
        return self.bits == _WHOLE_BITS

    def shortened(self) -> "Learnt":
        """With no salt, or each further version of a model would give away as many bits again."""
        if not self.is_exact:
            return self
        bits = (len(self.marks) * _TEXTS_FOR_A_CHANCE_MATCH).bit_length()
        return Learnt(bits, frozenset(mark >> (self.bits - bits) for mark in self.marks))

    def among(self, texts: Sequence[str]) -> list[bool]:
        """Whether each was learnt. None was, if no more match than chance explains."""
        from scipy.special import bdtrc  # slow to import, and predicting never needs it

        marks = [int(text_key(text), 16) >> (_WHOLE_BITS - self.bits) for text in texts]
        distinct, chance = set(marks), len(self.marks) / 2**self.bits
        is_luck = bdtrc(len(distinct & self.marks) - 1, len(distinct), chance) > _BEYOND_CHANCE
        return [not is_luck and mark in self.marks for mark in marks]

    def save(self, path: Path) -> None:
        stored = {"format_version": FORMAT_VERSION, "bits": self.bits, "marks": sorted(self.marks)}
        write_whole(path, json.dumps(stored))

    @classmethod
    def load(cls, path: Path) -> "Learnt":
        stored = json.loads(path.read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise FromLaterRelease(path)
        return cls(stored["bits"], frozenset(stored["marks"]))

    @classmethod
    def of_model(cls, folder: Path, header: dict[str, Any]) -> "Learnt | None":
        return cls.load(folder / LEARNT) if LEARNT in header.get("files", ()) else None


def exact_record_path(models: Path, version: Path) -> Path:
    """`models` is a folder above the version, which a copy of the model leaves behind."""
    return models / "learnt" / f"{file_checksum(version / HEADER)[:32]}.json"


def find_exact_record(version: Path) -> Learnt | None:
    for folder in version.resolve().parents:
        with suppress(OSError, *DAMAGE):  # the model's own marks then stand in
            return Learnt.load(exact_record_path(folder, version))
    return None
