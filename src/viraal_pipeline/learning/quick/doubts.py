"""The labels most likely to be wrong: those that all the other labels speak against."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from viraal_pipeline.learning.quick.chain import best_paths
from viraal_pipeline.learning.quick.model import QuickModel
from viraal_pipeline.models.inference import Guess

_FEWEST_LABELS = 40  # below it, every label surprises
_FEWEST_ALIKE = 3  # a class with fewer labels has too few others to vouch for one
_LEAST_MARGIN = 0.5


@dataclass(frozen=True)
class Doubt:
    position: int
    guess: Guess  # the label, with the doubted part mended
    margin: float  # between the probabilities of the guess and the label: of the intent, or a tag


def find_doubts(model: QuickModel) -> list[Doubt]:
    """Surest first."""
    if len(model.examples) < _FEWEST_LABELS:
        return []
    intents, tags, doubts = _intent_doubts(model), _tag_doubts(model), []
    for example in model.examples:
        intent, intent_margin = intents.get(example.index, (example.intent, 0.0))
        path, tag_margin = tags.get(example.index, (example.tags, 0.0))
        if margin := max(intent_margin, tag_margin):
            guess = Guess(intent, None if path is None else list(path), margin)
            doubts.append(Doubt(example.index, guess, margin))
    return sorted(doubts, key=lambda doubt: -doubt.margin)


def _intent_doubts(model: QuickModel) -> dict[int, tuple[str | None, float]]:
    if not model.classifier:
        return {}
    examples, probs = model.classifier.examples, model.classifier.left_out
    given = model.classifier.targets[: len(examples)]
    if model.labels.multi_intent:
        margins = 2 * np.abs(probs - given).max(1) - 1
    else:
        margins = probs.max(1) - (probs * given).sum(1)
    margins[given[:, given.sum(0) < _FEWEST_ALIKE].any(1)] = 0
    return {
        examples[row].index: (model.intent_of(probs[row])[0], float(margins[row]))
        for row in np.flatnonzero(margins >= _LEAST_MARGIN)
    }


def _tag_doubts(model: QuickModel) -> dict[int, tuple[tuple[str, ...], float]]:
    if not model.tagger:
        return {}
    names, doubts = model.labels.tags, {}
    counts = Counter(tag for example in model.examples for tag in set(example.tags or ()))
    for example, probs in model.tagger.left_out():
        if not example.tags or min(counts[tag] for tag in example.tags) < _FEWEST_ALIKE:
            continue
        given = [names.index(tag) for tag in example.tags]
        if (margin := (probs.max(1) - probs[range(len(given)), given]).max()) >= _LEAST_MARGIN:
            (path,), _ = best_paths(probs[None], np.ones((1, len(given)), bool))
            if path.tolist() != given:
                doubts[example.index] = tuple(names[tag] for tag in path), float(margin)
    return doubts
