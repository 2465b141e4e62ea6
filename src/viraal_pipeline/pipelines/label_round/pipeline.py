from collections.abc import Callable
from typing import Any

from kedro.pipeline import Node, Pipeline

from viraal_pipeline.pipelines.label_round import nodes


def create_pipeline() -> Pipeline:
    plan, sample, trained, store = "round_plan", "round_sample", "round_training", "label_store"
    sources = ["label_files", "label_studio", "label_scheme"]
    parts = {
        "plan": plan,
        "sample": sample,
        "trained": trained,
        "assessment": "round_assessment",
        "review": "round_review",
        "handout": "round_handout",
        "desk": store,
    }
    training = [plan, sample, store, "workbench", "params:compute"]
    querying = [plan, sample, trained, store, "label_studio"]
    return Pipeline(
        [
            _node(
                nodes.take_in_labels, [store, *sources, "params:labelling", "params:model"], plan
            ),
            _node(nodes.sample_pool, [plan, "pool_files"], sample),
            _node(nodes.train_round, training, [trained, "model"]),
            _node(nodes.assess_round, [plan, trained, store], "round_assessment"),
            _node(
                nodes.find_labels_to_review, [plan, trained, store], ["round_review", "to_review"]
            ),
            _node(nodes.write_next_batch, querying, ["round_handout", "to_label"]),
            _node(nodes.report_round, parts, ["round_outcome", "round_report"]),
        ]
    )


def _node(function: Callable[..., Any], inputs: Any, outputs: Any) -> Node:
    return Node(function, inputs, outputs, name=function.__name__)
