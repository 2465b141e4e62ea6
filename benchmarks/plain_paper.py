"""The paper's model and joint VAT loss as one would first write them, to time and test ours by."""

import torch
from torch import Generator, Tensor, nn
from torch.nn.functional import cross_entropy, kl_div, normalize
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from viraal_pipeline.models.labels import Example
from viraal_pipeline.models.paper_network import PaperNetwork

EPSILON, XI = 5.0, 1e-5
_UNLABELLED = -100


def plain_name(name: str) -> str:
    """What the plain network calls one of the product's weights."""
    module, *_, weight = name.split(".")
    suffix = "_reverse" if ".reverse." in name else "_l0" if module == "decoder" else ""
    return f"{module}.{weight}{suffix}"


class PlainNetwork(nn.Module):
    def __init__(self, like: PaperNetwork) -> None:
        super().__init__()
        self.labels = labels = like.labels
        n_words, n_inputs = like.embedding.weight.shape
        n_states, n_tag_inputs = like.decoder.hidden_size, like.tag_embedding.embedding_dim
        self.embedding = nn.Embedding(n_words, n_inputs)
        self.encoder = nn.LSTM(n_inputs, n_states // 2, batch_first=True, bidirectional=True)
        self.attention = nn.Linear(n_states, n_states, bias=False)
        self.intent_head = nn.Linear(2 * n_states, labels.n_intents)
        self.tag_embedding = nn.Embedding(labels.n_tags, n_tag_inputs)
        self.decoder = nn.LSTM(n_tag_inputs + 2 * n_states, n_states, batch_first=True)
        self.slot_head = nn.Linear(2 * n_states, labels.n_tags)
        self.to(like.embedding.weight.dtype)
        self.load_state_dict({plain_name(name): w for name, w in like.state_dict().items()})

    def forward(self, inputs: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        lengths = mask.sum(1)
        packed = pack_padded_sequence(inputs, lengths, batch_first=True, enforce_sorted=False)
        states, _ = pad_packed_sequence(self.encoder(packed)[0], batch_first=True)

        def attend(query: Tensor) -> Tensor:
            scores = (states @ (query @ self.attention.weight)[..., None])[..., 0]
            return (scores.masked_fill(~mask, -torch.inf).softmax(1)[:, None] @ states)[:, 0]

        last = states[torch.arange(len(states)), lengths - 1]
        context = attend(last)
        intents = self.intent_head(torch.cat([last, context], 1))
        tag = states.new_zeros(len(states), self.tag_embedding.embedding_dim)
        memory, slots = None, []
        for state in states.unbind(1):
            decoded, memory = self.decoder(torch.cat([tag, context, state], 1)[:, None], memory)
            slots.append(self.slot_head(torch.cat([decoded[:, 0], context], 1)))
            tag, context = self.tag_embedding(slots[-1].argmax(1)), attend(decoded[:, 0])
        return intents, torch.stack(slots, 1)


def plain_loss(
    network: PlainNetwork,
    words: Tensor,
    mask: Tensor,
    examples: list[Example | None],
    generator: Generator,
) -> Tensor:
    """CE on the rows that have an example, plus VAT on all."""
    inputs = network.embedding(words)
    intents, slots = network(inputs, mask)

    def divergence(shift: Tensor, start: Tensor) -> Tensor:
        moved_intents, moved_slots = network(start + shift, mask)
        intent, tags = (
            kl_div(q.log_softmax(-1), p.detach().log_softmax(-1), reduction="none", log_target=True)
            for p, q in ((intents, moved_intents), (slots, moved_slots))
        )
        return (intent.sum(1) + (tags.sum(2) * mask).sum(1) / mask.sum(1)).mean()

    def unit(direction: Tensor) -> Tensor:
        return normalize((direction * mask[..., None]).flatten(1), eps=1e-30).view_as(direction)

    probe = (XI * unit(torch.randn(inputs.shape, generator=generator).to(inputs))).requires_grad_()
    (gradient,) = torch.autograd.grad(divergence(probe, inputs.detach()), probe)
    loss = divergence(EPSILON * unit(gradient), inputs)

    if any(examples):
        gold_intents = torch.full(mask.shape[:1], _UNLABELLED)
        gold_tags = torch.full(mask.shape, _UNLABELLED)
        for row, example in enumerate(examples):
            if example:
                gold_intents[row] = network.labels.intents.index(example.intent)
                tags = [network.labels.tags.index(tag) for tag in example.tags]
                gold_tags[row, : len(tags)] = torch.tensor(tags)
        loss = loss + cross_entropy(intents, gold_intents)
        loss = loss + cross_entropy(slots.transpose(1, 2), gold_tags)
    return loss
