"""Running a trained network over many utterances, in flat memory."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from viraal_pipeline.corpus.bio import tags_to_spans
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.network import Network
from viraal_pipeline.runtime.chances import Calibration
from viraal_pipeline.runtime.decision import Decider, Ranking
from viraal_pipeline.runtime.pieces import batches_by_length
from viraal_pipeline.runtime.ridge import Read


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
    multi_intent: bool = False  # whether `intent_probs` are independent, or else sum to 1


@dataclass(frozen=True)
class Guess:
    intent: str | None
    tags: list[str] | None
    confidence: float  # the probability of the intent times that of the tag sequence
    in_scope: float = 1.0  # no threshold has been applied to the intent
    ranking: Ranking = ()

    def applied_to(self, utterance: Utterance) -> Utterance:
        slots = None if self.tags is None else tags_to_spans(utterance.words, self.tags)
        return Utterance(utterance.id, utterance.text, self.intent, slots, utterance.tokens)


@torch.no_grad()
def view(network: Network, features: Features, indices: np.ndarray) -> Chunk:
    batch = features.batch(indices, network.device)
    output = network(network.embed(batch), batch.mask)
    tags = network.best_tags(output)
    return Chunk(
        intent_probs=network.intent_probs(output.intent_logits).cpu(),
        slot_probs=network.slot_log_probs(output).exp().cpu(),
        best_tags=tags.cpu(),
        best_tags_log_prob=network.tags_log_prob(output, tags).cpu(),
        sentence_state=output.sentence_state.cpu(),
        word_states=output.word_states.cpu(),
        mask=batch.mask.cpu(),
        multi_intent=network.labels.multi_intent,
    )


def chunks(
    network: Network, features: Features, indices: np.ndarray
) -> Iterator[tuple[np.ndarray, Chunk]]:
    """Chunks of similar length, each with its positions in `indices`."""
    for positions in batches_by_length(features.lengths[indices]):
        yield positions, view(network, features, indices[positions])


@torch.no_grad()
def guess(
    network: Network,
    features: Features,
    indices: np.ndarray | None = None,
    top_k: int = 0,
    calibration: Calibration | None = None,
) -> list[Guess]:
    """The best intent and tags of these utterances, or of all."""
    indices = np.arange(len(features)) if indices is None else indices
    labels, guesses = network.labels, {}
    decide = Decider(labels.intents, labels.multi_intent, network.ridge, calibration)
    for positions in batches_by_length(features.lengths[indices]):
        rows = indices[positions]
        batch = features.batch(rows, network.device)
        output = network(network.embed(batch), batch.mask)
        paths = network.best_tags(output)
        spellings = None if features.spellings is None else features.spellings[rows]
        words = [features.table[features.rows_of(row)] for row in rows if labels.multi_intent]
        decisions = decide(
            output.intent_logits.cpu().numpy(),
            Read(features.sentences[rows], spellings, words),
            network.tags_log_prob(output, paths).cpu().exp().numpy() if labels.tags else None,
            top_k,
        )
        for position, padded, decision in zip(positions, paths.tolist(), decisions, strict=True):
            path = padded[: features.lengths[indices[position]]]
            tags = [labels.tags[tag] for tag in path] if labels.tags else None
            guesses[position] = Guess(tags=tags, **decision._asdict())
    return [guesses[position] for position in range(len(indices))]
