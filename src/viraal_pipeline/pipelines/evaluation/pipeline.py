from kedro.pipeline import Node, Pipeline

from viraal_pipeline.evaluation.summary import summarise
from viraal_pipeline.pipelines.evaluation import nodes
from viraal_pipeline.pipelines.stage import lab_inputs_and, stage


def create_pipeline() -> Pipeline:
    # The labels are there to train again any model that is gone from the cache.
    inputs = lab_inputs_and("trials", "models", "test", "initial_sets", "queried_ids", "all_labels")
    outputs = ["results", "label_scores", "loss_curves", "unscored_models"]
    scoring = stage("evaluation", [Node(nodes.score_models, inputs, outputs, name="score_models")])
    settings = {"experiment": "params:experiment"}
    for_savings = {"results": "results"} | settings
    learnt_from = ["trials", "summary", "gold_labels"]
    for_serving = lab_inputs_and(*learnt_from, "corpus_values", "label_scheme") | settings
    for_serving["labelling"] = "params:labelling"
    # Outside the stage's box, in which kedro-viz would hide `results` and `summary`.
    afterwards = [
        Node(summarise, "results", "summary", name="summarise"),
        Node(nodes.count_savings, for_savings, "label_savings", name="count_savings"),
        Node(nodes.draw_curves, "summary", "learning_curves", name="draw_curves"),
        Node(nodes.train_for_serving, for_serving, "experiment_model", name="train_for_serving"),
    ]
    return scoring + Pipeline(afterwards)
