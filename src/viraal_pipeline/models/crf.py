"""A linear-chain CRF over BIO tags (Lafferty, McCallum and Pereira, 2001)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from viraal_pipeline.runtime.decoder import LOWEST_SCORE, Decoder


@dataclass(frozen=True)
class Reference:
    """All that a divergence needs of the scores that it starts from."""

    marginals: Tensor  # (B, T, S)
    fit: Tensor  # (B,) the words' expected scores, less the log of all paths' total

    def __getitem__(self, rows: Tensor) -> "Reference":
        return Reference(self.marginals[rows], self.fit[rows])


class CRF(nn.Module):
    """Scores are (B, T, S) and masks (B, T). `I-x` may only follow `B-x` or `I-x`."""

    start_allowed: Tensor
    move_allowed: Tensor

    def __init__(self, tags: Sequence[str]) -> None:
        super().__init__()
        self.start = nn.Parameter(torch.zeros(len(tags)))
        self.moves = nn.Parameter(torch.zeros(len(tags), len(tags)))  # (from, to)
        starts = [tag[0] != "I" for tag in tags]
        moves = [[to[0] != "I" or to[2:] == before[2:] for to in tags] for before in tags]
        self.register_buffer("start_allowed", torch.tensor(starts), persistent=False)
        self.register_buffer("move_allowed", torch.tensor(moves), persistent=False)

    def log_likelihood(self, scores: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """(B,) for tag paths that are allowed."""
        scores = _centred(scores)
        emitted = scores.gather(2, tags[..., None])[..., 0]
        # index_select adds up its gradient in a fixed order on any number of threads.
        moves = (tags[:, :-1] * len(self.start) + tags[:, 1:]).flatten()
        moved = self.moves.flatten().index_select(0, moves).view(len(tags), tags.shape[1] - 1)
        entered = torch.cat([self.start.index_select(0, tags[:, 0])[:, None], moved], 1)
        log_total, _ = _Paths.apply(scores, mask, *self._weights())
        return ((emitted + entered) * mask).sum(1) - log_total

    def marginals(self, scores: Tensor, mask: Tensor) -> Tensor:
        """(B, T, S), and 0 on padding. They are constants."""
        return self.reference(scores, mask).marginals

    @torch.no_grad()
    def reference(self, scores: Tensor, mask: Tensor) -> Reference:
        scores = _centred(scores)
        log_total, marginals = _Paths.apply(scores, mask, *self._weights())
        return Reference(marginals, (marginals * scores).sum((1, 2)) - log_total)

    def divergence(self, clean: Reference, moved: Tensor, mask: Tensor) -> Tensor:
        """(B,) the KL over whole paths, from the clean scores to the moved.

        Both share the transitions, which cancel, and get no gradient.
        """
        moved = _centred(moved)
        log_total, _ = _Paths.apply(moved, mask, *(each.detach() for each in self._weights()))
        return clean.fit - (clean.marginals * moved).sum((1, 2)) + log_total

    def best_path(self, scores: Tensor, mask: Tensor) -> Tensor:
        """(B, T)"""
        paths = self.decoder().best_paths(scores.numpy(force=True), mask.numpy(force=True))
        return torch.from_numpy(paths).to(mask.device)

    def decoder(self) -> Decoder:
        start = self.start.masked_fill(~self.start_allowed, -torch.inf)
        moves = self.moves.masked_fill(~self.move_allowed, -torch.inf)
        return Decoder(start.numpy(force=True), moves.numpy(force=True))

    def _weights(self) -> tuple[Tensor, Tensor]:
        return self.start.exp() * self.start_allowed, self.moves.exp() * self.move_allowed


class _Paths(torch.autograd.Function):
    """The log of all paths' total weight (B,), and the marginals (B, T, S), by forward-backward.

    On probabilities, rescaled at each word: one matrix product, where log space needs an
    exponential for each pair of tags. The marginals are the gradient, so no word adds to a graph.
    """

    @staticmethod
    def forward(
        ctx: Any, scores: Tensor, mask: Tensor, start: Tensor, moves: Tensor
    ) -> tuple[Tensor, Tensor]:
        real = mask.T[..., None].to(scores.dtype)  # (T, B, 1)
        weights = scores.transpose(0, 1).contiguous().exp()
        alphas: list[Tensor] = []
        totals = []
        for weight in weights:
            alpha = (alphas[-1] @ moves if alphas else start) * weight
            totals.append(alpha.sum(1, keepdim=True))
            alphas.append(alpha.div_(totals[-1]))
        alpha, total = torch.stack(alphas), torch.stack(totals)
        weights = weights * (real / total)
        betas, back = [torch.ones_like(alphas[0])], moves.T.contiguous()
        for weight, ended in zip(weights.unbind()[:0:-1], (1 - real).unbind()[:0:-1], strict=True):
            betas.append(torch.addmm(ended, weight * betas[-1], back))
        beta = torch.stack(betas[::-1])
        marginals = (alpha * beta * real).transpose(0, 1)
        ctx.save_for_backward(marginals, alpha, beta, weights)
        ctx.mark_non_differentiable(marginals)
        return (total.log() * real).sum(0)[:, 0], marginals

    @staticmethod
    def backward(ctx: Any, gradient: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        marginals, alpha, beta, weights = ctx.saved_tensors
        for_start = for_moves = None
        if ctx.needs_input_grad[2] or ctx.needs_input_grad[3]:
            onward = weights * beta * gradient[:, None]
            for_start = onward[0].sum(0)
            for_moves = alpha[:-1].flatten(0, 1).T @ onward[1:].flatten(0, 1)
        return marginals * gradient[:, None, None], None, for_start, for_moves


def _centred(scores: Tensor) -> Tensor:
    shifted = scores - scores.detach().amax(2, keepdim=True)
    # The floor passes gradients on, so a gold tag far below the best is still pulled up.
    return shifted + (shifted.clamp(min=LOWEST_SCORE) - shifted).detach()
