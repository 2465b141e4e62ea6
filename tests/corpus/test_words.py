import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from viraal_pipeline.runtime.words import split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("pay Okafor's bill", ["pay", "Okafor", "'", "s", "bill"]),
        ("to Oslo.", ["to", "Oslo", "."]),
        ("20eur", ["20", "eur"]),
        ("明天上海天气", list("明天上海天气")),
        ("👍🏽 send 5€ to Zoe\u0308", ["👍🏽", "send", "5", "€", "to", "Zoe\u0308"]),
        ("👨‍👩‍👧 नमस्ते", ["👨‍👩‍👧", "नमस्ते"]),
        ("می\u200cخواهم", ["می\u200cخواهم"]),
        ("ភ្នំពេញ မန္တလေး", ["ភ្នំ", "ពេ", "ញ", "မ", "န္တ", "လေ", "း"]),
        ("a\ud83db", ["a", "\ud83d", "b"]),
        (" \t\r\n\xa0", []),
    ],
)
def test_words(text, words):
    assert [text[start:end] for start, end in split_words(text)] == words


@settings(derandomize=True, database=None, max_examples=200)
@given(st.text(st.characters() | st.sampled_from(" \n\u0308\u0600\u200d👍a1")))
def test_words_hold_everything_but_the_spaces(text):
    assert "".join(text[start:end] for start, end in split_words(text)) == "".join(text.split())
