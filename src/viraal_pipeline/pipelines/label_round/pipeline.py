from collections.abc import Callable
from enum import Flag
from functools import wraps

from kedro.pipeline import Node, Pipeline

from viraal_pipeline.labelling.report.outcome import describe_round
from viraal_pipeline.labelling.round.handout import choose_texts
from viraal_pipeline.labelling.round.sample import sample_pool
from viraal_pipeline.pipelines.label_round import nodes


class _Absent(Flag):
    """Stands for None between nodes, since Kedro refuses to pass that on."""

    NONE = 0


def create_pipeline() -> Pipeline:
    """A dataset is written once, so the store has a name for each stage of a round."""
    store, asked = "label_store_with_answers", "label_store_with_batch"
    intake, plan, sample, encoded = "round_intake", "round_plan", "round_sample", "round_features"
    training, trained = "round_training", "round_result"
    chosen, batch = "round_texts", "round_questions"
    review, handout, outcome = "round_review", "round_handout", "round_outcome"
    server, scheme, settings = "label_studio", "label_scheme", "params:labelling"
    sources = ["label_store", "label_files", server, scheme, settings, "params:model"]
    steps: list[tuple[Callable[..., object], list[str], list[str]]] = [
        (nodes.take_in_labels, sources, [store, intake]),
        (nodes.plan_round, [store, intake, scheme, settings, "params:model"], [plan]),
        (sample_pool, [plan, "pool_files"], [sample]),
        (nodes.encode_texts, [plan, sample, store, "workbench", "params:compute"], [encoded]),
        (nodes.train_round, [encoded, store], [training]),
        (nodes.find_labels_to_review, [plan, intake, training, store], [review, "to_review"]),
        (choose_texts, [plan, sample, training], [chosen]),
        (nodes.finish_model, [training, chosen, store], [trained, "model", batch]),
        (nodes.hand_out_batch, [plan, intake, batch, store, server], [asked, handout, "to_label"]),
        (describe_round, [plan, intake, sample, trained, review, handout], [outcome]),
        (nodes.report_round, [outcome], ["round_to_commit", "round_report"]),
        (nodes.commit_round, ["round_to_commit", trained, asked], ["label_store_with_round"]),
    ]
    return Pipeline(_node(*step) for step in steps)


def _node(function: Callable[..., object], inputs: list[str], outputs: list[str]) -> Node:
    # Kedro would resolve the annotations, which name classes that need torch.
    @wraps(function, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
    def run(*given: object) -> list[object]:
        made = function(*(None if each is _Absent.NONE else each for each in given))
        parts = made if isinstance(made, tuple) else [made]
        return [_Absent.NONE if each is None else each for each in parts]

    return Node(run, inputs, outputs, name=function.__name__)
