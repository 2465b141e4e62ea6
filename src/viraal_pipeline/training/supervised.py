"""The loss on labelled rows, any of which may lack its intent or its slots."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from viraal_pipeline.models.network import Network, Output


class SupervisedLoss:
    def __init__(self, network: Network, slot_weight: float) -> None:
        self._network, self._slot_weight = network, slot_weight
        self._tag_ids = {tag: i for i, tag in enumerate(network.labels.tags)}

    def __call__(
        self, output: Output, intents: Sequence[str | None], tags: Sequence[Sequence[str] | None]
    ) -> Tensor:
        """The mean loss of an intent, plus the weighed mean loss of a word."""
        device = output.mask.device
        network, has_intent = self._network, [intent is not None for intent in intents]
        targets = network.intent_outcomes(torch.from_numpy(network.labels.targets(intents)))
        targets = (targets * torch.tensor(has_intent)[:, None]).to(device)
        log_probs = network.intent_log_probs(output.intent_logits)
        loss = -(targets * log_probs).sum() / max(1, sum(has_intent))

        n_words = sum(len(row) for row in tags if row is not None)
        if n_words and len(self._tag_ids) > 1:
            tag_ids = np.zeros(output.mask.shape, np.int64)
            for position, row in enumerate(tags):
                if row is not None:
                    tag_ids[position, : len(row)] = [self._tag_ids[tag] for tag in row]
            log_prob = self._network.tags_log_prob(output, torch.from_numpy(tag_ids).to(device))
            known = torch.tensor([row is not None for row in tags], device=device)
            loss = loss - self._slot_weight * (log_prob * known).sum() / n_words
        return loss
