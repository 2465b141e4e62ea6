from typing import Any

import pandas as pd

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.hashing import digest
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.experiments.annotator import Annotator
from viraal_pipeline.experiments.design import Experiment, trial_table
from viraal_pipeline.experiments.trial import load_trials
from viraal_pipeline.pipelines.stage import open_lab


def plan_trials(
    summary: dict[str, Any], experiment: dict[str, Any], querying: bool = True
) -> pd.DataFrame:
    """One row for each arm, size and seed."""
    design = Experiment.parse(experiment, "experiment")
    for task in design.tasks:
        if not summary["labelled_in_pool"][task]:
            raise InputError(f"experiment.tasks: {summary['corpus']} has no {task} labels")
    trials = trial_table(design, summary["labelled_in_pool"], querying)
    trials = trials.assign(corpus=summary["corpus"], corpus_hash=summary["hash"])
    return trials.assign(plan=digest(trials.to_csv()))


def plan_regimes(summary: dict[str, Any], experiment: dict[str, Any]) -> pd.DataFrame:
    """One row for each task, loss, size and seed, with no querying."""
    return plan_trials(summary, experiment, querying=False)


def label_initial_sets(
    trials: pd.DataFrame, gold_labels: list[Utterance], pool: list[Utterance], **lab_inputs: Any
) -> tuple[pd.DataFrame, list[Utterance]]:
    """Draw the set that the arms of a seed share, and have the simulated annotator label it."""
    from viraal_pipeline.experiments.initial import initial_sets

    lab, annotator = open_lab(trials, pool, **lab_inputs), Annotator(gold_labels)
    sets = initial_sets(trials, pool, lab.inputs.pool_features().sentences, annotator)
    lab.announce(load_trials(trials, sets), annotator)
    return sets.assign(plan=trials["plan"].iloc[0]), annotator.label(sets["id"])
