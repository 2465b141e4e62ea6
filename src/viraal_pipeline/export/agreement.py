"""How far an export's answers are from those of the model that it came from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.learning.feature_cache import encoded
from viraal_pipeline.learning.model import Model
from viraal_pipeline.models.inference import guess
from viraal_pipeline.runtime.exported.model import Exported, Text
from viraal_pipeline.runtime.intents import names_of


@dataclass(frozen=True)
class Agreement:
    n_texts: int
    same: float  # the share of texts with the same intent and the same slots
    cost: float  # in points: the larger of the intent's and the slots', by the model's own odds
    drift: float  # the mean change of `in_scope` or of `confidence`, whichever is larger


class Original:
    """A changed answer costs what the model thinks it less likely, so a tie costs nothing."""

    def __init__(self, model: Model, rows: Sequence[Utterance]) -> None:
        features = encoded(rows, model.reader.encode)
        self._network, self._features = model.network, features
        self._texts = [Text(row.text, row.words) for row in rows]
        n_intents = len(model.network.labels.intents)
        self._guesses = guess(model.network, features, None, n_intents, model.calibration)

    def against(self, exported: Exported) -> Agreement:
        measures = []
        for index, (decision, tags) in enumerate(exported.guess(self._texts)):
            own = self._guesses[index]
            intents = [self._chance_of_intent(index, each.intent) for each in (own, decision)]
            differing = (own.tags, tags) if tags != own.tags else ()
            paths = [self._chance_of_tags(index, each) for each in differing]
            measures.append(
                [
                    (own.intent, own.tags) == (decision.intent, tags),
                    abs(intents[0] - intents[1]),
                    paths[0] - paths[1] if paths else 0,
                    abs(own.in_scope - decision.in_scope),
                    abs(own.confidence - decision.confidence),
                ]
            )
        means = np.mean(measures, 0)
        return Agreement(len(measures), means[0], 100 * means[1:3].max(), means[3:].max())

    def _chance_of_intent(self, index: int, intent: str | None) -> float:
        chances = dict(self._guesses[index].ranking)
        if not self._network.labels.multi_intent:
            return chances.get(intent or "", 0.0)
        given = names_of(intent or "")
        return float(np.prod([p if name in given else 1 - p for name, p in chances.items()]))

    def _chance_of_tags(self, index: int, tags: list[str] | None) -> float:
        network, batch = self._network, self._features.batch([index], self._network.device)
        path = batch.rows.new_tensor([[network.labels.tags.index(tag) for tag in tags or ()]])
        return network.tags_log_prob(network(network.embed(batch), batch.mask), path).exp().item()
