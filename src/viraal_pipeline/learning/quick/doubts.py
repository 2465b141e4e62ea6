"""The labels most likely to be wrong: those that all the other labels speak against."""

from dataclasses import dataclass

import numpy as np

from viraal_pipeline.learning.quick.chain import best_paths
from viraal_pipeline.learning.quick.model import QuickModel
from viraal_pipeline.models.inference import Guess

_FEWEST_LABELS = 40  # below it, every label surprises
_FEWEST_ALIKE = 3  # a class with fewer labels has too few others to vouch for one
_LEAST_FOR_INTENTS, _LEAST_FOR_TAGS = 0.85, 0.75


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
        for row in np.flatnonzero(margins >= _LEAST_FOR_INTENTS).tolist()
    }


def _tag_doubts(model: QuickModel) -> dict[int, tuple[tuple[str, ...], float]]:
    """A margin counts only as far as the tagger is usually right about the slots at stake."""
    if not model.tagger:
        return {}
    names, left_out, doubts = model.labels.tags, dict(model.tagger.left_out()), {}
    columns = {tag: column for column, tag in enumerate(names)}
    given = {
        example: np.array([columns[tag] for tag in example.tags or ()]) for example in left_out
    }
    guessed = np.concatenate([probs.argmax(1) for probs in left_out.values()])
    skills = _skills(np.concatenate([*given.values()]), guessed, len(names))
    counts = np.bincount(np.concatenate([np.unique(tags) for tags in given.values()]))
    for example, probs in left_out.items():
        tags = given[example]
        margin = (probs.max(1) - probs[range(len(tags)), tags]).max()
        if margin < _LEAST_FOR_TAGS or counts[tags].min() < _FEWEST_ALIKE:
            continue
        (path,), _ = best_paths(probs[None], np.ones((1, len(tags)), bool))
        at_stake = np.stack([tags, path])[:, path != tags]
        if at_stake.size and (margin := margin * skills[at_stake].min()) >= _LEAST_FOR_TAGS:
            doubts[example.index] = tuple(names[tag] for tag in path), float(margin)
    return doubts


def _skills(given: np.ndarray, guessed: np.ndarray, n_tags: int) -> np.ndarray:
    """(S,) the F1, over words, of each tag's slot."""
    slots = (np.arange(n_tags) + 1) // 2
    totals = np.bincount(slots[np.concatenate([given, guessed])], minlength=n_tags)
    right = np.bincount(slots[given[given == guessed]], minlength=n_tags)
    return (2 * right / totals.clip(1))[slots]
