"""The loss on labelled rows, any of which may lack its intent or its slots."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from viraal_pipeline.models.labels import Example
from viraal_pipeline.models.network import Network, Output


def supervised_loss(network: Network, output: Output, examples: Sequence[Example]) -> Tensor:
    """The mean loss of an intent, plus the mean loss of a word."""
    device, labels = output.mask.device, network.labels
    intents, tags = [each.intent for each in examples], [each.tags for each in examples]
    has_intent = [intent is not None for intent in intents]
    targets = network.intent_outcomes(torch.from_numpy(labels.targets(intents)))
    targets = (targets * torch.tensor(has_intent)[:, None]).to(device)
    log_probs = network.intent_log_probs(output.intent_logits)
    loss = -(targets * log_probs).sum() / max(1, sum(has_intent))

    n_words = sum(len(row) for row in tags if row is not None)
    if n_words and labels.n_tags > 1:
        tag_ids = np.zeros(output.mask.shape, np.int64)
        for position, row in enumerate(tags):
            if row is not None:
                tag_ids[position, : len(row)] = [labels.tags.index(tag) for tag in row]
        log_prob = network.tags_log_prob(output, torch.from_numpy(tag_ids).to(device))
        known = torch.tensor([row is not None for row in tags], device=device)
        loss = loss - (log_prob * known).sum() / n_words
    return loss
