"""The contract of a recipe. Each registered one is under it, with its default settings."""

import math
import pickle
import shutil
from copy import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.learning.tiny_recipe import EMBEDDINGS
from viraal_pipeline import Learner, load_model
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.learning.recipes import RECIPES, ModelSettings, recipe_class
from viraal_pipeline.models.labels import Example
from viraal_pipeline.training.loop import Trainer

TINY = {"tiny": "tests.learning.tiny_recipe:TinyRecipe"}
PRIVATE = "zquxvobbly"
N_STEPS = 6

every_recipe = pytest.mark.parametrize("name", [*RECIPES, *TINY])


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(RECIPES, "tiny", TINY["tiny"])


@pytest.fixture
def taught(tiny_encoder, tmp_path_factory, demo, monkeypatch):
    """Makes learners that take only a few of their steps, spread over the whole schedule."""
    pool, run = [*demo[:23], Utterance("last", f"call {PRIVATE}")], Trainer.run

    def briefly(trainer, *arguments):
        whole, update = trainer.schedule, trainer._update

        def spread(step):
            trainer.schedule = whole
            losses = update(step * whole.n_steps // N_STEPS)
            trainer.schedule = short
            return losses

        trainer.schedule = short = copy(whole)
        trainer._update, short.n_steps = spread, N_STEPS
        return run(trainer, *arguments)

    def make(name, task="joint", encoder=tiny_encoder):
        cache = tmp_path_factory.getbasetemp() / "recipes"
        learner = Learner.of(pool, name, encoder, "cpu", cache)
        learner.teach(Example.of(i, row, task) for i, row in enumerate(pool[:12]))
        return learner

    monkeypatch.setattr(Trainer, "run", briefly)
    return make


def weights(learner):
    return torch.cat([each.flatten() for each in learner.network.state_dict().values()])


@every_recipe
def test_it_goes_by_its_name_and_can_be_sent_to_a_worker(name):
    recipe = ModelSettings().recipe(name)

    assert type(recipe) is recipe_class(name) and recipe.name == name
    assert pickle.loads(pickle.dumps(recipe)).identity() == recipe.identity()
    assert 0 < recipe.cost("ce", 10, 100) <= recipe.cost("vat", 10, 100)


@pytest.mark.parametrize("task", ["joint", "intent", "slot"])
@pytest.mark.parametrize("loss", ["ce", "vat"])
@every_recipe
def test_it_trains_guesses_and_queries_for_every_task_and_loss(name, loss, task, taught):
    learner = taught(name, task)

    history = learner.train(loss)

    assert history.losses[0][0] == "ce" and all(math.isfinite(x) for *_, x in history.losses)
    assert any(kind == "vat" for kind, _, _ in history.losses) == (loss == "vat")
    for row, best in zip(learner.pool, learner.guess(), strict=True):
        assert (best.intent is None) == (task == "slot") and 0 < best.confidence <= 1
        assert best.tags is None if task == "intent" else len(best.tags) == len(row.words)
    assert sorted(learner.query(99)) == list(range(12, 24))


@every_recipe
def test_its_seed_alone_decides_it_even_after_a_kill(name, taught, tmp_path):
    def interrupt(share):
        if share > 0.2:
            raise KeyboardInterrupt

    unbroken, resumed, other = (taught(name) for _ in range(3))
    unbroken.train(seed=1)
    other.train(seed=2)
    torch.rand(1)
    with pytest.raises(KeyboardInterrupt):
        resumed.train(seed=1, report=interrupt, checkpoint=tmp_path / "at", checkpoint_seconds=0)
    resumed.train(seed=1, checkpoint=tmp_path / "at")

    assert weights(resumed).equal(weights(unbroken))
    assert not weights(other).equal(weights(unbroken))


@every_recipe
def test_an_answer_does_not_depend_on_the_texts_beside_it(name, taught):
    learner = taught(name)
    learner.train("ce")

    for position, among_all in enumerate(learner.guess()):
        (alone,) = learner.guess([position])
        near = {key: pytest.approx(getattr(alone, key), 1e-3) for key in ("confidence", "in_scope")}
        assert replace(alone, **near) == among_all


@every_recipe
def test_its_saved_model_stands_alone_and_says_whether_it_holds_words(
    name, taught, tiny_encoder, demo, tmp_path
):
    learner = taught(name, encoder=shutil.copytree(tiny_encoder, tmp_path / "encoder"))
    learner.train()
    expected = learner.guess(learner.reader.encode(demo[30:50]))
    learner.model().save(tmp_path / "model")
    shutil.rmtree(tmp_path / "encoder")

    model = load_model(tmp_path / "model", "cpu")

    assert model.guess(demo[30:50]) == expected and model.recipe is type(learner.recipe)
    files = [path for path in (tmp_path / "model").rglob("*") if path.is_file()]
    assert any(PRIVATE.encode() in path.read_bytes() for path in files) == model.recipe.holds_words


def test_a_recipe_can_train_its_encoder_from_token_ids(taught):
    learner = taught("tiny")
    start = learner.features.pretrained[EMBEDDINGS].copy()

    learner.train("ce")

    has_moved = (learner.network.pieces.weight.detach().numpy() != start).any(1)
    seen = learner.features.table[: learner.features.starts[12]]
    assert set(np.flatnonzero(has_moved)) == set(seen.flat) - {0}
    assert (learner.features.pretrained[EMBEDDINGS] == start).all()


def test_a_model_of_a_recipe_that_is_not_installed_is_not_taken_for_another(taught, tmp_path):
    learner = taught("tiny")
    learner.train("ce")
    learner.model().save(tmp_path / "model")
    del RECIPES["tiny"]

    with pytest.raises(InputError, match="later release"):
        load_model(tmp_path / "model")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"tiny": {"steps": 0}}, "^model.tiny.steps: .*greater than 0"),
        ({"fast": {"step": 1}}, "^model.fast: unknown parameter 'step'; did you mean 'steps'"),
        ({"tinny": {}}, "^model: unknown parameter 'tinny'; did you mean 'tiny'"),
    ],
)
def test_a_recipes_settings_are_checked_under_its_name(values, message):
    with pytest.raises(InputError, match=message):
        ModelSettings.parse(values, "model")


def test_a_third_recipe_runs_through_an_experiment(workspace, demo):
    write_corpus(demo[:150], workspace.root / "own.jsonl")
    grid = {"losses": "vat", "strategies": "default", "initial": 30, "rounds": 1, "n_seeds": 1}

    workspace.run(
        "active_learning",
        corpus={"train": str(workspace.root / "own.jsonl")},
        experiment={"recipe": "tiny", "initial_strategy": "cover", **grid},
        model={"tiny": {"steps": 40}},
        compute={"workers": 1},
    )

    results = workspace.table("08_reporting/results.csv")
    assert list(results["n_labelled"]) == [30, 60] and set(results["recipe"]) == {"tiny"}
    assert results["intent_accuracy"].iloc[-1] > 0.6
    model, new = load_model(workspace.root / "data/06_models/experiment_model"), demo[200:250]
    assert sum(a.intent == row.intent for a, row in zip(model.guess(new), new, strict=True)) > 30
    (trial,) = (run for run in workspace.runs() if run.data.params.get("recipe") == "tiny")
    assert trial.data.params["model.steps"] == "40"
