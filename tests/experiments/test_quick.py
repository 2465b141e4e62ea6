"""Trials that ask as the labelling page does."""

from dataclasses import replace

import numpy as np
import pytest

from tests.experiments.in_process import InProcess
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.experiments import runner
from viraal_pipeline.experiments.annotator import Annotator
from viraal_pipeline.experiments.design import Experiment, trial_table
from viraal_pipeline.experiments.initial import initial_sets
from viraal_pipeline.experiments.lab import Lab
from viraal_pipeline.experiments.trial import load_trials
from viraal_pipeline.learning.compute import Compute, Workbench
from viraal_pipeline.learning.learner import Learner
from viraal_pipeline.learning.recipes import ModelSettings

ARM = {"losses": "ce", "strategies": "default", "n_seeds": 1, "initial_strategy": "cover"}
SHORT = {"fast": {"steps": 2}, "paper": {"epochs": 1}}
SIZES = dict.fromkeys(["joint", "intent", "slot"], 80)


@pytest.fixture(scope="module")
def run(tiny_encoder, tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")

    def run(gold, recipe="fast", multi_intent=False, **experiment):
        names = {"encoder": str(tiny_encoder), "guide": str(tiny_encoder)}
        settings = ModelSettings(**names, multi_intent=multi_intent, **SHORT)
        pool, annotator = [row.without_labels() for row in gold], Annotator(gold)
        lab = Lab(pool, recipe, settings, Compute(device="cpu"), Workbench(cache, cache))
        table = trial_table(Experiment(**ARM, initial=3, **experiment), SIZES, True)
        sets = initial_sets(table, pool, lab.cold_start, annotator)
        lab.take_labels(annotator.label(sets["id"]))
        (trial,) = load_trials(table, sets)
        models = lab.query([trial], annotator)
        assert models["error"].isna().all(), models["error"].tolist()
        return trial, models

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "LocalWorkers", InProcess)
        yield run


def test_it_learns_from_each_few_answers_and_trains_at_the_budgets(run, demo, monkeypatch):
    asked, query = [], Learner.query

    def watched(learner, k, *arguments, **options):
        asked.append((len(learner.labels), k, options.get("quick", False)))
        return query(learner, k, *arguments, **options)

    monkeypatch.setattr(Learner, "query", watched)

    trial, models = run(demo[:80], budgets=[0.3, 15], quick_size=5)

    quick = [(3, 5), (8, 5), (13, 2), (15, 5), (20, 4)]
    assert asked == [(0, 3, False), *((*each, True) for each in quick)]
    assert list(models["n_labelled"]) == [3, 15, 24] and len(set(trial.labelled(2))) == 24
    intents = {row.id: row.intent for row in demo}
    met = [len({intents[id_] for id_ in trial.labelled(round_)}) for round_ in range(3)]
    assert list(models["n_intents_met"]) == met


def test_labels_and_names_that_were_never_asked_for_change_nothing(run, demo):
    trial, models = run(demo[:80], budgets=9, quick_size=2)
    asked = set(trial.labelled(1))
    # Names that would find their own texts at once, if the learner were told of them.
    hidden = [r if r.id in asked else replace(r, intent=r.text, slots=()) for r in demo[:80]]

    again, same = run(hidden, budgets=9, quick_size=2)

    assert again.batches == trial.batches and list(same["model_key"]) == list(models["model_key"])


def test_sets_of_intents_are_counted_by_name_and_out_of_scope_apart(run, demo):
    intents = np.resize(["a#b", "b", "out_of_scope", "c#a"], 80).tolist()
    gold = [replace(row, intent=intent) for row, intent in zip(demo, intents, strict=False)]

    _, models = run(gold, multi_intent=True, budgets="all", quick_size=40)

    assert list(models.iloc[-1][["n_intents_met", "n_out_of_scope"]]) == [3, 20]


def test_the_papers_recipe_can_be_queried_so_too(run, demo):
    _, models = run(demo[:80], "paper", budgets=9, quick_size=3)

    assert list(models["n_labelled"]) == [3, 9]


@pytest.mark.parametrize(("budgets", "cause"), [(10, "none is above"), (81, "pool's 80")])
def test_a_budget_that_cannot_be_reached_is_refused(budgets, cause):
    with pytest.raises(InputError, match=f"experiment.budgets: .*{cause}"):
        trial_table(Experiment(initial=10, budgets=budgets), SIZES, True)
