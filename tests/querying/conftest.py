import pytest
import torch

from viraal_pipeline.models.inference import Chunk


@pytest.fixture
def make_chunk():
    def make(intent_probs, slot_probs, lengths, n_states=8, seed=0):
        intent_probs, slot_probs = torch.as_tensor(intent_probs), torch.as_tensor(slot_probs)
        n_rows, n_words, _ = slot_probs.shape
        generator = torch.Generator().manual_seed(seed)
        return Chunk(
            intent_probs=intent_probs,
            slot_probs=slot_probs,
            best_tags=slot_probs.argmax(2),
            best_tags_log_prob=torch.zeros(n_rows),
            sentence_state=torch.randn(n_rows, n_states, generator=generator),
            word_states=torch.randn(n_rows, n_words, n_states, generator=generator),
            mask=torch.arange(n_words) < torch.tensor(lengths)[:, None],
        )

    return make
