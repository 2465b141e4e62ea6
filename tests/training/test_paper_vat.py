import pytest
import torch
from torch.distributions import Categorical, kl_divergence

from tests.support import CPU, random_features, random_network
from viraal_pipeline.training.paper_vat import divergence, log_probs, perturbation, vat_loss

LENGTHS = [5, 1, 9, 3, 7, 6]
EPSILON = 0.3


class Case:
    def __init__(self):
        features = random_features(LENGTHS, size=32)
        self.network = random_network("paper", features)
        batch = features.batch(range(len(LENGTHS)), CPU)
        self.inputs, self.mask = self.network.embed(batch).detach(), batch.mask

    @torch.no_grad()
    def output(self, shift=0):
        return log_probs(self.network, self.inputs + shift, self.mask)

    def worst(self, seed=0):
        generator = torch.Generator().manual_seed(seed)
        return perturbation(self.network, self.inputs, self.mask, self.output(), EPSILON, generator)

    def kl(self, shift):
        return divergence(self.output(), self.output(shift), self.mask)

    def loss(self):
        generator = torch.Generator().manual_seed(0)
        return vat_loss(self.network, self.inputs, self.mask, EPSILON, generator)


@pytest.fixture
def case():
    return Case()


def test_the_divergence_is_the_intents_kl_plus_the_mean_of_the_words(case):
    clean, moved = case.output(), case.output(0.3)
    intent, words = (
        kl_divergence(Categorical(logits=p), Categorical(logits=q))
        for p, q in zip(clean, moved, strict=True)
    )
    expected = [intent[row] + words[row, :n].mean() for row, n in enumerate(LENGTHS)]

    torch.testing.assert_close(divergence(clean, moved, case.mask), torch.stack(expected))


def test_the_perturbation_has_norm_epsilon_and_is_zero_on_padding(case):
    worst = case.worst()

    torch.testing.assert_close(worst.flatten(1).norm(dim=1), torch.full([6], EPSILON))
    assert not worst[~case.mask].any() and not worst.requires_grad
    assert all(weight.grad is None for weight in case.network.parameters())


def test_it_raises_the_kl_more_than_random_ones_of_that_norm(case):
    """In float32, from a probe of 1e-5."""
    noise = torch.randn(50, *case.inputs.shape, generator=torch.Generator().manual_seed(1))
    noise *= case.mask[..., None]
    noise *= (EPSILON / noise.flatten(2).norm(dim=2))[..., None, None]
    random = torch.stack([case.kl(shift) for shift in noise])

    worst = case.kl(case.worst())

    assert (worst > 2 * random.median(0).values).all()
    assert worst.mean() > 2 * random.mean(1).max()


def test_one_perturbation_serves_both_losses(case):
    joint = case.worst()
    case.network.intent_head.weight.data.zero_()
    slots_only = case.worst()

    assert (joint - slots_only).norm() > 0.2 * joint.norm()


@pytest.mark.parametrize("sureness", [30.0, 80.0, 1e4])
def test_a_sure_model_gives_no_nan(case, sureness):
    case.network.intent_head.bias.data[0] = case.network.slot_head.bias.data[0] = sureness

    norms, loss = case.worst().flatten(1).norm(dim=1), case.loss()
    loss.backward()

    assert ((norms == 0) | torch.isclose(norms, torch.tensor(EPSILON))).all()
    assert loss.isfinite()
    assert all(w.grad is None or w.grad.isfinite().all() for w in case.network.parameters())
