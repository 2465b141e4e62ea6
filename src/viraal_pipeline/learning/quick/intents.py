"""Intents by ridge regression on texts. Leave-one-out chooses what likeness is made of."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, log_softmax, softmax

from viraal_pipeline.corpus.intents import OUT_OF_SCOPE, names_of
from viraal_pipeline.learning.quick.axes import sample
from viraal_pipeline.learning.quick.prior import Prior, aligned
from viraal_pipeline.learning.quick.ridge import Ridge
from viraal_pipeline.learning.quick.text_space import Blend, TextSpace
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Example, LabelSet

SHARPNESS, RIDGE = 1.2, 0.1
FIRST_BLEND = Blend(1, 0.15)
# From intents that are topics to those that turn on a word, with the nats that each starts behind.
_BLENDS = {FIRST_BLEND: 0, Blend(0.5, 0.35): 1.5, Blend(0, 0.6): 3}
_LABELS_TO_CHOOSE_BY = 600
_STEEPNESS, _STEEPNESSES = 13.0, (6, 10, 15)
_PRESENT_FROM = 0.33  # the score at which a name applies, where there may be several
_FAMILIAR_FROM = 0.45
_NETWORKS_SAY = 0.25


class Scores(NamedTuple):
    intents: np.ndarray  # (N, I) near 1 for a text's intents, and near 0 for all others
    in_scope: np.ndarray  # (N,) the best of them, other than out of scope
    out_of_scope: np.ndarray  # (N,) as those
    of_network: np.ndarray  # (N, I) what the labels' texts lead one to expect of the network

    @property
    def familiarity(self) -> np.ndarray:
        return expit(_STEEPNESS * (self.in_scope - np.maximum(self.out_of_scope, _FAMILIAR_FROM)))


class Classifier:
    def __init__(
        self,
        space: TextSpace,
        pool: Features,
        examples: Sequence[Example],
        names: Mapping[str, Features],
        multi_intent: bool,
        prior: Prior | None = None,
    ) -> None:
        """Each example has an intent. A name is one more example."""
        self._space, self.examples = space, examples
        given = [*(str(example.intent) for example in examples), *sorted(names)]
        distinct, places = np.unique(np.array(given, object), return_inverse=True)
        self.labels = LabelSet.of((Example(0, each, None) for each in distinct), multi_intent)
        self._is_real = np.array(self.labels.intents) != OUT_OF_SCOPE
        self.targets = targets = self.labels.targets(distinct.tolist())[places]
        self.is_unmet = ~targets[: len(examples)].any(0)
        points = space.at(pool, np.array([each.index for each in examples], np.int64), keep=True)
        points = np.concatenate([points, *(space.named(names[name]) for name in sorted(names))])
        self.blend = self._best_blend(points, targets)
        is_outside = np.array([[not names_of(each)] for each in distinct], np.float32)[places]
        self._known: tuple[str, ...] = ()  # to the network
        self._say = _NETWORKS_SAY * prior.freshness(len(examples)) if prior else 0
        columns = [targets, is_outside]
        if prior and prior.network.labels.multi_intent == self.labels.multi_intent:
            self._known = prior.network.labels.intents
            columns.append(self._answers_of(prior, pool))
        self.points = self.blended(points)
        self._ridge = Ridge(self.points, np.hstack(columns), SHARPNESS, RIDGE)

    def blended(self, points: np.ndarray) -> np.ndarray:
        return self._space.blended(points, self.blend)

    def scores(self, blended: np.ndarray) -> Scores:
        return self._split(self._ridge(blended))

    @property
    def left_out(self) -> np.ndarray:
        """Each example's probabilities, from a fit without it."""
        return self.probs(self._split(self._ridge.left_out[: len(self.examples)]))

    def probs(self, scores: Scores, networks: np.ndarray | None = None) -> np.ndarray:
        """(N, I) The network's probabilities count as far as the labels do not explain them."""
        values = scores.intents
        if networks is not None and self._known:
            heard = aligned(networks, self._known, self.labels.intents)
            values = values + self._say * (heard - scores.of_network)
        if self.labels.multi_intent:
            return expit(_STEEPNESS * (values - _PRESENT_FROM))
        return softmax(_STEEPNESS * values, 1)

    def _split(self, values: np.ndarray) -> Scores:
        intents, outside, of_network = np.split(values, self.labels.n_intents + np.arange(2), 1)
        best = intents[:, self._is_real].max(1, initial=0)
        return Scores(intents, best, outside[:, 0], of_network)

    def _answers_of(self, prior: Prior, pool: Features) -> np.ndarray:
        answers = self.targets * np.isin(self.labels.intents, self._known)
        rows = {example.index: row for row, example in enumerate(self.examples)}
        if news := prior.news(self.examples):
            heard = prior.heard(pool, news)
            probs = np.stack([heard[example.index][0] for example in news])
            answers[[rows[e.index] for e in news]] = aligned(
                probs, self._known, self.labels.intents
            )
        return answers

    def _best_blend(self, points: np.ndarray, targets: np.ndarray) -> Blend:
        some = sample(len(points), _LABELS_TO_CHOOSE_BY)
        points, targets = points[some], targets[some]
        is_judged = ~targets[:, targets.sum(0) < 2].any(1)  # nothing can vouch for a lone label

        def cost(blend: Blend) -> float:
            ridge = Ridge(self._space.blended(points, blend), targets, SHARPNESS, RIDGE)
            scores, given = ridge.left_out[is_judged], targets[is_judged]
            return _BLENDS[blend] + min(self._loss(scores, given, each) for each in _STEEPNESSES)

        return min(_BLENDS, key=cost)

    def _loss(self, scores: np.ndarray, targets: np.ndarray, steepness: float) -> float:
        if self.labels.multi_intent:
            return -log_expit((2 * targets - 1) * steepness * (scores - _PRESENT_FROM)).sum()
        return -(targets * log_softmax(steepness * scores, 1)).sum()
