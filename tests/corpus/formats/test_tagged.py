import pytest

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import read_corpus

NEW_YORK = [("New York", "city")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.iob", "to New York\tO B-city I-city fly\n"),
        ("a.iob", "\ufeff\r\nto  New York \tO I-city I-city  fly\r\n"),
        ("a.iob", "BOS to New York EOS\tO O B-city I-city fly\n"),
        ("a.txt", "to New York\tO B-city E-city\tfly"),
        ("a.conll", "# intent = fly\nto\tO\nNew\tB-city\nYork\tI-city\n"),
        ("a.conll", "-DOCSTART- O\n\n# intent: fly\nto TO O\nNew NN B-city\nYork NN I-city"),
        ("a.tsv", "1\tto\tfly\tO\n2\t\tfly\tO\n3\tNew\tfly\tB-city\n4\tYork\tfly\tI-city\n\n"),
    ],
)
def test_spellings_of_a_tagged_utterance(read, name, content):
    assert read(name, content) == [("to New York", "fly", NEW_YORK)]


def test_iob_without_an_intent(read):
    assert read("a.iob", "New York\tB-city I-city\n") == [("New York", None, NEW_YORK)]


def test_conll_keeps_the_text_of_its_comment_and_its_own_tokens(rows):
    [row] = rows(
        "a.conll", "# id = z\n# text-en = no\n# text = #上海天气\n#\tO\n上海\tB-x\n天气\tO\n"
    )

    assert (row.utterance.id, row.utterance.text) == ("z", "#上海天气")
    assert row.utterance.tokens == ((0, 1), (1, 3), (3, 5))


def test_conll_trusts_its_words_over_a_comment_that_differs(read, notices):
    assert read("a.conll", "# text = bye\nhi\tO\n") == [("hi", None, ())]
    assert notices.total() == 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.iob", "hi\tO a\n\nto Oslo\tO fly\n", "line 3: 2 words but 1 tags"),
        ("a.iob", "to Oslo\n", "line 1: expected the words, a tab"),
        ("a.conll", "hi\tO\n\nto\tO\nOslo\tcity\n", "line 3: tag 2 is not"),
    ],
)
def test_bad_tags_are_a_fault_except_in_a_pool(refusal, read, name, content, cause):
    assert cause in refusal(name, content)
    assert read(name, content, labels=False)[-1] == ("to Oslo", None, None)


def test_a_folder_of_parallel_files(save, read):
    save("dev/seq.out", "O B-city I-city \n\n")
    labels = save("dev/label", "fly")

    assert read("dev/seq.in", "to New York\n") == [("to New York", "fly", NEW_YORK)]
    assert read_corpus(labels.parent) == read_corpus(labels)

    labels.write_text("fly\nfly\n")
    with pytest.raises(InputError, match=r"seq.in has 1, seq.out has 1, label has 2"):
        read_corpus(labels.parent)
