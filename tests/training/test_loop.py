from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.support import CPU, random_examples, random_features
from viraal_pipeline.learning.recipes.fast import FastRecipe
from viraal_pipeline.learning.recipes.paper import PaperRecipe
from viraal_pipeline.models.inference import guess
from viraal_pipeline.models.labels import Example
from viraal_pipeline.runtime.decoder import tag_runs
from viraal_pipeline.training.loop import Trainer
from viraal_pipeline.training.schedule import Training
from viraal_pipeline.training.swap import SlotSwap

POOL = random_features(np.random.default_rng(0).integers(1, 9, 40), size=16)
EXAMPLES = random_examples(POOL, 12)
RECIPES = {
    "fast": FastRecipe(steps=60, hidden_size=16, learning_rate=0.03, dropout=0.1),
    "paper": PaperRecipe(
        epochs=30, hidden_size=16, learning_rate=0.03, vat_batch_size=20, vat_epsilon=0.3
    ),
}


def schedule(recipe, loss, examples=EXAMPLES, validation=()):
    return recipe.schedule(Training(loss, 0, examples, validation), POOL)


@pytest.mark.parametrize("task", ["joint", "intent", "slot"])
@pytest.mark.parametrize("loss", ["ce", "vat"])
@pytest.mark.parametrize("recipe", RECIPES)
def test_every_recipe_loss_and_task_learns_its_labels(recipe, loss, task):
    unlearnt = {"joint": {}, "intent": {"tags": None}, "slot": {"intent": None}}[task]
    examples = tuple(replace(example, **unlearnt) for example in EXAMPLES)

    network, history = Trainer(schedule(RECIPES[recipe], loss, examples), CPU).run()

    guesses = guess(network, POOL, np.arange(12))
    assert [(g.intent, g.tags and tuple(g.tags)) for g in guesses] == [
        (example.intent, example.tags) for example in examples
    ]
    assert {name for name, _, _ in history.losses} == {"ce", loss}


@pytest.mark.parametrize("recipe", [FastRecipe(steps=4), PaperRecipe(epochs=3, hidden_size=8)])
def test_a_layer_that_a_recipe_froze_stays_frozen_under_vat(recipe):
    planned = schedule(recipe, "vat")
    before = planned.network.intent_head.requires_grad_(False).weight.clone()

    network, _ = Trainer(planned, CPU).run()

    assert network.intent_head.weight.equal(before)


def test_a_recipes_own_parametrisation_keeps_the_weights_that_it_is_rebuilt_with():
    planned = schedule(PaperRecipe(epochs=1, hidden_size=8), "ce")
    torch.nn.utils.parametrizations.weight_norm(planned.network.intent_head)
    names = set(planned.network.weights())

    network, _ = Trainer(planned, CPU).run()

    assert set(network.weights()) == names


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_training_resumed_from_its_checkpoint_ends_as_an_unbroken_one(recipe, tmp_path):
    training = RECIPES[recipe], "vat", EXAMPLES, random_examples(POOL, 30)[12:]
    checkpoint, shares = tmp_path / "checkpoint", []

    def interrupt(share):
        if share > 0.74:
            raise KeyboardInterrupt

    unbroken, _ = Trainer(schedule(*training), CPU, POOL).run()
    with pytest.raises(KeyboardInterrupt):
        Trainer(schedule(*training), CPU, POOL).run(interrupt, checkpoint, 0)
    resumed, _ = Trainer(schedule(*training), CPU, POOL).run(shares.append, checkpoint)

    assert shares[0] > 0.74
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("loss", "match_steps", "n_steps", "n_labelled", "n_pool"),
    [("vat", False, 15, 3, 3), ("ce", False, 9, 3, 0), ("ce", True, 15, 5, 0)],
)
def test_the_papers_epochs_pass_over_each_row_once(loss, match_steps, n_steps, n_labelled, n_pool):
    recipe = PaperRecipe(epochs=3, ce_batch_size=4, vat_batch_size=8, match_steps=match_steps)
    epochs = schedule(recipe, loss)

    examples, rows = zip(*map(epochs.rows, range(epochs.n_steps)), strict=True)

    assert epochs.n_steps == n_steps
    assert Counter(e for batch in examples for e in batch) == dict.fromkeys(EXAMPLES, n_labelled)
    assert np.bincount(np.concatenate(rows), minlength=40).tolist() == [n_pool] * 40


def test_a_swap_takes_values_of_the_same_slot_and_intent_from_labelled_rows_only():
    pool = random_features([3, 4, 2, 1])
    flight = Example(0, "go", ("O", "B-from.city", "B-day"))
    other = Example(1, "go", ("B-to.city", "I-to.city", "O", "O"))
    weather = Example(3, "weather", ("B-city",))
    swap, rng = SlotSwap(pool, [flight, other, weather], 0.5), np.random.default_rng(0)

    variants = {
        (tuple(rows), *tag_runs(tags)) for rows, tags in (swap(flight, rng) for _ in "." * 50)
    }

    assert variants == {
        ((0, 1, 2), (1, 2, "from.city"), (2, 3, "day")),
        ((0, 3, 4, 2), (1, 3, "from.city"), (3, 4, "day")),
    }
