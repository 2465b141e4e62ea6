"""The page's groups as a table, with no server."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats.tables import write_table
from viraal_pipeline.labelling.exchange.folders import Pool
from viraal_pipeline.labelling.live.pool import PoolTexts
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.project_encoder import project_reader
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.round.shared_cache import ENTRY, erase_forgotten_since
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.scheme import Scheme
from viraal_pipeline.learning.compute import Compute
from viraal_pipeline.learning.recipes import ModelSettings

if TYPE_CHECKING:
    from viraal_pipeline.learning.groups import Group


@dataclass(frozen=True)
class ToGroup:
    texts: PoolTexts
    desk: Desk
    ledger: Ledger  # knows what was forgotten when the texts were read

    @classmethod
    def read(cls, pool: Pool, desk: Desk, settings: Labelling) -> "ToGroup":
        ledger = Ledger(desk.store, Scheme())
        if not len(texts := PoolTexts.read(pool, ledger.forgotten, settings)):
            raise InputError(f"{pool.folder}: no text to group; put your messages in a file there")
        return cls(texts, desk, ledger)

    def meanings(self, model: ModelSettings, compute: Compute, cache: Path) -> np.ndarray:
        """Through the cache entry that rounds and the page use, so each spares the others."""
        from viraal_pipeline.learning.feature_cache import FeatureCache

        reader = project_reader(model, self.desk, self.texts.sample, compute)
        features = FeatureCache(reader, self.texts.sample, cache).rolling_features(ENTRY)
        erase_forgotten_since(self.ledger, self.desk, cache)
        return features.meanings

    def grouped(self, meanings: np.ndarray, n_groups: int | None, seed: int) -> "Grouped":
        from viraal_pipeline.learning.groups import find_groups

        rows = self.texts.sample
        texts, counts = [row.text for row in rows], self.texts.counts(rows)
        return Grouped(self, find_groups(meanings, texts, n_groups, seed, counts))


@dataclass(frozen=True)
class Grouped:
    source: ToGroup
    groups: "list[Group]"

    def write(self, path: Path) -> None:
        """Groups count from 1, largest first, and a group's most typical text comes first."""
        sample = self.source.texts.sample
        rows = (
            (sample[position].id, sample[position].text, str(number), group.name)
            for number, group in enumerate(self.groups, 1)
            for position in group.members
        )
        with self.source.desk.writing(made_from=self.source.ledger):
            write_table(path, ("id", "text", "group", "name"), rows)

    def summary(self) -> str:
        """No name is in it, since names are users' words and a console is often logged."""
        n_grouped, n_texts = len(self.source.texts.sample), len(self.source.texts)
        which = f"a random {n_grouped:,} of the" if n_grouped < n_texts else "the"
        raised = " Raise labelling.candidates to group more." * (n_grouped < n_texts)
        return f"Put {which} {n_texts:,} distinct texts in {len(self.groups)} groups.{raised}"
