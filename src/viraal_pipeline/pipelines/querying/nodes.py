from typing import Any

import pandas as pd

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.experiments.annotator import Annotator
from viraal_pipeline.experiments.trial import load_trials, queried_table
from viraal_pipeline.pipelines.stage import check_follows, open_lab


def query_rounds(
    trials: pd.DataFrame,
    initial_sets: pd.DataFrame,
    initial_models: pd.DataFrame,
    gold_labels: list[Utterance],
    **lab_inputs: Any,
) -> tuple[pd.DataFrame, list[Utterance], pd.DataFrame]:
    """Query, have the simulated annotator label, and retrain, for every round."""
    check_follows(trials, initial_sets, "regimes")
    check_follows(trials, initial_models, "training")
    lab, annotator = open_lab(initial_models, **lab_inputs), Annotator(gold_labels)
    failed = initial_models.dropna(subset="error")
    lab.failures |= dict(zip(failed["model_key"], failed["error"], strict=True))
    lab.take_labels(annotator.label(initial_sets["id"]))
    running = load_trials(trials, initial_sets)
    stopped = lab.query(running, annotator)
    queried = queried_table(running)
    return queried, annotator.label([*initial_sets["id"], *queried["id"]]), stopped
