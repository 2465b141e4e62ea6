"""Running a trained network over many utterances, in flat memory."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from viraal_pipeline.corpus.bio import tags_to_spans
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models.features import Features, batches_by_length
from viraal_pipeline.models.network import Network


@dataclass(frozen=True)
class Chunk:
    """The model's view of B utterances, padded to T words, over I intents and S slot tags.

    A task that the model did not learn has one class, of probability 1. Tensors are on the CPU.
    """

    intent_probs: Tensor  # (B, I)
    slot_probs: Tensor  # (B, T, S)
    best_tags: Tensor  # (B, T)
    best_tags_log_prob: Tensor  # (B,)
    sentence_state: Tensor  # (B, H) what the intent head reads
    word_states: Tensor  # (B, T, H') what the slot head reads
    mask: Tensor  # (B, T) True on real words, at least one a row


@dataclass(frozen=True)
class Guess:
    intent: str | None
    tags: list[str] | None
    confidence: float  # the probability of the intent times that of the tag sequence

    def applied_to(self, utterance: Utterance) -> Utterance:
        slots = None if self.tags is None else tags_to_spans(utterance.words, self.tags)
        return Utterance(utterance.id, utterance.text, self.intent, slots, utterance.tokens)


@torch.no_grad()
def view(network: Network, features: Features, indices: np.ndarray) -> Chunk:
    batch = features.batch(indices, network.device)
    output = network(network.embed(batch), batch.mask)
    tags = network.best_tags(output)
    return Chunk(
        intent_probs=output.intent_logits.softmax(1).cpu(),
        slot_probs=network.slot_log_probs(output).exp().cpu(),
        best_tags=tags.cpu(),
        best_tags_log_prob=network.tags_log_prob(output, tags).cpu(),
        sentence_state=output.sentence_state.cpu(),
        word_states=output.word_states.cpu(),
        mask=batch.mask.cpu(),
    )


def chunks(
    network: Network, features: Features, indices: np.ndarray
) -> Iterator[tuple[np.ndarray, Chunk]]:
    """Chunks of similar length, each with its positions in `indices`."""
    for positions in batches_by_length(features.lengths[indices]):
        yield positions, view(network, features, indices[positions])


@torch.no_grad()
def guess(network: Network, features: Features, indices: np.ndarray | None = None) -> list[Guess]:
    """The best intent and tags of these utterances, or of all."""
    indices = np.arange(len(features)) if indices is None else indices
    intents, tags = network.labels.intents, network.labels.tags
    guesses = {}
    for positions in batches_by_length(features.lengths[indices]):
        batch = features.batch(indices[positions], network.device)
        output = network(network.embed(batch), batch.mask)
        paths = network.best_tags(output)
        intent_prob, best_intents = output.intent_logits.softmax(1).cpu().max(1)
        tags_prob = network.tags_log_prob(output, paths).cpu().exp()
        confidences = (intent_prob * tags_prob).clamp(max=1).tolist()
        for row, (position, padded) in enumerate(zip(positions, paths.tolist(), strict=True)):
            path = padded[: features.lengths[indices[position]]]
            guesses[position] = Guess(
                intents[best_intents[row]] if intents else None,
                [tags[tag] for tag in path] if tags else None,
                confidences[row],
            )
    return [guesses[position] for position in range(len(indices))]
