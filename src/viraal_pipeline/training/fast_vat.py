"""The fast recipe's VAT. The clean pass itself gives the direction, so it needs no probe."""

from dataclasses import dataclass

import torch
from torch import Generator, Tensor
from torch.nn.functional import one_hot

from viraal_pipeline.models.fast_network import FastNetwork
from viraal_pipeline.models.network import Output
from viraal_pipeline.training.perturbations import fast_move, frozen


@dataclass(frozen=True)
class Answer:
    """The network's view of the clean inputs, which is a constant from here on."""

    intent_log_probs: Tensor  # (B, I)
    slot_scores: Tensor  # (B, T, S)
    marginals: Tensor  # (B, T, S)


@dataclass(frozen=True)
class FastVat:
    epsilon: float  # the root mean square of the words' move
    intent_weights: Tensor  # (I,) how much a row's intent counts, by what is predicted

    def __call__(
        self, network: FastNetwork, inputs: Tensor, mask: Tensor, generator: Generator
    ) -> Tensor:
        clean, worst = self.perturbation(network, inputs, mask, generator)
        return self.divergence(network, clean, network(inputs + worst, mask)).mean()

    def perturbation(
        self, network: FastNetwork, inputs: Tensor, mask: Tensor, generator: Generator
    ) -> tuple[Answer, Tensor]:
        """(B, T, D) a move against the best intent, and along which the tags are unsteady."""
        inputs, n_words = inputs.detach().requires_grad_(), mask.sum(1)
        with frozen(network):
            output = network(inputs, mask)
        clean = _answer(network, output)
        probs = network.intent_probs(output.intent_logits.detach())
        is_multi = network.labels.multi_intent
        best = probs.round() if is_multi else one_hot(probs.argmax(1), probs.shape[1])
        pulls = (
            (probs - best) * self._row_weights(network, probs)[:, None],
            _fisher_sample(clean.marginals, generator) / n_words[:, None, None],
        )
        (gradient,) = torch.autograd.grad((output.intent_logits, output.slot_scores), inputs, pulls)
        return clean, fast_move(gradient, mask, self.epsilon)

    def divergence(self, network: FastNetwork, clean: Answer, moved: Output) -> Tensor:
        """(B,) KL(clean ‖ moved) of the intent, plus that of the tag sequence for each word."""
        probs = clean.intent_log_probs.exp()
        gaps = clean.intent_log_probs - network.intent_log_probs(moved.intent_logits)
        intent = (probs * gaps).sum(1) * self._row_weights(network, probs)
        if network.labels.n_tags == 1:
            return intent
        tags = network.crf.divergence(
            clean.slot_scores, clean.marginals, moved.slot_scores, moved.mask
        )
        return intent + tags / moved.mask.sum(1)

    def _row_weights(self, network: FastNetwork, probs: Tensor) -> Tensor:
        if network.labels.multi_intent:
            return probs.new_ones(len(probs))
        return probs @ self.intent_weights


@torch.no_grad()
def _answer(network: FastNetwork, output: Output) -> Answer:
    scores = output.slot_scores.detach()
    marginals = network.crf.marginals(scores, output.mask) * output.mask[..., None]
    return Answer(network.intent_log_probs(output.intent_logits), scores, marginals)


def _fisher_sample(probs: Tensor, generator: Generator) -> Tensor:
    """Noise with the covariance diag(p) − ppᵀ, which is the curvature of a KL in the scores."""
    noise = probs.sqrt() * torch.randn(probs.shape, generator=generator).to(probs)
    return noise - probs * noise.sum(-1, keepdim=True)
