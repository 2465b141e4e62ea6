"""A network as JSON and arrays."""

from dataclasses import asdict
from typing import Any

import torch

from viraal_pipeline.models.fast_network import FastNetwork
from viraal_pipeline.models.labels import LabelSet
from viraal_pipeline.models.network import Network
from viraal_pipeline.models.packing import Arrays
from viraal_pipeline.models.paper_network import PaperNetwork

_KINDS: dict[str, type[Network]] = {kind.kind: kind for kind in (FastNetwork, PaperNetwork)}


def describe(network: Network) -> dict[str, Any]:
    return {"kind": network.kind, "sizes": network.sizes, **asdict(network.labels)}


def weights_of(network: Network) -> Arrays:
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def set_weights(network: Network, weights: Arrays) -> None:
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})


def rebuild(description: dict[str, Any], weights: Arrays, device: torch.device) -> Network:
    labels = LabelSet(tuple(description["intents"]), tuple(description["tags"]))
    network = _KINDS[description["kind"]](labels, **description["sizes"])
    try:
        set_weights(network, weights)
    except RuntimeError as error:  # whose message lists every tensor
        raise ValueError("its weights are not those of the network it describes") from error
    return network.to(device)
