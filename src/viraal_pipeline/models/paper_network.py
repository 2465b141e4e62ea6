"""The paper's network: an attention BiLSTM with an aligned slot decoder (Liu and Lane, 2016)."""

import torch
from torch import Generator, Tensor, nn

from viraal_pipeline.models.features import Batch, Features
from viraal_pipeline.models.labels import LabelSet
from viraal_pipeline.models.network import BiLSTM, Network, Output, attend


class PaperNetwork(Network):
    def __init__(
        self, labels: LabelSet, n_words: int, n_inputs: int, n_hidden: int, n_tag_inputs: int
    ) -> None:
        super().__init__(
            labels, n_words=n_words, n_inputs=n_inputs, n_hidden=n_hidden, n_tag_inputs=n_tag_inputs
        )
        n_states = 2 * n_hidden
        self.embedding = nn.Embedding(n_words, n_inputs)
        self.encoder = BiLSTM(n_inputs, n_hidden)
        self.attention = nn.Linear(n_states, n_states, bias=False)
        self.intent_head = nn.Linear(2 * n_states, labels.n_intents)
        self.tag_embedding = nn.Embedding(labels.n_tags, n_tag_inputs)
        # Reads [previous tag; context; aligned state]. `_decode` uses its weights piecewise.
        self.decoder = nn.LSTMCell(n_tag_inputs + 2 * n_states, n_states)
        self.slot_head = nn.Linear(2 * n_states, labels.n_tags)

    @torch.no_grad()
    def initialise(self, pool: Features, generator: Generator) -> None:
        super().initialise(pool, generator)
        self.embedding.weight.copy_(torch.tensor(pool.table))
        nn.init.xavier_uniform_(self.attention.weight, generator=generator)

    def embed(self, batch: Batch) -> Tensor:
        return self.embedding(batch.rows)

    def forward(self, inputs: Tensor, mask: Tensor, dropout: Generator | None = None) -> Output:
        states = self.encoder(inputs, mask)  # (B, T, H)
        last = states[torch.arange(len(mask), device=mask.device), mask.sum(1) - 1]  # (B, H)
        scores = ((last @ self.attention.weight)[:, None] * states).sum(2)
        context = attend(scores, states, mask)
        summary = torch.cat([last, context], 1)
        if self.labels.n_tags > 1:
            slot_scores, word_states = self._decode(states, context, mask)
        else:
            slot_scores, word_states = states.new_zeros(*mask.shape, 1), states
        return Output(self.intent_head(summary), slot_scores, summary, word_states, mask)

    def _decode(self, states: Tensor, context: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Greedy decoding, with all that does not depend on the last step taken out of the loop."""
        size = states.shape[2]
        from_tag, from_context, from_state = self.decoder.weight_ih.split(
            [self.tag_embedding.embedding_dim, size, size], dim=1
        )
        bias = self.decoder.bias_ih + self.decoder.bias_hh
        aligned_gates = nn.functional.linear(states.transpose(0, 1), from_state, bias)  # (T, B, 4H)
        tag_gates = self.tag_embedding.weight @ from_tag.T  # (S, 4H)
        recurrent = torch.cat([from_context, self.decoder.weight_hh], 1).T  # (2H, 4H)
        keys = self.attention(states)  # (B, T, H)

        hidden = cell = torch.zeros_like(context)
        scores: list[Tensor] = []
        word_states = []
        for gates in aligned_gates.unbind(0):
            if scores:
                gates = gates + tag_gates.index_select(0, scores[-1].argmax(1))
                context = attend((hidden[:, None] * keys).sum(2), states, mask)
            gates = torch.addmm(gates, torch.cat([context, hidden], 1), recurrent)
            admit, keep, candidate, emit = gates.chunk(4, dim=1)
            cell = keep.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
            hidden = emit.sigmoid() * cell.tanh()
            word_states.append(torch.cat([hidden, context], 1))
            scores.append(self.slot_head(word_states[-1]))
        return torch.stack(scores, 1), torch.stack(word_states, 1)
