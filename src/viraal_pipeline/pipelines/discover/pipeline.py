from collections.abc import Callable

from kedro.pipeline import Node, Pipeline

from viraal_pipeline.pipelines.discover.nodes import encode_meanings, group_texts, read_texts


def create_pipeline() -> Pipeline:
    texts, meanings, labelling = "discover_texts", "discover_meanings", "params:labelling"
    steps: list[tuple[Callable[..., object], list[str], str]] = [
        (read_texts, ["pool_files", "label_store", labelling], texts),
        (encode_meanings, [texts, "workbench", "params:model", "params:compute"], meanings),
        (group_texts, [texts, meanings, "params:discover", labelling], "groups"),
    ]
    return Pipeline(Node(*step, name=step[0].__name__) for step in steps)
