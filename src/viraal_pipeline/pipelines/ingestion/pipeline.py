from kedro.pipeline import Node, Pipeline

from viraal_pipeline.pipelines.ingestion.nodes import split_corpus
from viraal_pipeline.pipelines.stage import stage


def create_pipeline() -> Pipeline:
    rows = ["pool", "gold_labels", "validation", "test"]
    outputs = [*rows, "corpus_summary", "corpus_hash", "corpus_values"]
    split = Node(split_corpus, ["raw_corpus", "params:corpus"], outputs, name="split_corpus")
    return stage("ingestion", [split])
