"""What the experiment's stages share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pandas as pd
from kedro.pipeline import Node, Pipeline

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.learning.compute import Compute, Workbench
from viraal_pipeline.learning.recipes import ModelSettings

if TYPE_CHECKING:
    from viraal_pipeline.experiments.lab import Lab

LAB_INPUTS = {
    "pool": "pool",
    "corpus_hash": "corpus_hash",
    "workbench": "workbench",
    "model": "params:model",
    "compute": "params:compute",
}


def stage(name: str, nodes: Iterable[Node]) -> Pipeline:
    """A namespace, which kedro-viz draws as one box, over datasets that keep their names."""
    return Pipeline(nodes, namespace=name, prefix_datasets_with_namespace=False)


def by_name(*datasets: str) -> dict[str, str]:
    return {name: name for name in datasets}


def check_follows(trials: pd.DataFrame, table: pd.DataFrame, made_by: str) -> None:
    """Each dataset loads its own newest version, and those may come from different runs."""
    if table["plan"].iloc[0] != trials["plan"].iloc[0]:
        raise InputError(f"What `{made_by}` saved is of other trials: run again from there on")


def open_lab(
    trials: pd.DataFrame,
    pool: list[Utterance],
    corpus_hash: str,
    workbench: Workbench,
    model: dict[str, Any],
    compute: dict[str, Any],
    validation: Iterable[Utterance] = (),
) -> "Lab":
    from viraal_pipeline.experiments.lab import Lab

    if trials["corpus_hash"].iloc[0] != corpus_hash:
        raise InputError("The saved trials are of another corpus: run again from `regimes` on")
    lab = Lab(
        pool,
        trials["recipe"].iloc[0],
        ModelSettings.parse(model, "model"),
        Compute.parse(compute, "compute"),
        workbench,
        list(validation),
    )
    if "setup" in trials and set(trials["setup"].dropna()) != {lab.setup}:
        raise InputError(
            "The saved models were trained with other `model` parameters: "
            "give each stage the same --env and --params"
        )
    return lab
