from typing import Unpack

import pandas as pd

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.hashing import digest
from viraal_pipeline.corpus.splits import CorpusSummary
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.experiments.annotator import Annotator, count_names
from viraal_pipeline.experiments.design import Experiment, trial_table
from viraal_pipeline.experiments.initial import initial_sets
from viraal_pipeline.experiments.trial import load_trials
from viraal_pipeline.pipelines.stage import EncodedPool, Group, LabInputs, open_lab


def plan_trials(summary: CorpusSummary, experiment: Group, querying: bool = True) -> pd.DataFrame:
    """One row for each arm, size and seed."""
    design = Experiment.parse(experiment, "experiment")
    for task in design.tasks:
        if not summary["labelled_in_pool"][task]:
            raise InputError(f"experiment.tasks: {summary['corpus']} has no {task} labels")
    trials = trial_table(design, summary["labelled_in_pool"], querying)
    n_intents = count_names(summary["labels"]["pool"]["intents"])
    trials = trials.assign(
        n_intents=n_intents, corpus=summary["corpus"], corpus_hash=summary["hash"]
    )
    return trials.assign(plan=digest(trials.to_csv()))


def plan_regimes(summary: CorpusSummary, experiment: Group) -> pd.DataFrame:
    """One row for each task, loss, size and seed, with no querying."""
    return plan_trials(summary, experiment, querying=False)


def encode_pool(trials: pd.DataFrame, **given: Unpack[LabInputs]) -> EncodedPool:
    """Turn the pool's text into the features that every trial reads."""
    inputs = open_lab(trials, None, **given).inputs
    inputs.pool_features()
    return {"features": inputs.reader.name, "key": inputs.pool_key}


def label_initial_sets(
    trials: pd.DataFrame,
    encoded_pool: EncodedPool,
    gold_labels: list[Utterance],
    **given: Unpack[LabInputs],
) -> tuple[pd.DataFrame, list[Utterance]]:
    """Draw the set that the arms of a seed share, and have the simulated annotator label it."""
    lab, annotator = open_lab(trials, encoded_pool, **given), Annotator(gold_labels)
    sets = initial_sets(trials, given["pool"], lab.cold_start, annotator)
    lab.announce(load_trials(trials, sets), annotator)
    return sets.assign(plan=trials["plan"].iloc[0]), annotator.label(sets["id"])
