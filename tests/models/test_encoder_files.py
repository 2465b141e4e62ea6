import numpy as np
import pytest

from tests.support import CPU
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models.encoder import Encoder

TEXTS = [Utterance("1", "pay my bill")]


def vectors(name):
    return Encoder(str(name), CPU).encode(TEXTS).table


def test_a_mirror_without_a_listing_gives_the_encoder_and_no_pickle(mirror, tiny_encoder):
    (mirror.publish("team/tiny", tiny_encoder) / "pytorch_model.bin").write_text("a pickle")

    encoder = Encoder("team/tiny", CPU)

    assert encoder.fingerprint == Encoder(str(tiny_encoder), CPU).fingerprint
    assert not any("pytorch_model" in path for path in mirror.asked)


def test_weights_in_shards_are_all_fetched_after_an_interruption(mirror, tiny_encoder):
    import transformers

    folder = mirror.publish("team/tiny", tiny_encoder)
    (folder / "model.safetensors").unlink()
    model = transformers.AutoModel.from_pretrained(tiny_encoder)
    model.save_pretrained(folder, max_shard_size="100KB")
    mirror.failing = {max(folder.glob("*.safetensors")).name: 400}
    with pytest.raises(InputError, match="cannot be downloaded"):
        Encoder("team/tiny", CPU)
    mirror.failing = {}

    assert np.array_equal(vectors("team/tiny"), vectors(tiny_encoder))


def test_a_file_that_fails_is_not_taken_for_one_that_the_encoder_lacks(mirror, tiny_encoder):
    mirror.publish("team/tiny", tiny_encoder)
    mirror.failing = {"tokenizer_config.json": 400}
    with pytest.raises(InputError, match=r"cannot be downloaded.*tokenizer_config.json"):
        Encoder("team/tiny", CPU)
    mirror.failing = {}

    assert Encoder("team/tiny", CPU).fingerprint == Encoder(str(tiny_encoder), CPU).fingerprint


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("team/other", "cannot be downloaded"),
        ("no/such/folder", "is not a folder"),
        ("team/tiny", r"lacks some of its files \(model.safetensors\)"),
    ],
)
def test_an_encoder_that_cannot_be_had_is_refused_with_advice(mirror, tiny_encoder, name, cause):
    (mirror.publish("team/tiny", tiny_encoder) / "model.safetensors").unlink()

    with pytest.raises(InputError, match=rf"(?s){name}.*{cause}.*model\.encoder=FOLDER"):
        Encoder(name, CPU)
