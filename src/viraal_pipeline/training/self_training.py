"""Labels for the pool, from the network in training and from a second opinion on the intents."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from viraal_pipeline.corpus.bio import OUTSIDE
from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.models.fast_network import FastNetwork
from viraal_pipeline.models.features import Features, batches_by_length
from viraal_pipeline.models.labels import Example, LabelSet
from viraal_pipeline.models.packing import Arrays

_TEMPERATURE = 0.5  # a student of hedged answers learns to hedge
_LEAST_PROBABILITY = 1e-6
_TAGS_SHARE = 0.7  # of each intent's texts: tags are wrong far more often than intents
_LEAST_FAMILIAR = 0.5
_UNKNOWN = -1


@dataclass(frozen=True)
class Opinion:
    """Of N texts, by a learner whose mistakes are not the network's."""

    probs: np.ndarray  # (N, I)
    familiarity: np.ndarray  # (N,) under a half where no known intent fits
    weight: float  # the network has the rest


@torch.no_grad()
def guessed_labels(
    network: FastNetwork, texts: Features, rows: np.ndarray, opinion: Opinion, with_tags: bool
) -> Arrays:
    """The rows' intents, as probabilities and where sure as a choice, and their tags where sure.

    Each intent keeps its own surest texts, or the common ones would take every place.
    """
    labels = network.labels
    logits, tags, tags_sureness = _read(network, texts, rows, with_tags and labels.n_tags > 1)
    second = np.log(opinion.probs.clip(_LEAST_PROBABILITY))
    scores = torch.from_numpy((1 - opinion.weight) * logits + opinion.weight * second).float()
    sureness, best = (each.numpy() for each in scores.log_softmax(1).max(1))
    is_out = np.array([intent == OUT_OF_SCOPE for intent in labels.intents] or [False])[best]
    fits = (opinion.familiarity >= _LEAST_FAMILIAR) != is_out
    for intent in np.unique(best):
        members = np.flatnonzero((best == intent) & fits)
        order = np.argsort(-(sureness + tags_sureness)[members], kind="stable")
        tags[members[order[math.ceil(_TAGS_SHARE * len(members)) :]]] = _UNKNOWN
    tags[~fits] = _UNKNOWN
    probs = (scores / _TEMPERATURE).softmax(1).numpy()
    return {"probs": probs, "intents": np.where(fits, best, _UNKNOWN), "tags": tags}


def as_examples(guessed: Arrays, rows: np.ndarray, labels: LabelSet) -> list[Example]:
    return [
        Example(
            row,
            labels.intents[intent] if labels.intents and intent != _UNKNOWN else None,
            _valid([labels.tags[tag] for tag in tags if tag != _UNKNOWN]),
        )
        for row, intent, tags in zip(
            rows.tolist(), guessed["intents"].tolist(), guessed["tags"].tolist(), strict=True
        )
    ]


def _read(
    network: FastNetwork, texts: Features, rows: np.ndarray, with_tags: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The logits (N, I), each word's likeliest tag (N, T), and the log of their chances (N,)."""
    lengths = texts.lengths[rows]
    logits = np.zeros((len(rows), network.labels.n_intents), np.float32)
    tags = np.full((len(rows), lengths.max() if with_tags else 1), _UNKNOWN, np.int16)
    sureness = np.zeros(len(rows))
    for positions in batches_by_length(lengths):
        batch = texts.batch(rows[positions], network.device)
        output = network.read(*network.standardised(batch), batch.mask)
        logits[positions] = output.intent_logits.cpu().numpy()
        if with_tags:
            chances, best = network.crf.marginals(output.slot_scores, batch.mask).max(2)
            tags[positions, : best.shape[1]] = best.where(batch.mask, _UNKNOWN).cpu().numpy()
            sureness[positions] = chances.where(batch.mask, 1).log().sum(1).cpu().numpy()
    return logits, tags, sureness


def _valid(tags: list[str]) -> tuple[str, ...] | None:
    """Words whose likeliest tags make no path are words in doubt."""
    pairs = zip([OUTSIDE, *tags], tags, strict=False)
    is_path = all(tag[0] != "I" or tag[1:] == last[1:] for last, tag in pairs)
    return tuple(tags) if tags and is_path else None
