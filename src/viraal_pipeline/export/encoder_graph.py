"""An encoder of BERT's family as ONNX, with fused operators and, if asked, 8-bit weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from viraal_pipeline.models.onnx_graph import Graph

# Each has layers of attention and then a GELU, with a norm after either.
FAMILY = ("bert", "camembert", "distilbert", "mpnet", "roberta", "xlm-roberta")
_BLOCK = 128  # weights that share a scale
_INT8_PRODUCTS = 4


@dataclass(frozen=True)
class Reading:
    """Which of a transformer's states are a piece's vector; the last are a text's."""

    model: Any
    piece_layers: tuple[int, ...]  # averaged
    for_pieces: nn.Linear | None = None  # a student's maps to its teacher's vectors
    for_texts: nn.Linear | None = None


def draw_encoder(graph: Graph, reading: Reading, int8: bool) -> tuple[str, str]:
    """The vectors of words (B, T, D) and of texts (B, D). Each text has M windows of P pieces."""
    ids = graph.input("pieces", np.int64, "windows", "P")
    mask = graph.input("piece_mask", np.int32, "windows", "P")
    word_shares = graph.input("word_shares", np.float32, "B", "T", "MP")
    text_shares = graph.input("text_shares", np.float32, "B", "one", "MP")
    states = Drawing(graph, reading.model, int8).states(ids, mask)
    by_text = graph(
        "Concat",
        graph("Shape", text_shares, end=1),
        np.array([-1, reading.model.config.hidden_size]),
        axis=0,
    )
    pieces = graph("Mean", *(states[layer] for layer in reading.piece_layers))
    if reading.for_pieces:
        pieces = graph.linear(pieces, reading.for_pieces)
    words = graph("MatMul", word_shares, graph("Reshape", pieces, by_text))
    texts = graph("MatMul", text_shares, graph("Reshape", states[-1], by_text))
    texts = graph("Squeeze", texts, np.array([1]))
    return words, graph.linear(texts, reading.for_texts) if reading.for_texts else texts


@dataclass(frozen=True)
class Drawing:
    graph: Graph
    model: Any
    int8: bool

    def states(self, ids: str, mask: str) -> list[str]:
        """(windows, P, D) after the embeddings, and after each layer."""
        graph, embeddings = self.graph, self.model.embeddings
        count = graph("Squeeze", graph("Shape", ids, start=1))
        places = graph("Range", np.int64(0), count, np.int64(1))
        # RoBERTa and MPNet count positions from past the padding's id.
        added = embeddings.position_embeddings.weight[getattr(embeddings, "padding_idx", -1) + 1 :]
        if hasattr(embeddings, "token_type_embeddings"):
            added = added + embeddings.token_type_embeddings.weight[0]
        looked_up = self._looked_up(embeddings.word_embeddings.weight, ids)
        states = [self._normed(looked_up, graph("Gather", added, places), embeddings.LayerNorm)]
        bias = self._distance_bias(places, len(added))
        for layer in next(each for each in self.model.modules() if isinstance(each, nn.ModuleList)):
            states.append(self._layer(states[-1], layer, mask, bias))
        return states

    def _layer(self, states: str, layer: nn.Module, mask: str, bias: str) -> str:
        graph, parts = self.graph, [each for each in layer.modules() if hasattr(each, "weight")]
        *query_key_value, mix, first_norm, widen, narrow, second_norm = parts
        seen = graph.several(
            3, "Split", self.linear(states, *query_key_value), axis=-1, num_outputs=3
        )
        n_heads = self.model.config.num_attention_heads
        heard = graph.fused("MultiHeadAttention", *seen, "", mask, bias, num_heads=n_heads)
        states = self._normed(self.linear(heard, mix), states, first_norm)
        wide = graph("Gelu", self.linear(states, widen))
        return self._normed(self.linear(wide, narrow), states, second_norm)

    def linear(self, values: str, *layers: Any) -> str:
        graph, weight = self.graph, torch.cat([layer.weight for layer in layers])
        bias = torch.cat([layer.bias for layer in layers])
        if not self.int8:
            return graph("Add", graph("MatMul", values, weight.T), bias)
        # Its inputs get scales of their own too. One for a batch would let texts sway each other.
        n_outputs, n_inputs = weight.shape
        blocks = nn.functional.pad(weight, (0, -n_inputs % _BLOCK)).reshape(-1, _BLOCK)
        steps, scales = _in_8_bits(blocks)
        unsigned = (steps.int() + 128).byte().reshape(n_outputs, -1, _BLOCK)
        operands = values, unsigned, scales.reshape(n_outputs, -1), "", "", bias
        sizes = {"K": n_inputs, "N": n_outputs, "bits": 8, "block_size": _BLOCK}
        return graph.fused("MatMulNBits", *operands, **sizes, accuracy_level=_INT8_PRODUCTS)

    def _looked_up(self, table: Tensor, ids: str) -> str:
        graph = self.graph
        if not self.int8:
            return graph("Gather", table, ids)
        steps, scales = _in_8_bits(table)
        rows = graph.as_floats(graph("Gather", steps, ids))
        return graph("Mul", rows, graph("Gather", scales[:, None], ids))

    def _normed(self, values: str, skipped: str, norm: Any) -> str:
        total = self.graph("Add", values, skipped)
        return self.graph("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)

    def _distance_bias(self, places: str, most: int) -> str:
        """(1, heads, P, P) what MPNet adds to attention for how far apart two pieces are."""
        graph, stack = self.graph, getattr(self.model, "encoder", None)
        if stack is None or not hasattr(stack, "relative_attention_bias"):
            return ""
        buckets = stack.relative_position_bucket(torch.arange(2 * most).sub(most).roll(most))
        table = stack.relative_attention_bias.weight[buckets].T[None]  # a distance of -1 is last
        distances = graph("Sub", places, graph("Unsqueeze", places, np.array([1])))
        return graph("Gather", table, distances, axis=2)


def _in_8_bits(rows: Tensor) -> tuple[Tensor, Tensor]:
    scales = rows.abs().amax(1).clamp(min=1e-12) / 127
    return (rows / scales[:, None]).round().to(torch.int8), scales
