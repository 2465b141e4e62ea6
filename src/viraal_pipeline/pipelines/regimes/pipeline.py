from kedro.pipeline import Node, Pipeline

from viraal_pipeline.pipelines.regimes import nodes
from viraal_pipeline.pipelines.stage import lab_inputs_and, stage


def create_pipeline(querying: bool = True) -> Pipeline:
    plan = nodes.plan_trials if querying else nodes.plan_regimes
    # Outside the stage's box, in which kedro-viz would hide the encoding.
    before = [
        Node(plan, ["corpus_summary", "params:experiment"], "trials", name=plan.__name__),
        Node(nodes.encode_pool, lab_inputs_and("trials"), "encoded_pool", name="encode_pool"),
    ]
    inputs = lab_inputs_and("trials", "encoded_pool", "gold_labels")
    outputs = ["initial_sets", "initial_labels"]
    label = Node(nodes.label_initial_sets, inputs, outputs, name="label_initial_sets")
    return Pipeline(before) + stage("regimes", [label])
