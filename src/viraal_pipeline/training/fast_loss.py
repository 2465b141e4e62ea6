"""The fast recipe's loss, in two passes over labelled and unlabelled rows together.

The first finds the move that harms each row most. The second learns, from the moved row, its
label or, where it has none, the first pass's answer: that is VAT.
"""

from dataclasses import dataclass

import torch
from torch import Generator, Tensor
from torch.nn.functional import one_hot

from viraal_pipeline.models.crf import Reference
from viraal_pipeline.models.fast_network import WORD_SPREAD, FastNetwork
from viraal_pipeline.models.features import Batch
from viraal_pipeline.training.perturbations import frozen

_SENTENCE_SHARE = 2 / 3  # of ε: intents bear a smaller move than slots gain from


@dataclass(frozen=True)
class Lesson:
    """B rows, of which any may lack its intent or its tags."""

    batch: Batch
    intents: Tensor  # (B, I) probabilities
    intent_weights: Tensor  # (B,) 0 where there is none
    tags: Tensor  # (B, T)
    has_tags: Tensor  # (B,)
    epsilons: Tensor  # (B,) the root mean square of the words' move, in standard deviations
    weights: Tensor  # (B,)
    has_dropout: Tensor  # (B,)


@dataclass(frozen=True)
class Probe:
    """What the first pass finds, which is a constant from there on."""

    intent_log_probs: Tensor  # (B, K)
    vat_weights: Tensor  # (B,) of the intent's divergence
    tags: Reference | None
    word_moves: Tensor  # (B, T, D)
    sentence_moves: Tensor  # (B, D)


@dataclass(frozen=True)
class FastLoss:
    network: FastNetwork
    word_weight: float  # a word's loss against an intent's
    vat_word_weight: float
    intent_weights: Tensor  # (I,) how much VAT counts a row's intent, by what is predicted

    def __call__(
        self, lesson: Lesson, generator: Generator, with_vat: bool
    ) -> tuple[Tensor, Tensor]:
        """The loss against the labels, and VAT's where there are none."""
        network, mask = self.network, lesson.batch.mask
        words, sentences = network.standardised(lesson.batch)
        probe = None
        if with_vat or lesson.epsilons.any():
            probe = self.probe(lesson, words, sentences, generator, with_vat)
            words, sentences = words + probe.word_moves, sentences + probe.sentence_moves
        output = network.read(words, sentences, mask, generator, lesson.has_dropout)
        log_probs = network.intent_log_probs(output.intent_logits)
        ce = -(network.intent_outcomes(lesson.intents) * log_probs).sum(1) * lesson.intent_weights
        vat = torch.zeros_like(ce)
        if network.labels.n_tags > 1 and len(rows := lesson.has_tags.nonzero()[:, 0]):
            fit = network.crf.log_likelihood(
                output.slot_scores[rows], lesson.tags[rows], mask[rows]
            )
            ce = ce.index_add(0, rows, fit, alpha=-self.word_weight)
        if probe and with_vat:
            clean = probe.intent_log_probs
            vat = (clean.exp() * (clean - log_probs)).sum(1) * probe.vat_weights
            if probe.tags and len(rows := (~lesson.has_tags).nonzero()[:, 0]):
                gap = network.crf.divergence(probe.tags[rows], output.slot_scores[rows], mask[rows])
                vat = vat.index_add(0, rows, gap, alpha=self.vat_word_weight)
        return ce @ lesson.weights, vat @ lesson.weights

    def probe(
        self, lesson: Lesson, words: Tensor, sentences: Tensor, generator: Generator, with_vat: bool
    ) -> Probe:
        """A move against the labels; without them, against the best intent, and along which the
        tags are unsteady. So the clean pass gives the direction, and no random move is tried."""
        network, mask = self.network, lesson.batch.mask
        inputs = words.detach().requires_grad_(), sentences.detach().requires_grad_()
        with frozen(network):
            output = network.read(*inputs, mask)
        logits = output.intent_logits.detach()
        probs = network.intent_probs(logits)
        if network.labels.multi_intent:
            best, vat_weights = probs.round(), probs.new_ones(len(probs))
        else:
            best = one_hot(probs.argmax(1), probs.shape[1])
            vat_weights = probs @ self.intent_weights
        vat_weights = vat_weights * (lesson.intent_weights == 0) * with_vat
        pull = (probs - lesson.intents) * lesson.intent_weights[:, None]
        # One number: given gradients for several outputs, torch takes a second to import sympy.
        harm = (output.intent_logits * (pull + (probs - best) * vat_weights[:, None])).sum()
        tags = None
        if network.labels.n_tags > 1:
            tags = network.crf.reference(output.slot_scores, mask)
            pull = tags.marginals - one_hot(lesson.tags, network.labels.n_tags) * mask[..., None]
            pull *= self.word_weight * lesson.has_tags[:, None, None]
            if with_vat and len(rows := (~lesson.has_tags).nonzero()[:, 0]):
                pull[rows] = self.vat_word_weight * _fisher_sample(tags.marginals[rows], generator)
            harm = harm + (output.slot_scores * pull).sum()
        for_words, for_sentences = torch.autograd.grad(harm, inputs)
        # Scaled apart, or whichever of the two the network leans on would take the whole move.
        norms = lesson.epsilons * words.shape[2] ** 0.5
        word_moves = _with_norm(for_words, WORD_SPREAD * norms * mask.sum(1).sqrt())
        sentence_moves = _with_norm(for_sentences, norms * _SENTENCE_SHARE)
        log_probs = network.intent_log_probs(logits)
        return Probe(log_probs, vat_weights, tags, word_moves, sentence_moves)


def _with_norm(gradient: Tensor, norms: Tensor) -> Tensor:
    """In place. A row of zeros stays so."""
    rows = gradient.flatten(1)
    lengths = torch.linalg.vector_norm(rows, dim=1)
    return rows.mul_((norms / lengths.clamp(min=1e-15))[:, None]).view(gradient.shape)


def _fisher_sample(probs: Tensor, generator: Generator) -> Tensor:
    """Noise with the covariance diag(p) − ppᵀ, which is the curvature of a KL in the scores."""
    noise = probs.sqrt() * torch.randn(probs.shape, generator=generator).to(probs)
    return noise - probs * noise.sum(-1, keepdim=True)
