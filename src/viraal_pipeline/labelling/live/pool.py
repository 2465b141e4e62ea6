"""All of the pool's distinct texts, packed tightly enough for millions."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viraal_pipeline.corpus.utterance import Utterance, same_text, text_key
from viraal_pipeline.labelling.exchange.folders import Pool
from viraal_pipeline.labelling.round.sample import draw_sample
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.store.records import row_id
from viraal_pipeline.models.provenance import as_numbers


def key_of(row: Utterance) -> str:
    """Of a row that has our id."""
    return row.id[-16:]


class PoolTexts:
    """In the order of their keys, which is a random one. A text keeps its first spelling."""

    def __init__(
        self, counts: Counter[int], texts: dict[int, str], sample: list[Utterance]
    ) -> None:
        self.sample = sample  # the texts to encode: a first round's draw, whatever is labelled
        keys = np.fromiter(texts, np.uint64, len(texts))
        order = np.argsort(keys)
        self.keys = keys[order]
        self._counts = np.fromiter(counts.values(), np.int64, len(counts))[order]
        self._texts = pa.array(texts.values(), pa.large_string()).take(order)
        self._plain = pa.array(map(same_text, texts.values()), pa.large_string()).take(order)

    @classmethod
    def read(cls, pool: Pool, forgotten: Collection[str], settings: Labelling) -> "PoolTexts":
        counts: Counter[int] = Counter()
        texts: dict[int, str] = {}
        for text in pool:
            if (key := text_key(text)) not in forgotten:
                counts[number := int(key, 16)] += 1
                texts.setdefault(number, text)
        drawn = draw_sample(texts.values(), (), settings, batch_number=1)
        return cls(counts, texts, drawn.candidates + drawn.reserve)

    def __len__(self) -> int:
        return len(self.keys)

    def rows(self, positions: Iterable[int]) -> list[Utterance]:
        return [
            Utterance(row_id(f"{self.keys[i]:016x}"), self._texts[i].as_py()) for i in positions
        ]

    def find(self, key: str) -> Utterance | None:
        (position,) = self.positions(as_numbers([key]))
        return self.rows([position])[0] if position >= 0 else None

    def positions(self, keys: np.ndarray) -> np.ndarray:
        """-1 for a text that is not in the pool."""
        if not len(self):
            return np.full(len(keys), -1)
        places = np.searchsorted(self.keys, keys).clip(max=len(self) - 1)
        return np.where(self.keys[places] == keys, places, -1)

    def counts(self, rows: Sequence[Utterance]) -> np.ndarray:
        """How often each of these texts of the pool is in its files."""
        return self._counts[self.positions(as_numbers(map(key_of, rows)))]

    def holding(self, word: str) -> np.ndarray:
        """(N,) whether each text has it, in any case, as a word or a part of one."""
        return pc.match_substring(self._plain, same_text(word)).to_numpy(zero_copy_only=False)
