"""Encoders that are not a whole BERT either work, or are refused by name."""

import json
import shutil
import socket

import numpy as np
import pytest
import safetensors.torch
import torch

from tests.support import CPU
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models.encoder import Encoder, SavedEncoder

TEXTS = [Utterance("1", "pay my bill"), Utterance("2", "a longer text pads the first one")]
T5 = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 3, "num_heads": 2}
SMALL = {
    "T5Model": T5,
    "T5EncoderModel": T5,
    "BartModel": {"d_model": 16, "encoder_layers": 3, "decoder_layers": 1},
    "GPT2Model": {"n_embd": 16, "n_layer": 3, "n_head": 2},
    "XLNetModel": {"d_model": 16, "n_layer": 3, "n_head": 2, "d_inner": 16},
    "FunnelBaseModel": {"d_model": 16, "block_sizes": [1, 1], "n_head": 2, "d_inner": 16},
    "ResNetModel": {"hidden_sizes": [8], "depths": [1], "embedding_size": 8},
}


@pytest.fixture
def folder(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "mine")


def save_as(kind, folder):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    if kind == "GPT2Model":  # which has no piece to pad with
        bare = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer.backend_tokenizer)
        bare.pad_token = None
        bare.save_pretrained(folder)
    architecture = getattr(transformers, kind)
    model = architecture(architecture.config_class(vocab_size=len(tokenizer), **SMALL[kind]))
    model.save_pretrained(folder)
    return model.eval(), tokenizer


def edit_weights(folder, edit):
    path = folder / "model.safetensors"
    safetensors.torch.save_file(edit(safetensors.torch.load(path.read_bytes())), path)


def without(part):
    return lambda weights: {name: value for name, value in weights.items() if part not in name}


@pytest.mark.parametrize("kind", list(SMALL)[:5])
def test_other_architectures_give_their_own_states_whatever_the_padding(folder, kind):
    model, tokenizer = save_as(kind, folder)
    reader = model.encoder if kind in ("T5Model", "BartModel") else model
    with torch.no_grad():
        ids = tokenizer(TEXTS[0].text, return_tensors="pt").input_ids
        layers = reader(ids, output_hidden_states=True).hidden_states

    features = Encoder(str(folder), CPU).encode(TEXTS)

    assert np.allclose(features.table[:3], ((layers[1] + layers[2]) / 2)[0, 1:4], atol=5e-3)
    assert np.allclose(features.sentences[0], layers[3][0].mean(0), atol=5e-3)


@pytest.mark.parametrize("kind", list(SMALL)[5:])
def test_one_that_gives_no_state_for_each_piece_is_refused(folder, kind):
    save_as(kind, folder)

    with pytest.raises(InputError, match=r"Cannot use the encoder .*mine"):
        Encoder(str(folder), CPU).encode(TEXTS)


def test_missing_weights_are_refused_by_name(folder):
    edit_weights(folder, without("layer.1.output.dense"))

    with pytest.raises(InputError, match=r"mine: its files lack .*layer\.1\.output\.dense"):
        Encoder(str(folder), CPU).encode(TEXTS)


def test_weights_that_are_never_used_may_be_missing(folder, tiny_encoder):
    edit_weights(folder, without("pooler"))

    ours, whole = (Encoder(str(each), CPU).encode(TEXTS) for each in (folder, tiny_encoder))

    assert np.array_equal(ours.sentences, whole.sentences)


def test_states_too_large_for_half_precision_are_kept(folder, tiny_encoder):
    last = "encoder.layer.2.output.LayerNorm.weight"
    edit_weights(folder, lambda weights: weights | {last: weights[last] * 1e6})

    large, plain = (Encoder(str(each), CPU).encode(TEXTS) for each in (folder, tiny_encoder))

    assert np.abs(large.sentences).max() > np.finfo(np.float16).max
    assert np.allclose(large.sentences / 1e6, plain.sentences.astype(float), atol=5e-3)


@pytest.mark.parametrize("use", ["encode", "save"])
def test_an_encoder_replaced_during_a_run_is_refused(folder, tmp_path, use):
    encoder = Encoder(str(folder), CPU)
    assert encoder.fingerprint
    edit_weights(folder, lambda weights: {name: value * 2 for name, value in weights.items()})

    with pytest.raises(InputError, match="mine: its files changed"):
        encoder.encode(TEXTS) if use == "encode" else encoder.save(tmp_path / "saved")


@pytest.mark.parametrize("attention", [None, "kernels-community/flash-attn2"])
def test_a_cached_or_saved_encoder_asks_the_network_for_nothing(
    mirror, folder, tmp_path, monkeypatch, attention
):
    config = json.loads((folder / "config.json").read_text()) | {"attn_implementation": attention}
    (folder / "config.json").write_text(json.dumps(config))
    mirror.publish("team/tiny", folder)
    Encoder("team/tiny", CPU).save(tmp_path / "saved")
    attempts = []

    def refuse(*arguments, **options):
        attempts.append(arguments)
        raise RuntimeError("no network")

    mirror.asked.clear()
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)

    for encoder in (Encoder("team/tiny", CPU), SavedEncoder(tmp_path / "saved", CPU)):
        assert len(encoder.encode(TEXTS)) == 2
        # Kernels are fetched only on some GPUs, so a quiet network here would not show them off.
        assert not getattr(encoder.transformer.model, "use_kernels", False)
    assert not attempts and not mirror.asked
