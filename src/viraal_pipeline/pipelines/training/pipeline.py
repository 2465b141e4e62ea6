from kedro.pipeline import Node, Pipeline

from viraal_pipeline.pipelines.stage import LAB_INPUTS, by_name, stage
from viraal_pipeline.pipelines.training.nodes import train_final_models, train_initial_models

_INPUTS = by_name("trials", "initial_sets", "validation") | LAB_INPUTS


def create_pipeline(querying: bool = True) -> Pipeline:
    """Without querying, the first models are the last."""
    output, name = ("initial_models", "train_initial_models") if querying else ("models", "train")
    inputs = _INPUTS | by_name("initial_labels")
    return stage("training", [Node(train_initial_models, inputs, output, name=name)])


def final_training() -> Node:
    inputs = _INPUTS | by_name("queried_ids", "all_labels", "stopped_trials")
    return Node(train_final_models, inputs, "models", name="train_final_models")
