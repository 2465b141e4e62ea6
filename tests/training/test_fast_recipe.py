from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.support import CPU, LABELS, random_examples, random_features, random_network
from viraal_pipeline.learning.recipes.fast import FastRecipe
from viraal_pipeline.models.inference import guess
from viraal_pipeline.models.labels import Example
from viraal_pipeline.training.adamw import AdamW
from viraal_pipeline.training.deck import STEPS_A_DEAL, Dealer, Deck
from viraal_pipeline.training.loop import Trainer
from viraal_pipeline.training.schedule import Training
from viraal_pipeline.training.self_training import Opinion, guessed_intents
from viraal_pipeline.training.swap import SlotSwap

POOL = random_features(np.random.default_rng(0).integers(1, 6, 40), size=16)
EXAMPLES = random_examples(POOL, 12)


def trained(pool=POOL, examples=EXAMPLES, loss="vat", **settings):
    recipe = FastRecipe(**{"steps": 12, "hidden_size": 4} | settings)
    return Trainer(recipe.schedule(Training(loss, 0, examples), pool), CPU).run()


def test_what_only_the_guide_makes_plain_reaches_a_network_that_answers_without_it():
    rng, intents = np.random.default_rng(0), np.arange(600) % 3
    texts = random_features([1] * 600, size=48)
    texts.sentences[np.arange(600), intents] += 3  # too faint to be found from three labels
    guide = np.eye(8)[intents] + rng.normal(0, 0.05, (600, 8))
    pool = replace(texts, guide=guide.astype(np.float32)).first(400)
    examples = tuple(Example(i, "abc"[i], None) for i in range(3))

    def accuracy(**settings):
        network, _ = trained(pool, examples, steps=48, learning_rate=0.03, **settings)
        guesses = guess(network, texts, np.arange(400, 600))
        return np.mean([g.intent == "abc"[i] for g, i in zip(guesses, intents[400:], strict=True)])

    assert accuracy() > max(0.9, accuracy(self_training=False) + 0.1)


def guessed_of(probs, familiarity):
    network = random_network("fast", POOL, replace(LABELS, intents=("a", "b", "out_of_scope")))
    return guessed_intents(network, POOL, Opinion(probs, np.array(familiarity), weight=1))


def test_a_strange_text_is_taught_no_intent_and_a_familiar_one_never_out_of_scope():
    intents = [1, 2, 2, *[0] * 7]

    guessed = guessed_of(np.eye(3)[intents], [0.1, 0.9, 0.1, *[0.9] * 7])

    assert guessed["probs"].argmax(1).tolist() == intents
    assert guessed["taught"].tolist() == [False, False, *[True] * 8]


def test_where_half_of_the_pool_fits_no_intent_the_network_is_taught_to_doubt_that_half():
    guessed = guessed_of(np.tile([0.7, 0.2, 0.1], (10, 1)), [0.9, 0.1] * 5)

    sureness = guessed["probs"].max(1)
    assert guessed["taught"].all() and (sureness[::2] > 0.9).all() and (sureness[1::2] < 0.6).all()


def test_balancing_lifts_a_rare_intent():
    examples = tuple(Example(i, "rare" if i < 2 else "common", None) for i in range(20))
    networks = [trained(POOL, examples, "ce", balancing=each)[0] for each in (True, False)]

    common, rare = (networks[0].intent_head.bias - networks[1].intent_head.bias).tolist()

    assert rare - common == pytest.approx(0.6 * np.log(18 / 2))


@pytest.mark.parametrize(
    "part",
    ["vat_epsilon", "self_training", "swap_probability", "adversarial_epsilon", "tag_parts"],
)
def test_each_part_can_be_taken_out(part):
    whole, (without, history) = trained()[0], trained(**{part: 0})

    assert not whole.slot_head.weight.equal(without.slot_head.weight)
    assert any(name == "vat" for name, _, _ in history.losses) == (part != "vat_epsilon")


def test_the_shortcut_tags_words_that_a_tiny_bilstm_cannot_tell_apart():
    kinds = np.random.default_rng(0).integers(12, size=(200, 4))
    pool = random_features([4] * 200, size=16)
    pool.table[np.arange(800), kinds.ravel()] += 8
    tags = [[f"B-{kind}" for kind in row] for row in kinds]
    examples = tuple(Example(i, None, tuple(tags[i])) for i in range(100))

    def accuracy(**settings):
        network, _ = trained(pool, examples, "ce", steps=48, hidden_size=1, **settings)
        guesses = guess(network, pool, np.arange(100, 200))
        return np.mean(np.array([each.tags for each in guesses]) == tags[100:])

    assert accuracy() > 0.95 > 0.6 > accuracy(shortcut_size=0)


@pytest.mark.parametrize("multi_intent", [False, True])
@pytest.mark.parametrize("size", [12, 13, 40])
def test_it_learns_with_no_pool_or_next_to_none_and_with_labels_that_lack_a_half(
    size, multi_intent
):
    halves = replace(EXAMPLES[0], tags=None), replace(EXAMPLES[1], intent=None)
    examples = *halves, *EXAMPLES[2:]

    network, history = trained(POOL.first(size), examples, multi_intent=multi_intent)

    assert all(np.isfinite(value) for _, _, value in history.losses)
    assert network.labels.intents == ("a", "b", "c") and len(guess(network, POOL)) == len(POOL)


def test_a_deal_gives_every_row_its_turn_in_batches_of_similar_length():
    intents = LABELS.targets([example.intent for example in EXAMPLES])
    deck = Deck(EXAMPLES, intents, np.ones(12), n_a_step=5, epsilon=0.1)
    dealer = Dealer(POOL, LABELS, [deck], SlotSwap(POOL, EXAMPLES, 0), seed=[0])

    first, second = dealer.deal(0, CPU), dealer.deal(1, CPU)

    met = Counter(row for lesson in first + second for row in lesson.batch.rows[:, 0].tolist())
    assert met == dict.fromkeys(POOL.starts[:12].tolist(), 2 * STEPS_A_DEAL * 5 // 12)
    lengths = sum(sorted(lesson.batch.mask.sum(1).tolist() for lesson in first), [])  # noqa: RUF017
    assert lengths == sorted(lengths)


def test_adamw_is_torchs_to_the_digit():
    ours, theirs = ([torch.ones(5, requires_grad=True) for _ in "ab"] for _ in "ab")
    optimiser, reference = (
        AdamW(ours, 0.2, 0.97),
        torch.optim.AdamW(theirs, 0.1, (0.9, 0.97), weight_decay=0.2, fused=True),
    )

    for step in range(4):
        for weights in (ours, theirs):
            sum((w * torch.arange(5)).sin().sum() for w in weights[: 1 + step % 2]).backward()
        optimiser.step(0.1)
        reference.step()
        reference.zero_grad()

    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)
