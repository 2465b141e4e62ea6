"""Torch's fused AdamW without its `Optimizer` class, which takes seconds to import a compiler."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from viraal_pipeline.models.packing import Arrays


class AdamW:
    def __init__(self, weights: Sequence[Tensor], weight_decay: float, beta2: float) -> None:
        self._weights, self._weight_decay, self._beta2 = weights, weight_decay, beta2
        self._moments = {
            "mean": [torch.zeros_like(each) for each in weights],
            "square": [torch.zeros_like(each) for each in weights],
            "steps": [torch.zeros((), device=each.device) for each in weights],
        }

    @torch.no_grad()
    def step(self, learning_rate: float, max_norm: float | None = None) -> None:
        """Follow the gradients, and clear them. A weight that has none stays as it is."""
        gradients = {i: w.grad for i, w in enumerate(self._weights) if w.grad is not None}
        weights = [self._weights[i] for i in gradients]
        means, squares, steps = ([each[i] for i in gradients] for each in self._moments.values())
        if max_norm:
            torch.nn.utils.clip_grad_norm_(weights, max_norm, foreach=True)
        adamw(
            weights,
            list(gradients.values()),
            means,
            squares,
            [],
            steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=self._beta2,
            lr=learning_rate,
            weight_decay=self._weight_decay,
            eps=1e-8,
            maximize=False,
        )
        for weight in weights:
            weight.grad = None

    def moments(self) -> Arrays:
        return {name: value.cpu().numpy() for name, value in self._named().items()}

    def set_moments(self, moments: Arrays) -> None:
        for name, value in self._named().items():
            value.copy_(torch.tensor(moments[name]))

    def _named(self) -> dict[str, Tensor]:
        return {
            f"{kind}.{i}": value
            for kind, values in self._moments.items()
            for i, value in enumerate(values)
        }
