from typing import Unpack

import pandas as pd

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.experiments.annotator import Annotator
from viraal_pipeline.experiments.trial import load_trials, queried_table
from viraal_pipeline.pipelines.stage import EncodedPool, LabInputs, check_follows, open_lab


def query_rounds(
    trials: pd.DataFrame,
    encoded_pool: EncodedPool,
    initial_sets: pd.DataFrame,
    initial_models: pd.DataFrame,
    gold_labels: list[Utterance],
    **given: Unpack[LabInputs],
) -> tuple[pd.DataFrame, list[Utterance], pd.DataFrame]:
    """Query, have the simulated annotator label, and retrain, for every round."""
    check_follows(trials, initial_sets, "regimes")
    check_follows(trials, initial_models, "training")
    lab, annotator = open_lab(initial_models, encoded_pool, **given), Annotator(gold_labels)
    lab.take_labels(annotator.label(initial_sets["id"]))
    running = load_trials(trials, initial_sets)
    models = trials.merge(lab.query(running, annotator), on="trial")
    queried = queried_table(running)
    return queried, annotator.label([*initial_sets["id"], *queried["id"]]), models


def ask_nothing(
    initial_models: pd.DataFrame, initial_labels: list[Utterance]
) -> tuple[pd.DataFrame, list[Utterance], pd.DataFrame]:
    """In place of querying: the first labels are all, and the first models are the last."""
    return queried_table([]), initial_labels, initial_models
