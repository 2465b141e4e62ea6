from kedro.pipeline import Node, Pipeline

from viraal_pipeline.pipelines.regimes.nodes import label_initial_sets, plan_regimes, plan_trials
from viraal_pipeline.pipelines.stage import LAB_INPUTS, by_name, stage


def create_pipeline(querying: bool = True) -> Pipeline:
    plan = plan_trials if querying else plan_regimes
    return stage(
        "regimes",
        [
            Node(plan, ["corpus_summary", "params:experiment"], "trials", name=plan.__name__),
            Node(
                label_initial_sets,
                by_name("trials", "gold_labels", "validation") | LAB_INPUTS,
                ["initial_sets", "initial_labels"],
                name="label_initial_sets",
            ),
        ],
    )
