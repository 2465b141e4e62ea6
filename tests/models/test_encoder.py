import logging
import shutil

import numpy as np
import pytest
import torch

from benchmarks.languages import MULTILINGUAL, measure
from tests.support import CPU
from viraal_pipeline import read_corpus
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.errors import InputError
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.inputs import warn_if_unread
from viraal_pipeline.training.recipes import FastRecipe, ModelSettings


def encode(folder, *texts):
    return Encoder(str(folder), CPU).encode([Utterance("1", text) for text in texts])


def test_a_word_is_the_mean_of_its_pieces_in_two_middle_layers(tiny_encoder):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder)
    model = transformers.AutoModel.from_pretrained(tiny_encoder)
    assert tokenizer.tokenize("pay zqx") == ["pay", "z", "##q", "##x"]
    with torch.no_grad():
        layers = model(**tokenizer("pay zqx", return_tensors="pt"), output_hidden_states=True)[2]
    pieces = ((layers[1] + layers[2]) / 2)[0].numpy()

    features = encode(tiny_encoder, "pay zqx", "a longer text pads the first one in its batch")

    assert np.allclose(features.table[:2], [pieces[1], pieces[2:5].mean(0)], atol=5e-3)
    assert np.allclose(features.sentences[0], layers[3][0].mean(0), atol=5e-3)


def test_every_word_of_a_text_longer_than_the_window_is_read(tiny_encoder):
    features = encode(tiny_encoder, "pay my bill " * 100, "pay")

    assert list(features.lengths) == [300, 1]
    assert np.abs(features.table).sum(1).all()


def test_a_word_that_makes_no_piece_still_has_a_row(tiny_encoder):
    features = encode(tiny_encoder, "\ufffd", "pay")

    assert list(features.lengths) == [1, 1] and np.isfinite(features.table).all()


def test_a_folder_without_weights_says_what_it_needs(tiny_encoder, tmp_path):
    shutil.copy(tiny_encoder / "config.json", tmp_path)

    with pytest.raises(InputError, match=r"(?s)lacks some of its files.*model\.encoder=FOLDER"):
        Encoder(str(tmp_path), CPU)


def pretrained(name):
    try:
        return Encoder(name, CPU)
    except InputError:
        pytest.skip(f"needs {name} from Hugging Face")


@pytest.fixture(scope="module")
def english():
    return pretrained(ModelSettings().encoder)


@pytest.fixture(scope="module")
def multilingual():
    return pretrained(MULTILINGUAL)


def is_warned_of(encoder, path, caplog):
    caplog.clear()
    with caplog.at_level(logging.WARNING):
        warn_if_unread(encoder.name, encoder.unread_share(read_corpus(path)))
    return "cannot read" in caplog.text


def test_a_multilingual_encoder_learns_what_the_default_cannot_read(shared_data, multilingual):
    (scores,) = measure(shared_data / "xsid", "zh", multilingual, FastRecipe(steps=150), n_seeds=1)

    assert scores["intent_accuracy"] > 0.8 and scores["slot_f1"] > 0.5


@pytest.mark.parametrize("language", ["de", "ar", "zh"])
def test_only_an_encoder_that_cannot_read_is_warned_of(
    shared_data, english, multilingual, language, caplog
):
    path = shared_data / f"xsid/{language}.valid.conll"

    assert is_warned_of(english, path, caplog) == (language != "de")  # it knows the letters
    assert not is_warned_of(multilingual, path, caplog)


@pytest.mark.parametrize(
    "name", ["snips/valid.w-intent.iob", "atis/atis-2.dev.w-intent.iob", "banking77/test.csv"]
)
def test_english_brings_no_warning(shared_data, english, name, caplog):
    assert not is_warned_of(english, shared_data / name, caplog)
