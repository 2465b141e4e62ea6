from kedro.pipeline import Node, Pipeline

from viraal_pipeline.pipelines.querying.nodes import ask_nothing, query_rounds
from viraal_pipeline.pipelines.stage import lab_inputs_and, stage


def create_pipeline(querying: bool = True) -> Pipeline:
    outputs = ["queried_ids", "all_labels", "models"]
    if not querying:
        first = ["initial_models", "initial_labels"]
        return Pipeline([Node(ask_nothing, first, outputs, name="ask_nothing")])
    inputs = lab_inputs_and(
        "trials", "encoded_pool", "initial_sets", "initial_models", "gold_labels"
    )
    return stage("querying", [Node(query_rounds, inputs, outputs, name="query_rounds")])
