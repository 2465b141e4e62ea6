"""A network's weights as arrays."""

import torch

from viraal_pipeline.models.network import Network
from viraal_pipeline.models.packing import Arrays


def weights_of(network: Network) -> Arrays:
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def set_weights(network: Network, weights: Arrays) -> None:
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
