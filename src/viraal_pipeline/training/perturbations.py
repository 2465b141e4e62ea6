"""What both recipes need to turn a gradient into a perturbation."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn


def with_norm(direction: Tensor, mask: Tensor, norm: Tensor) -> Tensor:
    """(B, T, D) of the (B,) norms, and 0 on padding. A row of zeros stays so."""
    direction = direction * mask[..., None]
    # A sure model's gradient is so small that its square would round to 0, so rescale first.
    largest = direction.abs().amax((1, 2), keepdim=True)
    direction = direction / largest.clamp(min=torch.finfo(direction.dtype).tiny)
    length = torch.linalg.vector_norm(direction, dim=(1, 2), keepdim=True)
    return direction * (norm[:, None, None] / length.clamp(min=1e-12))


@contextmanager
def frozen(network: nn.Module) -> Iterator[None]:
    """Record no graph for the weights: a direction needs the input's gradient only."""
    learning = [weight for weight in network.parameters() if weight.requires_grad]
    network.requires_grad_(False)
    try:
        yield
    finally:
        for weight in learning:
            weight.requires_grad_()
