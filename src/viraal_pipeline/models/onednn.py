"""Frozen linear layers on oneDNN, whose products outrun those of torch's default on AMD CPUs."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad


class _FrozenLinear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias  # some encoders read them directly
        self._weight = layer.weight.detach().to_mkldnn()

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        # oneDNN keeps a kernel for every shape that it meets, so let it meet few.
        step = 2 ** max(0, len(rows).bit_length() - 5)
        padded = pad(rows, (0, 0, 0, -len(rows) % step)) if len(rows) % step else rows
        outputs = linear(padded.to_mkldnn(), self._weight, self.bias).to_dense()
        return outputs[: len(rows)].unflatten(0, inputs.shape[:-1])


def use_onednn(model: nn.Module) -> None:
    """For a model on the CPU that will learn no more."""
    if not torch.backends.mkldnn.is_available():
        return
    for name, layer in list(model.named_modules()):
        if type(layer) is nn.Linear:
            model.set_submodule(name, _FrozenLinear(layer))
