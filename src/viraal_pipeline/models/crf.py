"""A linear-chain CRF over BIO tags (Lafferty, McCallum and Pereira, 2001)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

# Keeps each step's total above float32's smallest number, even when the best tag is forbidden.
_LOWEST_SCORE = -50.0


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
        _, totals = self._sweep(scores.exp(), self.start, self.moves)
        emitted = scores.gather(2, tags[..., None])[..., 0]
        # index_select adds up its gradient in a fixed order on any number of threads.
        moves = (tags[:, :-1] * len(self.start) + tags[:, 1:]).flatten()
        moved = self.moves.flatten().index_select(0, moves).view(len(tags), tags.shape[1] - 1)
        entered = torch.cat([self.start.index_select(0, tags[:, 0])[:, None], moved], 1)
        return ((emitted + entered - totals.log()) * mask).sum(1)

    def marginals(self, scores: Tensor, mask: Tensor) -> Tensor:
        """(B, T, S), by the forward-backward algorithm."""
        weights = _centred(scores).exp()
        alphas, _ = self._sweep(weights, self.start, self.moves)
        moves = self.moves.exp() * self.move_allowed
        betas = [torch.ones_like(weights[:, 0])]
        for weight, real in zip(weights.unbind(1)[:0:-1], mask.unbind(1)[:0:-1], strict=True):
            beta = (weight * betas[-1]) @ moves.T
            betas.append(torch.where(real[:, None], beta / beta.sum(1, keepdim=True), 1.0))
        joint = alphas * torch.stack(betas[::-1], 1)
        return joint / joint.sum(2, keepdim=True)

    def divergence(self, clean: Tensor, marginals: Tensor, moved: Tensor, mask: Tensor) -> Tensor:
        """(B,) the KL over whole paths, from the clean scores, with their marginals, to the moved.

        Both share the transitions, which cancel, and get no gradient.
        """
        clean, moved = _centred(clean), _centred(moved)
        clean_totals, moved_totals = (
            self._sweep(scores.exp(), self.start.detach(), self.moves.detach())[1]
            for scores in (clean, moved)
        )
        gaps = (marginals * (clean - moved)).sum(2) + moved_totals.log() - clean_totals.log()
        return (gaps * mask).sum(1)

    @torch.no_grad()
    def best_path(self, scores: Tensor, mask: Tensor) -> Tensor:
        """(B, T), by Viterbi's algorithm."""
        moves_to = self.moves.masked_fill(~self.move_allowed, -torch.inf).T.contiguous()
        bests = [scores[:, 0] + self.start.masked_fill(~self.start_allowed, -torch.inf)]
        for step in range(1, mask.shape[1]):
            bests.append((bests[-1][:, None] + moves_to).amax(2) + scores[:, step])
        path = [bests[-1].argmax(1)]
        for step in range(mask.shape[1] - 2, -1, -1):
            onward = torch.where(mask[:, step + 1, None], moves_to[path[-1]], 0.0)
            path.append((bests[step] + onward).argmax(1))
        return torch.stack(path[::-1], 1) * mask

    def _sweep(self, weights: Tensor, start: Tensor, moves: Tensor) -> tuple[Tensor, Tensor]:
        """The forward algorithm on probabilities, rescaled at each step: one matrix product a
        word, where log space needs an exponential for each pair of tags."""
        moves = moves.exp() * self.move_allowed
        alphas: list[Tensor] = []
        totals = []
        for weight in weights.unbind(1):
            prior = alphas[-1] @ moves if alphas else start.exp() * self.start_allowed
            alpha = prior * weight
            totals.append(alpha.sum(1, keepdim=True))
            alphas.append(alpha / totals[-1])
        return torch.stack(alphas, 1), torch.cat(totals, 1)  # (B, T, S), (B, T)


def _centred(scores: Tensor) -> Tensor:
    shifted = scores - scores.detach().amax(2, keepdim=True)
    # The floor passes gradients on, so a gold tag far below the best is still pulled up.
    return shifted + (shifted.clamp(min=_LOWEST_SCORE) - shifted).detach()
