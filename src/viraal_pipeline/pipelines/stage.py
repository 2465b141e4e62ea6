"""What the experiment's stages share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pandas as pd
from kedro.pipeline import Node, Pipeline

from viraal_pipeline.compute import Compute, Workbench
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.errors import InputError
from viraal_pipeline.hashing import digest
from viraal_pipeline.training.recipes import ModelSettings

if TYPE_CHECKING:
    from viraal_pipeline.experiments.lab import Lab

LAB_INPUTS = {
    "pool": "pool",
    "workbench": "workbench",
    "model": "params:model",
    "compute": "params:compute",
}


def stage(name: str, nodes: Iterable[Node]) -> Pipeline:
    """A namespace, which kedro-viz draws as one box, over datasets that keep their names."""
    return Pipeline(nodes, namespace=name, prefix_datasets_with_namespace=False)


def by_name(*datasets: str) -> dict[str, str]:
    return {name: name for name in datasets}


def pool_hash(pool: list[Utterance]) -> str:
    return digest([(utterance.id, utterance.text) for utterance in pool])


def open_lab(
    trials: pd.DataFrame,
    pool: list[Utterance],
    workbench: Workbench,
    model: dict[str, Any],
    compute: dict[str, Any],
    validation: Iterable[Utterance] = (),
) -> "Lab":
    from viraal_pipeline.experiments.lab import Lab

    if trials["pool_hash"].iloc[0] != pool_hash(pool):
        raise InputError("The saved trials are of another corpus: run again from `regimes` on")
    return Lab(
        pool,
        trials["recipe"].iloc[0],
        ModelSettings.parse(model, "model"),
        Compute.parse(compute, "compute"),
        workbench,
        list(validation),
    )
