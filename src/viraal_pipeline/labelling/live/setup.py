"""Where a project's files are, and its settings."""

from dataclasses import dataclass, replace
from pathlib import Path

from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.store.scheme import Scheme
from viraal_pipeline.learning.compute import Compute
from viraal_pipeline.learning.recipes import ModelSettings


@dataclass(frozen=True)
class Setup:
    desk: Desk  # never opened: see `new_desk`
    pool: Path
    labels: Path
    scheme: Path
    cache: Path
    labelling: Labelling
    model: ModelSettings
    compute: Compute
    n_groups: int | None = None

    def new_desk(self) -> Desk:
        return replace(self.desk)

    def read_scheme(self) -> Scheme:
        scheme = Scheme.read(self.scheme)
        return scheme.for_project(self.labelling.out_of_scope, self.model.multi_intent)
