"""What the trainer and the strategies may ask of a network, and the parts that they share."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
import torch
from torch import Generator, Tensor, nn

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.models.features import Batch, Features
from viraal_pipeline.models.labels import LabelSet
from viraal_pipeline.models.packing import Arrays
from viraal_pipeline.runtime.decoder import Decoder
from viraal_pipeline.runtime.ridge import Ridge

if TYPE_CHECKING:
    from viraal_pipeline.models.onnx_graph import Graph


@dataclass(frozen=True)
class Output:
    intent_logits: Tensor  # (B, I)
    slot_scores: Tensor  # (B, T, S)
    sentence_state: Tensor  # (B, H) what the intent head reads
    word_states: Tensor  # (B, T, H') what the slot head reads
    mask: Tensor  # (B, T)


class Network(nn.Module, ABC):
    """`sizes` are the constructor's arguments, saved as JSON with the weights."""

    ridge: Ridge | None = None  # outside the graph, and saved among the weights

    def __init__(self, labels: LabelSet, **sizes: Any) -> None:
        super().__init__()
        self.labels = labels
        self.sizes = sizes

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def weights(self) -> Arrays:
        own = {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}
        return own | (self.ridge.arrays() if self.ridge else {})

    def set_weights(self, weights: Arrays) -> None:
        self.ridge, weights = Ridge.taken_from(weights)
        self.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})

    @torch.no_grad()
    def initialise(self, pool: Features, generator: Generator) -> None:
        """Draw torch's usual initial weights from `generator`, never from the global state."""
        for module in self.modules():
            if isinstance(module, nn.Embedding):
                module.weight.normal_(generator=generator)
            elif isinstance(module, nn.Linear | nn.LSTM | nn.LSTMCell):
                fan = module.in_features if isinstance(module, nn.Linear) else module.hidden_size
                for weight in module.parameters():
                    weight.uniform_(-(fan**-0.5), fan**-0.5, generator=generator)

    @abstractmethod
    def embed(self, batch: Batch) -> Tensor:
        """(B, T, D) the input that VAT perturbs."""

    @abstractmethod
    def forward(self, inputs: Tensor, mask: Tensor, dropout: Generator | None = None) -> Output:
        """Dropout is on only where a generator is given, whatever `train()` and `eval()` say."""

    def intent_probs(self, logits: Tensor) -> Tensor:
        """(B, I) which sum to 1, or with several intents are independent."""
        return logits.sigmoid() if self.labels.multi_intent else logits.softmax(1)

    def intent_log_probs(self, logits: Tensor) -> Tensor:
        """(B, K) of the outcomes of each choice in turn: of the one intent, or of every name's
        yes and then of its no. Entropies and divergences are sums over them either way."""
        if self.labels.multi_intent:
            return nn.functional.logsigmoid(torch.cat([logits, -logits], 1))
        return logits.log_softmax(1)

    def intent_outcomes(self, probs: Tensor) -> Tensor:
        """(B, K) from (B, I) probabilities or targets, in the order of `intent_log_probs`."""
        return torch.cat([probs, 1 - probs], 1) if self.labels.multi_intent else probs

    def slot_log_probs(self, output: Output) -> Tensor:
        """(B, T, S) the log of each word's distribution over tags."""
        return output.slot_scores.log_softmax(2)

    def tags_log_prob(self, output: Output, tags: Tensor) -> Tensor:
        """(B,) the log probability of each whole tag sequence."""
        chosen = self.slot_log_probs(output).gather(2, tags[..., None])[..., 0]
        return (chosen * output.mask).sum(1)

    def best_tags(self, output: Output) -> Tensor:
        """(B, T)"""
        return output.slot_scores.argmax(2) * output.mask


@runtime_checkable
class Exportable(Protocol):
    """A network over an encoder's vectors that `viraal export` can write out."""

    def draw(self, graph: "Graph", words: str, sentences: str, mask: str) -> tuple[str, str]:
        """The intent's logits and the slots' scores, as `forward` gives them."""

    def decoder(self) -> Decoder: ...


class BiLSTM(nn.Module):
    """A BiLSTM that padding cannot reach.

    Two plain LSTMs over rows flipped within their lengths keep the fused CPU kernel, which
    packed sequences lose.
    """

    def __init__(self, n_inputs: int, n_hidden: int) -> None:
        super().__init__()
        self.onward = nn.LSTM(n_inputs, n_hidden, batch_first=True)
        self.reverse = nn.LSTM(n_inputs, n_hidden, batch_first=True)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        n_rows, n_steps = mask.shape
        steps = torch.arange(n_steps, device=mask.device)
        mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - steps, steps)
        order = (mirrored + n_steps * torch.arange(n_rows, device=mask.device)[:, None]).flatten()

        def flip(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, order).view(values.shape)

        return torch.cat([self.onward(inputs)[0], flip(self.reverse(flip(inputs))[0])], -1)

    def draw(self, graph: "Graph", inputs: str, mask: str) -> str:
        def both(name: str) -> Tensor:  # torch has the gates as i, f, c, o, and ONNX as i, o, f, c
            weights = torch.stack([getattr(lstm, name) for lstm in (self.onward, self.reverse)])
            return weights.unflatten(1, (4, -1))[:, [0, 3, 1, 2]].flatten(1, 2)

        biases = torch.cat([both("bias_ih_l0"), both("bias_hh_l0")], 1)
        states = graph(
            "LSTM",
            graph("Transpose", inputs, perm=[1, 0, 2]),
            *(both("weight_ih_l0"), both("weight_hh_l0"), biases),
            graph("ReduceSum", mask, np.array([1]), keepdims=0),
            direction="bidirectional",
            hidden_size=self.onward.hidden_size,
        )  # (T, 2, B, H)
        return graph("Reshape", graph("Transpose", states, perm=[2, 0, 1, 3]), np.array([0, 0, -1]))


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """(B, T) or (B, T, D) to (B,) or (B, D): the mean over real words."""
    weights = mask / mask.sum(1, keepdim=True).to(values.dtype)
    return (values * (weights if values.ndim == 2 else weights[..., None])).sum(1)


def attend(scores: Tensor, states: Tensor, mask: Tensor) -> Tensor:
    """(B, T) and (B, T, H) to (B, H): the states, weighed by a softmax over real words."""
    weights = scores.masked_fill(~mask, -torch.inf).softmax(1)
    return (weights[..., None] * states).sum(1)


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    known = re.fullmatch(r"cpu|cuda(?::(0|[1-9][0-9]*))?", str(name))
    if not known:
        raise InputError(f"The device {name!r} is unknown; use auto, cpu, cuda or cuda:N")
    if known[0] != "cpu" and int(known[1] or 0) >= torch.cuda.device_count():
        raise InputError(f"The device {name} is not on this machine; use auto or cpu")
    return torch.device(name)
