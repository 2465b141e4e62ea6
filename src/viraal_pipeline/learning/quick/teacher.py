"""Intents for a pool's texts, for a network to learn from."""

from collections.abc import Mapping, Sequence

import numpy as np

from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.learning.quick.intents import RIDGE, SHARPNESS, Classifier
from viraal_pipeline.learning.quick.model import QuickModel
from viraal_pipeline.learning.quick.ridge import MOST_EXACT, Ridge, in_parts
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Example, LabelSet

_TEXTS_TO_GUESS, _GUESSES_AN_INTENT, _SURER = 6000, 20, 0.7
_RIDGE_OF_GUESSES = 0.4


def pool_intents(
    pool: Features,
    examples: Sequence[Example],
    names: Mapping[str, Features] | None = None,
    rows: np.ndarray | None = None,
) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """The examples' intents in a `LabelSet`'s order, (N, I) probabilities and (N,) familiarity."""
    rows = np.arange(len(pool)) if rows is None else np.asarray(rows, np.int64)
    met = LabelSet.of(examples).intents
    names = {name: read for name, read in (names or {}).items() if name in met}
    model = QuickModel(pool, examples, names, multi_intent=False)
    if not (classifier := model.classifier):
        return (), np.ones((len(rows), 1), np.float32), np.zeros(len(rows), np.float32)
    second, probs, familiarity = _with_guesses(model, classifier), [], []
    for part in in_parts(rows):
        scores = classifier.scores(points := model.points(pool, part))
        familiarity.append(scores.familiarity)
        probs.append(
            classifier.probs(scores._replace(intents=second(points)) if second else scores)
        )
    return classifier.labels.intents, np.concatenate(probs), np.concatenate(familiarity)


def _with_guesses(model: QuickModel, classifier: Classifier) -> Ridge | None:
    """A second fit, which also learns as many of each intent's surer texts."""
    intents, known = classifier.labels.intents, classifier.points
    n_each = min(_GUESSES_AN_INTENT, (MOST_EXACT - len(known)) // len(intents))
    if n_each < 1 or len(intents) < 2:
        return None
    rng, anchors = np.random.default_rng(0), model.spaces.texts.anchors
    rows = np.setdiff1d(anchors, [example.index for example in classifier.examples])
    points = model.points(model.pool, rng.permutation(rows)[:_TEXTS_TO_GUESS])
    scores = classifier.scores(points)
    best, leads = scores.intents.argmax(1), np.diff(np.sort(scores.intents, 1)[:, -2:])[:, 0]
    fits = (scores.familiarity > 0.5) | (np.array(intents)[best] == OUT_OF_SCOPE)
    picked: list[int] = []
    for intent in range(len(intents)):
        if len(own := np.flatnonzero(fits & (best == intent))):
            picked += own[leads[own] >= np.quantile(leads[own], 1 - _SURER)][:n_each].tolist()
    guesses = np.eye(len(intents), dtype=np.float32)[best[picked]]
    targets = np.concatenate([classifier.targets, guesses])
    ridges = np.repeat([RIDGE, _RIDGE_OF_GUESSES], [len(known), len(picked)])
    return Ridge(np.concatenate([known, points[picked]]), targets, SHARPNESS, ridges)
