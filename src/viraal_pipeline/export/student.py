"""A student: the encoder's first layers, tuned to give on a pool what all of them give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import kl_div

from viraal_pipeline.basics.progress import Report
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.export.encoder_graph import Reading
from viraal_pipeline.models.features import Batch, Features
from viraal_pipeline.models.network import Network, masked_mean
from viraal_pipeline.models.transformer import WEIGHTS_ONLY, quickest_dtype
from viraal_pipeline.runtime.exported.model import Text, graph_inputs
from viraal_pipeline.runtime.pieces import batches_by_length

_EPOCHS, _MOST_STEPS = 6, 6000
_PIECES_A_STEP = 512
_LEARNING_RATE, _WARM_UP = 4e-4, 0.05
_BATCHES_FOR_MAPS = 40
_TEMPERATURE = 2.0
_TEXTS_WEIGHT = 2.0  # beside the words'


@dataclass(frozen=True)
class Lessons:
    """The pool's texts, with the teacher's vectors and its network, which stays as it is."""

    rows: Sequence[Utterance]
    features: Features
    network: Network
    tokenizer: Tokenizer


def teach_student(encoder: Path, n_layers: int, lessons: Lessons, report: Report) -> Reading:
    from transformers import AutoModel

    rng, device = np.random.default_rng(0), lessons.network.device
    body = AutoModel.from_pretrained(
        encoder, num_hidden_layers=n_layers, dtype=torch.float32, **WEIGHTS_ONLY
    )
    student = _Student(body, lessons).to(device).eval()  # no dropout: it cannot learn too well
    lessons.network.requires_grad_(False).train()  # cuDNN's LSTM has gradients only so
    batches = student.batches()
    student.fit_maps([batches[i] for i in rng.permutation(len(batches))[:_BATCHES_FOR_MAPS]])
    order = np.concatenate([rng.permutation(len(batches)) for _ in range(_EPOCHS)])[:_MOST_STEPS]
    tuned = [weight for weight in student.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(tuned, betas=(0.9, 0.98), fused=True)
    for step, number in enumerate(order):
        done = (step + 0.5) / len(order)
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(done / _WARM_UP, 1 - done)
        optimiser.zero_grad()
        student.loss(batches[number]).backward()
        nn.utils.clip_grad_norm_(tuned, 1.0)
        optimiser.step()
        report(done)
    return student.reading()


class _Student(nn.Module):
    def __init__(self, body: nn.Module, lessons: Lessons) -> None:
        super().__init__()
        self.body, self._lessons = body, lessons
        # Rows of the vocabulary that had moved would show which words the pool holds.
        body.get_submodule("embeddings").requires_grad_(False)
        size = lessons.features.table.shape[1]
        self.maps = self.for_words, self.for_texts = nn.Linear(size, size), nn.Linear(size, size)
        self._windows = [lessons.tokenizer.encode(row.text) for row in lessons.rows]
        # The maps give standard scores, or Adam's even steps would swamp the narrow dimensions.
        samples = lessons.features.table[:100_000], lessons.features.sentences
        vectors = [torch.tensor(each, device=lessons.network.device).float() for each in samples]
        self._means = [each.mean(0) for each in vectors]
        self._spreads = [each.std(0) + 0.01 for each in vectors]

    def batches(self) -> list[np.ndarray]:
        short = np.flatnonzero([not each.overflowing for each in self._windows])
        lengths = np.array([len(self._windows[row]) for row in short])
        return [short[batch] for batch in batches_by_length(lengths, _PIECES_A_STEP)]

    @torch.no_grad()
    def fit_maps(self, batches: Sequence[np.ndarray]) -> None:
        pairs = [self._pairs(*self._read(rows)) for rows in batches]
        for layer, own in zip(self.maps, zip(*pairs, strict=True), strict=True):
            inputs, targets = (torch.cat(each) for each in zip(*own, strict=True))
            centred = inputs - inputs.mean(0)
            gram = centred.T @ centred
            gram.diagonal().add_(0.1 * gram.diagonal().mean())
            layer.weight.copy_(torch.linalg.solve(gram, centred.T @ targets).T)
            layer.bias.copy_(targets.mean(0) - layer.weight @ inputs.mean(0))

    def loss(self, rows: np.ndarray) -> Tensor:
        states, taught = self._read(rows)
        on_words, on_texts = (
            (layer(inputs) - targets).square().mean()
            for layer, (inputs, targets) in zip(self.maps, self._pairs(states, taught), strict=True)
        )
        words, texts = (self.maps[i](states[i]) * self._spreads[i] + self._means[i] for i in (0, 1))
        network, mask = self._lessons.network, taught.mask
        own, theirs = (
            network(network.embed(batch), mask)
            for batch in (replace(taught, vectors=words, sentences=texts), taught)
        )
        intents = (network.intent_log_probs(o.intent_logits / _TEMPERATURE) for o in (own, theirs))
        tags = ((o.slot_scores / _TEMPERATURE).log_softmax(2) for o in (own, theirs))
        on_intents = _divergence(*intents).mean()
        on_tags = masked_mean(_divergence(*tags), mask).mean()
        return on_words + _TEXTS_WEIGHT * on_texts + _TEMPERATURE**2 * (on_intents + on_tags)

    @torch.no_grad()
    def reading(self) -> Reading:
        for layer, mean, spread in zip(self.maps, self._means, self._spreads, strict=True):
            layer.weight.mul_(spread[:, None])
            layer.bias.mul_(spread).add_(mean)
        return Reading(self.body, (-1,), *self.maps)

    def _read(self, rows: np.ndarray) -> tuple[tuple[Tensor, Tensor], Batch]:
        """Its own states of the words (B, T, D) and of the texts (B, D), and the teacher's."""
        lessons, device = self._lessons, self._lessons.network.device
        texts = [Text(lessons.rows[row].text, lessons.rows[row].words) for row in rows]
        arrays = graph_inputs(texts, [[self._windows[row]] for row in rows])
        inputs = {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
        with torch.autocast("cpu", enabled=quickest_dtype(device) == torch.bfloat16):
            output = self.body(input_ids=inputs["pieces"], attention_mask=inputs["piece_mask"])
        pieces = output.last_hidden_state.float()
        states = inputs["word_shares"] @ pieces, (inputs["text_shares"] @ pieces)[:, 0]
        return states, lessons.features.batch(rows, device)

    def _pairs(self, states: tuple[Tensor, Tensor], taught: Batch) -> list[tuple[Tensor, Tensor]]:
        """For each map, its inputs and the standard scores that it should give."""
        pairs = (states[0][taught.mask], taught.vectors[taught.mask]), (states[1], taught.sentences)
        return [(x, (y - self._means[i]) / self._spreads[i]) for i, (x, y) in enumerate(pairs)]


def _divergence(own: Tensor, theirs: Tensor) -> Tensor:
    """Of log probabilities, over the last axis."""
    return kl_div(own, theirs, reduction="none", log_target=True).sum(-1)
