import pytest
import torch

from tests.support import CPU, random_features, random_network
from viraal_pipeline.training.fast_vat import FastVat, _fisher_sample

LENGTHS, SIZE, EPSILON = [5, 1, 9, 3, 7, 6], 32, 0.02


class Case:
    def __init__(self):
        features = random_features(LENGTHS, size=SIZE)
        self.network = random_network("fast", features)
        batch = features.batch(range(len(LENGTHS)), CPU)
        self.inputs, self.mask = self.network.embed(batch), batch.mask
        self.vat = FastVat(EPSILON, torch.ones(3))

    def worst(self):
        generator = torch.Generator().manual_seed(0)
        return self.vat.perturbation(self.network, self.inputs, self.mask, generator)

    def kl(self, shift):
        moved = self.network(self.inputs + shift, self.mask)
        return self.vat.divergence(self.network, self.worst()[0], moved).detach()


@pytest.fixture
def case():
    return Case()


def test_words_and_sentence_move_by_their_own_sizes_and_padding_not_at_all(case):
    _, worst = case.worst()

    for half, size in zip(worst.chunk(2, dim=2), (EPSILON, 2 / 3 * EPSILON), strict=True):
        sizes = [half[row, :n].square().mean().sqrt().item() for row, n in enumerate(LENGTHS)]
        assert sizes == pytest.approx([size] * len(LENGTHS), rel=1e-4)
    assert not worst[~case.mask].any() and not worst.requires_grad
    assert all(weight.grad is None for weight in case.network.parameters())


def test_it_lowers_the_best_intent_and_raises_the_kl_more_than_random_moves(case):
    clean, worst = case.worst()
    noise = torch.randn(30, *worst.shape, generator=torch.Generator().manual_seed(1)) * EPSILON
    random = torch.stack([case.kl(shift) for shift in noise])

    before, best = clean.intent_log_probs.max(1)
    after = case.network(case.inputs + worst, case.mask).intent_logits.log_softmax(1)

    assert (after[range(len(best)), best] < before).all()
    assert (case.kl(worst) > 2 * random.median(0).values).all()
    assert case.kl(0).abs().max() < 1e-6


def test_slots_alone_give_a_direction(case):
    case.vat = FastVat(EPSILON, torch.zeros(3))
    noise = torch.randn(case.inputs.shape, generator=torch.Generator().manual_seed(1)) * EPSILON

    assert case.kl(case.worst()[1]).mean() > 2 * case.kl(noise).mean()


def test_the_tags_noise_has_the_curvature_of_the_kl_as_its_covariance():
    scores = torch.tensor([2.0, 0.5, 0.0, -3.0])
    probs = scores.softmax(0)

    samples = _fisher_sample(probs.expand(50_000, 4), torch.Generator().manual_seed(0))

    curvature = torch.autograd.functional.hessian(lambda s: -probs @ s.log_softmax(0), scores)
    torch.testing.assert_close(samples.T.cov(), curvature, atol=0.005, rtol=0)


@pytest.mark.parametrize("sureness", [30.0, 80.0, 1e4])
def test_a_sure_model_gives_no_nan(case, sureness):
    case.network.intent_head.bias.data[0] = case.network.slot_head.bias.data[0] = sureness

    loss = case.vat(case.network, case.inputs, case.mask, torch.Generator().manual_seed(0))
    loss.backward()

    assert loss.isfinite()
    assert all(w.grad is None or w.grad.isfinite().all() for w in case.network.parameters())


def test_dropout_has_no_say(case):
    def loss():
        return case.vat(case.network, case.inputs, case.mask, torch.Generator().manual_seed(0))

    with_dropout = loss()
    case.network.dropout = 0.0

    torch.testing.assert_close(with_dropout, loss())
