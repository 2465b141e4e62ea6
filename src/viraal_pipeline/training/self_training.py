"""Intents for the pool, from the network in training and from a second opinion."""

from dataclasses import dataclass

import numpy as np
import torch

from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.models.fast_network import FastNetwork
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.packing import Arrays
from viraal_pipeline.runtime.pieces import batches_by_length

_TEMPERATURE = 0.5  # a student of hedged answers learns to hedge
_LEAST_PROBABILITY = 1e-6
_LEAST_FAMILIAR = 0.5
_LEAST_FITTING, _STRANGERS_TEMPERATURE = 0.65, 2.0


@dataclass(frozen=True)
class Opinion:
    """Of N texts, by a learner whose mistakes are not the network's."""

    probs: np.ndarray  # (N, I)
    familiarity: np.ndarray  # (N,) under a half where no known intent fits
    weight: float  # the network has the rest


@torch.no_grad()
def guessed_intents(network: FastNetwork, texts: Features, opinion: Opinion) -> Arrays:
    """For the first N texts: `probs` (N, I) to learn, and `taught` (N,), whether to learn them.

    A text that fits no intent is given none, and one that does is never taught as out of scope.
    A few misfits are hard texts, and are left to VAT. Many are strangers, which VAT would draw
    into the known intents, so the network is taught to stay unsure of them.
    """
    logits = np.zeros(opinion.probs.shape, np.float32)
    for rows in batches_by_length(texts.lengths[: len(logits)]):
        batch = texts.batch(rows, network.device)
        output = network.read(*network.standardised(batch), batch.mask)
        logits[rows] = output.intent_logits.cpu().numpy()
    second = np.log(opinion.probs.clip(_LEAST_PROBABILITY))
    scores = (1 - opinion.weight) * logits + opinion.weight * second
    is_out = (np.array(network.labels.intents) == OUT_OF_SCOPE)[scores.argmax(1)]
    fits = (opinion.familiarity >= _LEAST_FAMILIAR) != is_out
    scores /= _TEMPERATURE
    if fits.mean() < _LEAST_FITTING:
        scores[~fits], fits = second[~fits] / _STRANGERS_TEMPERATURE, np.ones_like(fits)
    return {"probs": torch.from_numpy(scores).float().softmax(1).numpy(), "taught": fits}
