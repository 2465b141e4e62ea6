"""The fast recipe's network: a BiLSTM, a shortcut past it and a CRF, over frozen features."""

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Generator, Tensor, nn

from viraal_pipeline.models.crf import CRF
from viraal_pipeline.models.features import Batch, Features
from viraal_pipeline.models.labels import LabelSet
from viraal_pipeline.models.network import BiLSTM, Network, Output, attend, masked_mean
from viraal_pipeline.runtime.decoder import OUTSIDE, Decoder

if TYPE_CHECKING:
    from viraal_pipeline.models.onnx_graph import Graph

# The standard deviation that words' features are given. At 1, the layers that sum hundreds of
# them would learn much faster than the rest.
WORD_SPREAD = 0.3
_VARIANCE_FLOOR = 1e-4  # some dimensions never vary
_ROWS_FOR_STATISTICS = 20_000
_TINY = 1e-12  # a forbidden tag has probability 0


class FastNetwork(Network):
    mean: Tensor
    scale: Tensor

    def __init__(
        self, labels: LabelSet, n_inputs: int, n_hidden: int, dropout: float, n_shortcut: int = 0
    ) -> None:
        super().__init__(
            labels, n_inputs=n_inputs, n_hidden=n_hidden, dropout=dropout, n_shortcut=n_shortcut
        )
        self.dropout = dropout
        self.register_buffer("mean", torch.zeros(2 * n_inputs))
        self.register_buffer("scale", torch.ones(2 * n_inputs))
        self.encoder = BiLSTM(n_inputs, n_hidden)
        self.attention = nn.Linear(2 * n_hidden, 1, bias=False)
        self.intent_head = nn.Linear(2 * n_hidden + n_inputs, labels.n_intents)
        # A word's own way to its tag, since the BiLSTM's few states lose the rare slots.
        self.shortcut = nn.Linear(n_inputs, n_shortcut) if n_shortcut else None
        self.slot_head = nn.Linear(2 * n_hidden + n_shortcut, labels.n_tags)
        self.intent_to_slots = nn.Linear(labels.n_intents, labels.n_tags, bias=False)
        self.crf = CRF(labels.tags or [OUTSIDE])

    @torch.no_grad()
    def initialise(self, pool: Features, generator: Generator) -> None:
        super().initialise(pool, generator)
        samples = [
            torch.tensor(values[:: len(values) // _ROWS_FOR_STATISTICS + 1]).float()
            for values in (pool.table, pool.sentences)
        ]
        self.mean.copy_(torch.cat([sample.mean(0) for sample in samples]))
        variance = torch.cat([sample.var(0, correction=0) for sample in samples])
        self.scale.copy_((variance + _VARIANCE_FLOOR).rsqrt())
        self.scale.chunk(2)[0].mul_(WORD_SPREAD)

    def embed(self, batch: Batch) -> Tensor:
        # Each word carries a copy of the sentence's vector, so one perturbation moves both.
        sentences = batch.sentences[:, None].expand_as(batch.vectors)
        return (torch.cat([batch.vectors, sentences], 2) - self.mean) * self.scale

    def forward(self, inputs: Tensor, mask: Tensor, dropout: Generator | None = None) -> Output:
        words, sentences = inputs.chunk(2, dim=2)
        return self.read(words, masked_mean(sentences, mask), mask, dropout)

    def standardised(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The words (B, T, D) and the sentences (B, D), for `read`: `embed` without its copies."""
        means, scales = self.mean.chunk(2), self.scale.chunk(2)
        return (batch.vectors - means[0]) * scales[0], (batch.sentences - means[1]) * scales[1]

    def read(
        self,
        words: Tensor,
        sentences: Tensor,
        mask: Tensor,
        dropout: Generator | None = None,
        has_dropout: Tensor | None = None,  # (B,) all rows, if None
    ) -> Output:
        share = self.dropout * (words.new_ones(1) if has_dropout is None else has_dropout)
        words = _drop(words, share, dropout)
        # There are far fewer states than features, so they lose a smaller share.
        states = _drop(self.encoder(words, mask), share / 2, dropout)  # (B, T, 2H)
        pooled = attend(self.attention(states)[..., 0], states, mask)
        if self.shortcut:
            states = torch.cat([states, _drop(self.shortcut(words).relu(), share / 2, dropout)], 2)
        summary = torch.cat([pooled, _drop(sentences, share, dropout)], 1)
        intent_logits = self.intent_head(summary)
        hint = self.intent_to_slots(self.intent_probs(intent_logits))  # (B, S)
        return Output(intent_logits, self.slot_head(states) + hint[:, None], summary, states, mask)

    def draw(self, graph: "Graph", words: str, sentences: str, mask: str) -> tuple[str, str]:
        """`read`, as ONNX."""
        words, sentences = (
            graph("Mul", graph("Sub", values, mean), scale)
            for values, mean, scale in zip(
                (words, sentences), self.mean.chunk(2), self.scale.chunk(2), strict=True
            )
        )
        states, second_axis = self.encoder.draw(graph, words, mask), np.array([1])
        padding = graph("Log", graph("Unsqueeze", graph.as_floats(mask), np.array([2])))
        shares = graph(
            "Softmax", graph("Add", graph.linear(states, self.attention), padding), axis=1
        )
        pooled = graph("ReduceSum", graph("Mul", shares, states), second_axis, keepdims=0)
        if self.shortcut:
            own = graph("Relu", graph.linear(words, self.shortcut))
            states = graph("Concat", states, own, axis=2)
        logits = graph.linear(graph("Concat", pooled, sentences, axis=1), self.intent_head)
        probs = graph("Sigmoid" if self.labels.multi_intent else "Softmax", logits)
        hint = graph("Unsqueeze", graph.linear(probs, self.intent_to_slots), second_axis)
        return logits, graph("Add", graph.linear(states, self.slot_head), hint)

    def decoder(self) -> Decoder:
        return self.crf.decoder()

    def slot_log_probs(self, output: Output) -> Tensor:
        return (self.crf.marginals(output.slot_scores, output.mask) + _TINY).log()

    def tags_log_prob(self, output: Output, tags: Tensor) -> Tensor:
        return self.crf.log_likelihood(output.slot_scores, tags, output.mask)

    def best_tags(self, output: Output) -> Tensor:
        return self.crf.best_path(output.slot_scores, output.mask)


def _drop(values: Tensor, share: Tensor, generator: Generator | None) -> Tensor:
    if generator is None:
        return values
    # A draw is slow, so each decides for eight values, with a byte for each.
    draws = torch.empty(values.numel() // 8 + 1, dtype=torch.int64)
    bytes_ = draws.random_(-(2**63), None, generator=generator).view(torch.uint8)
    lowest = (256 * share).floor().view(-1, *[1] * (values.ndim - 1))
    kept = bytes_[: values.numel()].to(values).view(values.shape).ge_(lowest)
    return values * kept.mul_(256 / (256 - lowest))
