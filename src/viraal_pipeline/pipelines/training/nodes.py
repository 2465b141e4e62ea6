from typing import Any

import pandas as pd

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.experiments.trial import load_trials
from viraal_pipeline.pipelines.stage import check_follows, open_lab


def train_initial_models(
    trials: pd.DataFrame,
    initial_sets: pd.DataFrame,
    initial_labels: list[Utterance],
    **lab_inputs: Any,
) -> pd.DataFrame:
    """A row for each trial's first model. Arms that share it train it once."""
    check_follows(trials, initial_sets, "regimes")
    lab = open_lab(trials, **lab_inputs)
    lab.take_labels(initial_labels)
    return trials.merge(lab.train(load_trials(trials, initial_sets)), on="trial")


def train_final_models(
    trials: pd.DataFrame,
    initial_sets: pd.DataFrame,
    queried_ids: pd.DataFrame,
    all_labels: list[Utterance],
    stopped_trials: pd.DataFrame,
    **lab_inputs: Any,
) -> pd.DataFrame:
    """A row for each round of each trial. The earlier rounds' models come from the cache."""
    lab = open_lab(trials, **lab_inputs)
    lab.take_labels(all_labels)
    lab.failures |= dict(zip(stopped_trials["model_key"], stopped_trials["error"], strict=True))
    models = lab.train(load_trials(trials, initial_sets, queried_ids))
    is_failed_query = ~stopped_trials["model_key"].isin(models["model_key"])
    if is_failed_query.any():
        models = pd.concat(
            [models, stopped_trials.loc[is_failed_query, ["trial", "round", "error"]]]
        )
    return trials.merge(models, on="trial")
