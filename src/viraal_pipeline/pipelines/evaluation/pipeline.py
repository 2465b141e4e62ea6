from kedro.pipeline import Node, Pipeline

from viraal_pipeline.evaluation.summary import summarise
from viraal_pipeline.pipelines.evaluation.nodes import (
    count_savings,
    draw_curves,
    keep_model,
    score_models,
)
from viraal_pipeline.pipelines.stage import LAB_INPUTS, by_name, stage


def create_pipeline() -> Pipeline:
    return stage(
        "evaluation",
        [
            Node(
                score_models,
                by_name("trials", "models", "test") | LAB_INPUTS,
                ["results", "label_scores", "loss_curves", "unscored_models"],
                name="score_models",
            ),
            Node(summarise, "results", "summary", name="summarise"),
            Node(
                count_savings,
                ["results", "params:experiment"],
                "label_savings",
                name="count_savings",
            ),
            Node(draw_curves, "summary", "learning_curves", name="draw_curves"),
            Node(
                keep_model,
                by_name("trials", "models") | LAB_INPUTS,
                "experiment_model",
                name="keep_model",
            ),
        ],
    )
