"""Virtual adversarial training (Miyato, Dai and Goodfellow, 2017), for both tasks at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Generator, Tensor

from viraal_pipeline.models.network import Network, masked_mean

LogProbs = tuple[Tensor, Tensor]  # intents (B, I), and slot tags (B, T, S)


@dataclass(frozen=True)
class Smoothing:
    epsilon: Tensor  # (B,) the norm of the perturbation
    xi: Tensor  # (B,) the norm of the random probe that finds it
    intent_weights: Tensor | None = None  # (I,) how much a row counts, by its predicted intent


def log_probs(network: Network, inputs: Tensor, mask: Tensor) -> LogProbs:
    """Without dropout, so that two passes differ by their inputs alone."""
    output = network(inputs, mask)
    slots = output.slot_scores * 0 if network.labels.n_tags == 1 else network.slot_log_probs(output)
    return output.intent_logits.log_softmax(1), slots


def divergence(
    clean: LogProbs, moved: LogProbs, mask: Tensor, intent_weights: Tensor | None = None
) -> Tensor:
    """(B,) KL(clean ‖ moved) of the intent, plus its mean over the words' tags."""
    intent, slots = ((p.exp() * (p - q)).sum(-1) for p, q in zip(clean, moved, strict=True))
    if intent_weights is not None:
        intent = intent * (clean[0].exp() @ intent_weights)
    return intent + masked_mean(slots, mask)


def perturbation(
    network: Network,
    inputs: Tensor,
    mask: Tensor,
    clean: LogProbs,
    smoothing: Smoothing,
    generator: Generator,
) -> Tensor:
    """(B, T, D) of norm ε, or 0 where the gradient is: one power iteration."""
    noise = torch.randn(inputs.shape, generator=generator).to(inputs)
    probe = _with_norm(noise, mask, smoothing.xi).requires_grad_()
    with _frozen(network):
        moved = log_probs(network, inputs.detach() + probe, mask)
    (gradient,) = torch.autograd.grad(
        divergence(clean, moved, mask, smoothing.intent_weights).sum(), probe
    )
    return _with_norm(gradient, mask, smoothing.epsilon)


def vat_loss(
    network: Network, inputs: Tensor, mask: Tensor, smoothing: Smoothing, generator: Generator
) -> Tensor:
    with torch.no_grad():
        clean = log_probs(network, inputs, mask)
    worst = perturbation(network, inputs, mask, clean, smoothing, generator)
    moved = log_probs(network, inputs + worst, mask)
    return divergence(clean, moved, mask, smoothing.intent_weights).mean()


def _with_norm(direction: Tensor, mask: Tensor, norm: Tensor) -> Tensor:
    direction = direction * mask[..., None]
    # A sure model's gradient is so small that its square would round to 0, so rescale first.
    largest = direction.abs().amax((1, 2), keepdim=True)
    direction = direction / largest.clamp(min=torch.finfo(direction.dtype).tiny)
    length = torch.linalg.vector_norm(direction, dim=(1, 2), keepdim=True)
    return direction * (norm[:, None, None] / length.clamp(min=1e-12))


@contextmanager
def _frozen(network: Network) -> Iterator[None]:
    """Record no graph for the weights: the probe needs the input's gradient only."""
    network.requires_grad_(False)
    try:
        yield
    finally:
        network.requires_grad_(True)
