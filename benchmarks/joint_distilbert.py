"""The model that most teams would use: DistilBERT with joint heads, fine-tuned."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from benchmarks.common import TABLE_SEED
from viraal_pipeline.corpus.bio import tags_to_spans
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models.labels import Example, LabelSet

NAME = "distilbert/distilbert-base-uncased"
BATCH_SIZE, ANSWERS_AT_ONCE = 16, 64


class JointDistilBert(nn.Module):
    """The intent from the first piece of the text, and each tag from the first of its word."""

    def __init__(self, rows: Sequence[Utterance]) -> None:
        super().__init__()
        torch.manual_seed(TABLE_SEED)
        self.rows = rows
        self.labels = LabelSet.of(Example.of(0, row) for row in rows)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
        self.body = transformers.AutoModel.from_pretrained(NAME)
        self.dropout = nn.Dropout(0.1)
        self.intent_head = nn.Linear(self.body.config.dim, self.labels.n_intents)
        self.slot_head = nn.Linear(self.body.config.dim, self.labels.n_tags)

    def forward(self, rows: Sequence[Utterance]) -> tuple[Tensor, Tensor]:
        """Logits: (B, I), and (W, S) for all the rows' words end to end."""
        words = [[row.text[start:end] for start, end in row.words] for row in rows]
        pieces = self.tokenizer(words, is_split_into_words=True, padding=True, return_tensors="pt")
        states = self.body(pieces["input_ids"], pieces["attention_mask"]).last_hidden_state
        states = self.dropout(states)
        firsts = []
        for position, row in enumerate(words):
            owners = pieces.word_ids(position)
            firsts += [(position, owners.index(i) if i in owners else 0) for i in range(len(row))]
        return self.intent_head(states[:, 0]), self.slot_head(states[*torch.tensor(firsts).T])

    def fine_tune(self, learning_rate: float) -> Iterator[int]:
        """Yields after each epoch, of which the first warms up."""
        optimiser = torch.optim.AdamW(self.parameters(), learning_rate, fused=True)
        n_batches = -(-len(self.rows) // BATCH_SIZE)
        warm_up = torch.optim.lr_scheduler.LinearLR(optimiser, 1 / n_batches, 1, n_batches)
        for epoch in itertools.count(1):
            self.train()
            for batch in torch.randperm(len(self.rows)).tensor_split(n_batches):
                optimiser.zero_grad()
                self._loss([self.rows[index] for index in batch]).backward()
                nn.utils.clip_grad_norm_(self.parameters(), 1.0)
                optimiser.step()
                warm_up.step()
            self.eval()
            yield epoch

    @torch.inference_mode()
    def predict(self, rows: Sequence[Utterance]) -> list[Utterance]:
        answers = {}
        by_length = np.argsort([len(row.text) for row in rows])
        for batch in np.array_split(by_length, -(-len(rows) // ANSWERS_AT_ONCE)):
            intents, tags = (each.argmax(1).tolist() for each in self([rows[i] for i in batch]))
            names = (self.labels.tags[tag] for tag in tags)
            for index, intent in zip(batch, intents, strict=True):
                row = rows[index]
                slots = tags_to_spans(row.words, list(itertools.islice(names, len(row.words))))
                answers[index] = Utterance(row.id, row.text, self.labels.intents[intent], slots)
        return [answers[index] for index in range(len(rows))]

    def _loss(self, rows: Sequence[Utterance]) -> Tensor:
        examples = [Example.of(0, row) for row in rows]
        intents = [self.labels.intents.index(example.intent) for example in examples]
        tags = [self.labels.tags.index(tag) for example in examples for tag in example.tags]
        golds = torch.tensor(intents), torch.tensor(tags)
        return sum(cross_entropy(*pair) for pair in zip(self(rows), golds, strict=True))
