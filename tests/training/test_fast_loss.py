from dataclasses import replace

import pytest
import torch

from tests.support import CPU, LABELS, random_features, random_network
from viraal_pipeline.models.fast_network import WORD_SPREAD
from viraal_pipeline.training.fast_loss import FastLoss, Lesson, _fisher_sample

LENGTHS, SIZE, EPSILON = [5, 1, 9, 3, 7, 6], 32, 0.02
N = len(LENGTHS)


def seeded():
    return torch.Generator().manual_seed(0)


class Case:
    def __init__(self, labels=LABELS, is_labelled=False):
        features = random_features(LENGTHS, size=SIZE)
        self.network = random_network("fast", features, labels)
        batch, known = features.batch(range(N), CPU), torch.full((N,), is_labelled)
        self.inputs, self.mask = self.network.standardised(batch), batch.mask
        intents, tags = torch.eye(3).repeat(2, 1), torch.zeros_like(batch.rows)
        numbers = torch.full((N,), EPSILON), torch.ones(N), torch.zeros(N, dtype=torch.bool)
        self.lesson = Lesson(batch, intents, known.float(), tags, known, *numbers)
        self.loss = FastLoss(self.network, 0.5, 0.2, torch.ones(3))

    def probe(self):
        return self.loss.probe(self.lesson, *self.inputs, seeded(), True)

    def losses(self, with_vat=True, **changes):
        return self.loss(replace(self.lesson, **changes), seeded(), with_vat)

    def read(self, *moves):
        return self.network.read(*map(torch.add, self.inputs, moves), self.mask)

    def kl(self, *moves):
        """By the definition, for the intent; `test_crf` enumerates the paths."""
        clean, moved = self.read(0, 0), self.read(*moves)
        p, q = (self.network.intent_log_probs(each.intent_logits) for each in (clean, moved))
        reference = self.network.crf.reference(clean.slot_scores, self.mask)
        tags = self.network.crf.divergence(reference, moved.slot_scores, self.mask)
        return self.loss.intent_weights[0] * (p.exp() * (p - q)).sum() + 0.2 * tags.sum()


@pytest.fixture(params=[False, True], ids=["one intent", "several"])
def case(request):
    return Case(replace(LABELS, multi_intent=request.param))


def test_words_and_sentence_move_by_their_own_sizes_and_padding_not_at_all(case):
    probe = case.probe()

    sizes = [probe.word_moves[row, :n].square().mean().sqrt() for row, n in enumerate(LENGTHS)]
    assert sizes == pytest.approx([WORD_SPREAD * EPSILON] * N, rel=1e-4)
    sizes = probe.sentence_moves.square().mean(1).sqrt().tolist()
    assert sizes == pytest.approx([2 / 3 * EPSILON] * N, rel=1e-4)
    assert not probe.word_moves[~case.mask].any()
    assert all(weight.grad is None for weight in case.network.parameters())


def test_vat_is_the_kl_of_a_move_that_harms_more_than_random_ones(case):
    probe, generator = case.probe(), seeded()
    noise = [EPSILON * torch.randn(each.shape, generator=generator) for each in case.inputs]
    noise[0] *= WORD_SPREAD

    ce, vat = case.losses()

    assert ce == 0
    assert vat.item() == pytest.approx(case.kl(probe.word_moves, probe.sentence_moves).item(), 1e-2)
    assert vat > 5 * case.kl(*noise)


def test_slots_alone_give_a_direction():
    case = Case()
    case.loss = replace(case.loss, intent_weights=torch.zeros(3))
    noise = WORD_SPREAD * EPSILON * torch.randn(case.inputs[0].shape, generator=seeded())

    assert case.losses()[1] > 2 * case.kl(noise, 0)


@pytest.mark.parametrize("multi_intent", [False, True])
def test_a_labelled_row_moves_along_the_gradient_of_its_own_loss(multi_intent):
    case = Case(replace(LABELS, multi_intent=multi_intent), is_labelled=True)
    batch = case.lesson.batch
    inputs = batch.vectors.requires_grad_(), batch.sentences.requires_grad_()
    ce, _ = case.losses(False, epsilons=torch.zeros(N))
    gradients = map(torch.div, torch.autograd.grad(ce, inputs), case.network.scale.chunk(2))

    probe = case.probe()

    for move, gradient in zip((probe.word_moves, probe.sentence_moves), gradients, strict=True):
        cosines = torch.cosine_similarity(move.flatten(1), gradient.flatten(1))
        assert cosines.tolist() == pytest.approx([1] * N, abs=1e-4)
    assert case.losses()[0] > ce and case.losses()[1] == 0


def test_the_tags_noise_has_the_curvature_of_the_kl_as_its_covariance():
    scores = torch.tensor([2.0, 0.5, 0.0, -3.0])
    probs = scores.softmax(0)

    samples = _fisher_sample(probs.expand(50_000, 4), seeded())

    curvature = torch.autograd.functional.hessian(lambda s: -probs @ s.log_softmax(0), scores)
    torch.testing.assert_close(samples.T.cov(), curvature, atol=0.005, rtol=0)


@pytest.mark.parametrize("sureness", [30.0, 80.0, 1e4])
def test_a_sure_model_gives_no_nan(case, sureness):
    case.network.intent_head.bias.data[0] = case.network.slot_head.bias.data[0] = sureness

    loss = sum(case.losses())
    loss.backward()

    assert loss.isfinite()
    assert all(w.grad is None or w.grad.isfinite().all() for w in case.network.parameters())


def test_dropout_reaches_only_the_rows_that_ask_for_it(case):
    has_dropout = torch.arange(N) < 2

    dropped = case.network.read(*case.inputs, case.mask, seeded(), has_dropout)

    assert (dropped.intent_logits != case.read(0, 0).intent_logits).any(1).equal(has_dropout)
