import shutil

import numpy as np
import pytest
import torch

from tests.support import CPU
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models.encoder import Encoder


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


def test_a_long_texts_vector_is_the_mean_of_its_windows_by_their_length(tiny_encoder):
    first, rest = "pay my bill " * 20, "my my my"  # 60 pieces fill a window

    whole, *windows = encode(tiny_encoder, first + rest, first, rest).sentences

    assert np.allclose(whole, np.average(windows, axis=0, weights=[62, 5]), atol=5e-3)
    assert not np.allclose(whole, windows[0], atol=5e-3)


def test_the_number_of_threads_changes_no_feature(tiny_encoder, demo):
    one, three = (Encoder(str(tiny_encoder), CPU, n).encode(demo) for n in (1, 3))

    assert np.array_equal(one.table, three.table)
    assert np.array_equal(one.sentences, three.sentences)


def test_a_word_that_makes_no_piece_still_has_a_row(tiny_encoder):
    features = encode(tiny_encoder, "\ufffd", "pay")

    assert list(features.lengths) == [1, 1] and np.isfinite(features.table).all()


def test_a_folder_without_weights_says_what_it_needs(tiny_encoder, tmp_path):
    shutil.copy(tiny_encoder / "config.json", tmp_path)

    with pytest.raises(InputError, match=r"(?s)lacks some of its files.*model\.encoder=FOLDER"):
        Encoder(str(tmp_path), CPU)
