"""The labels most likely to be wrong: those that a model which never saw them is sure about."""

from collections.abc import Iterator

import numpy as np

from viraal_pipeline.basics.progress import progress_bar
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.round.encoded import EncodedRound
from viraal_pipeline.learning.learner import Learner
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.inference import chunks
from viraal_pipeline.models.labels import Example
from viraal_pipeline.models.network import Network
from viraal_pipeline.models.threads import torch_threads

_FOLDS = 4
_MIN_LABELS = 40  # below it, every label surprises
_MIN_MARGIN = 0.5  # between the model's probabilities for its own answer and for the label


def find_doubts(encoded: EncodedRound) -> list[Utterance]:
    """What it would say instead, surest first. A model repeats its own training labels, so each
    quarter of them is judged by a short CE training on the rest."""
    rows, threads = encoded.training, encoded.compute.threads or 1
    if len(rows) < _MIN_LABELS:
        return []
    examples = [Example.of(position, row) for position, row in enumerate(rows)]
    recipe, features = encoded.recipe.hurried(len(rows)), encoded.features.first(len(rows))
    folds = np.random.default_rng(encoded.seed).permutation(len(rows)) % _FOLDS
    doubts: list[tuple[Utterance, float]] = []
    with torch_threads(threads), progress_bar("Checking the labels") as report:
        for fold in range(_FOLDS):
            learner = Learner(recipe, features, encoded.compute.device, threads)
            learner.teach(examples[i] for i in np.flatnonzero(folds != fold))
            learner.train("ce", encoded.seed)
            network = learner.network
            assert network
            judged = [examples[i] for i in np.flatnonzero(folds == fold)]
            sure = {i: m for i, m in _margins(network, features, judged) if m >= _MIN_MARGIN}
            suggestions = encoded.guess(network, [rows[index] for index in sure])
            doubts += zip(suggestions, sure.values(), strict=True)
            report((fold + 1) / _FOLDS)
    return [suggestion for suggestion, _ in sorted(doubts, key=lambda doubt: -doubt[1])]


def _margins(
    network: Network, features: Features, examples: list[Example]
) -> Iterator[tuple[int, float]]:
    """The largest margin over the intent and each word. A name new to the model has none."""
    intent_ids, tag_ids = (
        {name: i for i, name in enumerate(names)}
        for names in (network.labels.intents, network.labels.tags)
    )
    for positions, chunk in chunks(network, features, np.array([e.index for e in examples])):
        for row, position in enumerate(positions):
            example = examples[position]
            given = [(chunk.intent_probs[row], intent_ids.get(example.intent or ""))]
            given += zip(chunk.slot_probs[row], map(tag_ids.get, example.tags or ()), strict=False)
            margins = [float(probs.max() - probs[i]) for probs, i in given if i is not None]
            yield example.index, max(margins, default=0.0)
