from kedro.pipeline import Node, Pipeline

from viraal_pipeline.evaluation.summary import summarise
from viraal_pipeline.pipelines.evaluation.nodes import (
    count_savings,
    draw_curves,
    score_models,
    train_for_serving,
)
from viraal_pipeline.pipelines.stage import LAB_INPUTS, by_name, stage


def create_pipeline() -> Pipeline:
    scoring = stage(
        "evaluation",
        [
            Node(
                score_models,
                by_name("trials", "models", "test") | LAB_INPUTS,
                ["results", "label_scores", "loss_curves", "unscored_models"],
                name="score_models",
            ),
        ],
    )
    # Outside the stage's box, in which kedro-viz would hide `results` and `summary`.
    afterwards = [
        Node(summarise, "results", "summary", name="summarise"),
        Node(
            count_savings, ["results", "params:experiment"], "label_savings", name="count_savings"
        ),
        Node(draw_curves, "summary", "learning_curves", name="draw_curves"),
        Node(
            train_for_serving,
            by_name("trials", "summary", "gold_labels", "validation")
            | {"experiment": "params:experiment"}
            | LAB_INPUTS,
            "experiment_model",
            name="train_for_serving",
        ),
    ]
    return scoring + Pipeline(afterwards)
