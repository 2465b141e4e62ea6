from kedro.pipeline import Node, Pipeline

from viraal_pipeline.pipelines.querying.nodes import query_rounds
from viraal_pipeline.pipelines.stage import LAB_INPUTS, by_name, stage
from viraal_pipeline.pipelines.training.pipeline import final_training


def create_pipeline() -> Pipeline:
    inputs = by_name("trials", "initial_sets", "initial_models", "gold_labels", "validation")
    outputs = ["queried_ids", "all_labels", "stopped_trials"]
    rounds = Node(query_rounds, inputs | LAB_INPUTS, outputs, name="query_rounds")
    return stage("querying", [rounds, final_training()])
