import pytest
import torch
import transformers

from viraal_pipeline.models.onednn import use_onednn

SIZES = {"vocab_size": 50, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta", "mpnet", "distilbert", "modernbert"])
@torch.inference_mode()
def test_an_encoder_gives_the_states_that_it_gave_before(kind):
    config = transformers.AutoConfig.for_model(kind, pad_token_id=1, **SIZES)
    model = transformers.AutoModel.from_config(config).eval()
    pieces = torch.randint(2, 50, (5, 7), generator=torch.Generator().manual_seed(0))
    before = model(pieces).last_hidden_state

    use_onednn(model)

    torch.testing.assert_close(model(pieces).last_hidden_state, before)
