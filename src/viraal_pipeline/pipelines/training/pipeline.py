from kedro.pipeline import Node, Pipeline

from viraal_pipeline.pipelines.stage import lab_inputs_and, stage
from viraal_pipeline.pipelines.training.nodes import train_initial_models


def create_pipeline() -> Pipeline:
    inputs = lab_inputs_and("trials", "encoded_pool", "initial_sets", "initial_labels")
    train = Node(train_initial_models, inputs, "initial_models", name="train_initial_models")
    return stage("training", [train])
