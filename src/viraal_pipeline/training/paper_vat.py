"""Virtual adversarial training (Miyato, Dai and Goodfellow, 2017), for both tasks at once."""

import torch
from torch import Generator, Tensor

from viraal_pipeline.models.network import Network, masked_mean
from viraal_pipeline.training.perturbations import frozen, with_norm

LogProbs = tuple[Tensor, Tensor]  # intents (B, I), and slot tags (B, T, S)

_XI = 1e-5  # the norm of the random probe that finds the direction


def log_probs(network: Network, inputs: Tensor, mask: Tensor) -> LogProbs:
    output = network(inputs, mask)
    slots = output.slot_scores * 0 if network.labels.n_tags == 1 else network.slot_log_probs(output)
    return network.intent_log_probs(output.intent_logits), slots


def divergence(clean: LogProbs, moved: LogProbs, mask: Tensor) -> Tensor:
    """(B,) KL(clean ‖ moved) of the intent, plus its mean over the words' tags."""
    intent, slots = ((p.exp() * (p - q)).sum(-1) for p, q in zip(clean, moved, strict=True))
    return intent + masked_mean(slots, mask)


def perturbation(
    network: Network,
    inputs: Tensor,
    mask: Tensor,
    clean: LogProbs,
    epsilon: float,
    generator: Generator,
) -> Tensor:
    """(B, T, D) of norm ε, or 0 where the gradient is: one power iteration."""
    ones = inputs.new_ones(len(mask))
    noise = torch.randn(inputs.shape, generator=generator).to(inputs)
    probe = with_norm(noise, mask, _XI * ones).requires_grad_()
    with frozen(network):
        moved = log_probs(network, inputs.detach() + probe, mask)
    (gradient,) = torch.autograd.grad(divergence(clean, moved, mask).sum(), probe)
    return with_norm(gradient, mask, epsilon * ones)


def vat_loss(
    network: Network, inputs: Tensor, mask: Tensor, epsilon: float, generator: Generator
) -> Tensor:
    with torch.no_grad():
        clean = log_probs(network, inputs, mask)
    worst = perturbation(network, inputs, mask, clean, epsilon, generator)
    return divergence(clean, log_probs(network, inputs + worst, mask), mask).mean()
