import numpy as np
import pytest

from tests.support import CPU, labelled
from viraal_pipeline import read_corpus
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.progress import ignore_progress
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.vocabulary import Vocabulary

WORDS = Vocabulary.of([labelled("To Oslo 2")])


@pytest.mark.parametrize(
    "content",
    [
        "3 2\noslo 1 2\nto 3 4\nrome 5 6\n",
        "to 3 4 \r\n\r\noslo\t1\t2\r\n",
        "\ufeff2 2\nOslo 9 9\noslo 1 2\nOSLO 8 8\nTO 3 4",
    ],
)
def test_a_vec_file_reads_however_it_was_saved(tmp_path, content):
    (path := tmp_path / "words.vec").write_bytes(content.encode())

    features = WORDS.encode([labelled("oslo TO rome 2")], vectors=WORDS.read_vectors(path))

    assert features.table[features.word_rows].tolist() == [[1, 2], [3, 4], [0, 0], [0, 0]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("to 1 2\noslo 1", "line 2: expected a word and 2 numbers"),
        ("to 1 x", "line 1"),
        ("to 1 nan", "line 1"),
        ("rome 1 2", "none of the pool's words"),
    ],
)
def test_a_bad_vec_file_is_named(tmp_path, content, cause):
    (path := tmp_path / "words.vec").write_text(content)

    with pytest.raises(InputError, match=f"words.vec.*{cause}"):
        WORDS.read_vectors(path)


def test_the_papers_vectors_cover_atis(shared_data):
    vocabulary = Vocabulary.of(read_corpus(shared_data / "atis/atis-2.train.w-intent.iob"))

    vectors = vocabulary.read_vectors(shared_data / "atis/all_atis.wiki.en.ft.vec")

    assert vectors.shape[1] == 300 and vectors.any(1).mean() > 0.75


def test_derived_vectors_have_fasttexts_norm(tiny_encoder, demo):
    vectors = Vocabulary.of(demo).derive_vectors(Encoder(str(tiny_encoder), CPU), ignore_progress)

    assert np.linalg.norm(vectors[1:], axis=1).mean() == pytest.approx(4.2)
    assert not vectors[0].any()
