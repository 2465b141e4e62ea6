from typing import Unpack

import pandas as pd

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.experiments.trial import load_trials
from viraal_pipeline.pipelines.stage import EncodedPool, LabInputs, check_follows, open_lab


def train_initial_models(
    trials: pd.DataFrame,
    encoded_pool: EncodedPool,
    initial_sets: pd.DataFrame,
    initial_labels: list[Utterance],
    **given: Unpack[LabInputs],
) -> pd.DataFrame:
    """A row for each trial's first model. Arms that share it train it once."""
    check_follows(trials, initial_sets, "regimes")
    lab = open_lab(trials, encoded_pool, **given)
    lab.take_labels(initial_labels)
    return trials.merge(lab.train(load_trials(trials, initial_sets)), on="trial")
