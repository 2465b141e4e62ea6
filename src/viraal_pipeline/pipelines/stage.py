"""What the experiment's stages share."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypedDict, Unpack

import pandas as pd
from kedro.pipeline import Node, Pipeline

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.learning.compute import Compute, Workbench
from viraal_pipeline.learning.recipes import ModelSettings

if TYPE_CHECKING:
    from viraal_pipeline.experiments.lab import Lab

Group = Mapping[str, object]  # of parameters, as Kedro read them


class EncodedPool(TypedDict):
    """Names the pool's entry in the feature cache, which is made again if it is gone."""

    features: str
    key: str


class LabInputs(TypedDict):
    pool: list[Utterance]
    validation: list[Utterance]
    corpus_hash: str
    workbench: Workbench
    model: Group
    compute: Group


def stage(name: str, nodes: Iterable[Node]) -> Pipeline:
    """A namespace, which kedro-viz draws as one box, over datasets that keep their names."""
    return Pipeline(nodes, namespace=name, prefix_datasets_with_namespace=False)


def lab_inputs_and(*datasets: str) -> dict[str, str]:
    """A node's inputs. Each argument is named after its dataset, or its group of parameters."""
    names = (*datasets, "pool", "validation", "corpus_hash", "workbench")
    return {name: name for name in names} | {"model": "params:model", "compute": "params:compute"}


def check_follows(trials: pd.DataFrame, table: pd.DataFrame, made_by: str) -> None:
    """Each dataset loads its own newest version, and those may come from different runs."""
    if table["plan"].iloc[0] != trials["plan"].iloc[0]:
        raise InputError(f"What `{made_by}` saved is of other trials: run again from there on")


def open_lab(
    trials: pd.DataFrame, encoded: EncodedPool | None, **given: Unpack[LabInputs]
) -> "Lab":
    from viraal_pipeline.experiments.lab import Lab

    if trials["corpus_hash"].iloc[0] != given["corpus_hash"]:
        raise InputError("The saved trials are of another corpus: run again from `regimes` on")
    settings = (
        ModelSettings.parse(given["model"], "model"),
        Compute.parse(given["compute"], "compute"),
    )
    recipe = trials["recipe"].iloc[0]
    lab = Lab(given["pool"], recipe, *settings, given["workbench"], given["validation"])
    if "error" in trials:  # what failed in an earlier stage waits for the next run of that stage
        failed = trials.dropna(subset=["error", "model_key"])
        lab.failures |= dict(zip(failed["model_key"], failed["error"], strict=True))
    is_other_pool = encoded and encoded["key"] != lab.inputs.pool_key
    if is_other_pool or ("setup" in trials and set(trials["setup"].dropna()) != {lab.setup}):
        raise InputError(
            "An earlier stage ran with other `model` parameters, or another version of VirAAL: "
            "run again from `regimes` on, and give each stage the same --env and --params"
        )
    return lab
