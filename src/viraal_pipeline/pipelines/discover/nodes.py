import numpy as np

from viraal_pipeline.labelling.exchange.folders import Pool
from viraal_pipeline.labelling.live.discovery import Grouped, ToGroup
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.settings import Discover, Labelling
from viraal_pipeline.learning.compute import Compute, Workbench
from viraal_pipeline.learning.recipes import ModelSettings


def read_texts(pool: Pool, desk: Desk, labelling: dict[str, object]) -> ToGroup:
    """Read the pool's distinct texts, but for those that were forgotten."""
    return ToGroup.read(pool, desk, Labelling.parse(labelling, "labelling"))


def encode_meanings(
    texts: ToGroup, workbench: Workbench, model: dict[str, object], compute: dict[str, object]
) -> np.ndarray:
    """Encode the texts, unless the cache has them."""
    settings = ModelSettings.parse(model, "model"), Compute.parse(compute, "compute")
    return texts.meanings(*settings, workbench.cache)


def group_texts(
    texts: ToGroup, meanings: np.ndarray, discover: dict[str, object], labelling: dict[str, object]
) -> Grouped:
    """Group the texts by meaning, and name each group by its own words."""
    seed = Labelling.parse(labelling, "labelling").seed
    return texts.grouped(meanings, Discover.parse(discover, "discover").n_groups, seed)
