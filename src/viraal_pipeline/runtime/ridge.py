"""A second opinion on the intent, which unlike a softmax's fades far from the labelled texts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .chances import chance
from .spelling import PADDING
from .spotter import Spotter, unit

_RIDGE, _SPOTTER = "ridge.", "spotter."
_N_SHIFTS = 4


class Read(NamedTuple):
    """B texts, as the encoder read them."""

    sentences: np.ndarray  # (B, D)
    spellings: np.ndarray | None = None  # (B, K)
    words: Sequence[np.ndarray] = ()  # (T, D) for each; only a spotter reads them


@dataclass(frozen=True)
class Ridge:
    """A regression on a text's meaning and spelling. It keeps weights, and no labelled row."""

    centre: np.ndarray  # (D,)
    meaning_weights: np.ndarray  # (5 D, I)
    buckets: np.ndarray  # (V,) the n-grams that it knows, in order
    rarities: np.ndarray  # (V + 1,) theirs, then that of any other
    spelling_weights: np.ndarray  # (V + 1, I)
    bias: np.ndarray  # (I,)
    # (4,) the weights of the network's logits, these scores and the spotter's, and what is added
    # to every name but the likeliest
    vote: np.ndarray
    vote_bias: np.ndarray  # (I,)
    scope_line: np.ndarray  # (2,) slope and intercept, from a fit to the log-odds of `in_scope`
    # The fits of texts that it had not learnt, in order: those whose intent it gave rightly or
    # wrongly, and those of no intent that it knew. A threshold is advised from them.
    fits_right: np.ndarray
    fits_wrong: np.ndarray
    fits_strange: np.ndarray
    # (5 D, I) what the intents guessed for a pool add to the vote. They have no say on scope.
    pupil_weights: np.ndarray | None = None
    spotter: Spotter | None = None

    def __call__(self, logits: np.ndarray, read: Read) -> tuple[np.ndarray, np.ndarray]:
        """(B, I) the network's logits after the vote, and the ridge's own scores.

        Those are near 1 for a text's intents, and near 0 for all others.
        """
        meant = meanings(read.sentences, self.centre)
        scores = meant @ self.meaning_weights + self.bias
        for row, spelling in enumerate(() if read.spellings is None else read.spellings):
            columns, values = spelt(spelling, self.buckets, self.rarities)
            scores[row] += values @ self.spelling_weights[columns]
        network, own, spotted, further = self.vote.tolist()
        logits = network * logits + own * scores + self.vote_bias
        if self.pupil_weights is not None:
            logits += meant @ self.pupil_weights
        if self.spotter:
            logits += spotted * np.array([self.spotter.logits(each) for each in read.words])
        return logits + further * (logits < logits.max(1, keepdims=True)), scores

    def in_scope(self, fits: np.ndarray) -> np.ndarray:
        slope, intercept = self.scope_line.tolist()
        return chance(slope * fits.astype(np.float64) + intercept)

    def arrays(self) -> dict[str, np.ndarray]:
        own = {_RIDGE + name: a for name, a in vars(self).items() if isinstance(a, np.ndarray)}
        spotter = vars(self.spotter) if self.spotter else {}
        own |= {_SPOTTER + name: each for name, each in spotter.items()}
        # safetensors writes an array's memory as it lies, and LAPACK lays it out by columns.
        return {name: np.ascontiguousarray(each) for name, each in own.items()}

    @classmethod
    def taken_from(
        cls, arrays: Mapping[str, np.ndarray]
    ) -> tuple["Ridge | None", dict[str, np.ndarray]]:
        """The ridge among a network's weights, if it has one, and the other weights."""
        others = dict(arrays)
        own, spotter = (
            {name.removeprefix(part): others.pop(name) for name in arrays if name.startswith(part)}
            for part in (_RIDGE, _SPOTTER)
        )
        return cls(**own, spotter=Spotter(**spotter) if spotter else None) if own else None, others


def meanings(sentences: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """(B, 5 D) two rows' product is near c + c², for the cosine c of their texts.

    The square needs every product of two coordinates. Each one's next few stand in for all.
    """
    plain = unit(unit(sentences.astype(np.float32)) - centre)
    products = [plain * np.roll(plain, shift, 1) for shift in range(1, _N_SHIFTS + 1)]
    return np.hstack([plain, unit(np.hstack(products))])


def spelt(
    spelling: np.ndarray, buckets: np.ndarray, rarities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One text's n-grams as a sparse unit vector. All unknown ones go to the last column."""
    spelling = spelling[spelling != PADDING]
    columns = np.searchsorted(buckets, spelling)
    columns[np.searchsorted(buckets, spelling, "right") == columns] = len(buckets)
    return columns, unit(rarities[columns])
