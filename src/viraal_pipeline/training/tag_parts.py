"""Slot tags learn from each other: `B-from.city` shares weights with `I-from.city`, with
`B-to.city`, and with every other `B`."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from viraal_pipeline.runtime.decoder import OUTSIDE


class _WithParts(nn.Module):
    """A tag's weights are its own, plus those of each of its parts."""

    has_part: Tensor

    def __init__(self, tags: Sequence[str], like: Tensor) -> None:
        super().__init__()
        parts = sorted({part for tag in tags for part in _parts(tag)})
        has_part = [[part in own for part in parts] for own in map(_parts, tags)]
        self.register_buffer("has_part", like.new_tensor(has_part), persistent=False)  # (S, P)
        self.parts = nn.Parameter(like.new_zeros(len(parts), *like.shape[1:]))

    def forward(self, own: Tensor) -> Tensor:
        return own + self.has_part @ self.parts


def share_parts(head: nn.Module, tags: Sequence[str]) -> None:
    """For a layer with an output for each tag, until `fold_parts`."""
    if len(tags) > 1:
        for name, weight in list(head.named_parameters()):
            parametrize.register_parametrization(head, name, _WithParts(tags, weight))


@torch.no_grad()
def fold_parts(network: nn.Module) -> None:
    """Leave plain layers that answer the same, so that a saved network knows nothing of parts."""
    for layer in list(network.modules()):
        for name, (first, *_) in list(getattr(layer, "parametrizations", {}).items()):
            if isinstance(first, _WithParts):
                parametrize.remove_parametrizations(layer, name)


def _parts(tag: str) -> set[tuple[str, str]]:
    if tag == OUTSIDE:
        return set()
    role, _, kind = tag[2:].rpartition(".")
    parts = {("place", tag[0]), ("slot", tag[2:]), ("kind", kind)}
    return parts | {("role", role)} if role else parts
