import pytest

from viraal_pipeline.corpus.formats.markup import parse, render, slots_in
from viraal_pipeline.corpus.utterance import Span, Utterance


@pytest.mark.parametrize(
    "annotated", ["to [Oslo](city)!", "to [city : Oslo]!", "to [city: Oslo]!", "to[ Oslo](city )!"]
)
def test_spellings_of_a_slot(annotated):
    assert parse(annotated) == ("to Oslo!", (Span(3, 7, "city"),))


def test_brackets_in_the_text_are_escaped():
    utterance = Utterance("1", "[x](y) Oslo", slots=(Span(7, 11, "city"),))

    assert render(utterance) == r"\[x\](y) [Oslo](city)"


@pytest.mark.parametrize(
    "annotated",
    ["[Oslo](city", "Oslo](city)", "[Oslo]", "[Oslo]()", "[](city)", "[a [Oslo](city)](trip)"],
)
def test_bad_markup_is_refused_without_quoting_it(annotated):
    with pytest.raises(ValueError, match=r"bracket|empty|no name") as error:
        parse(annotated)

    assert "Oslo" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "annotated", "value"),
    [
        ("wait... to Oslo", "wait… to [Oslo](city)", "Oslo"),
        ("wait… Oslo…", "wait... [Oslo...](city)", "Oslo…"),
        ("to Zoe\u0308 now", "to [Zoë](name) now", "Zoe\u0308"),
        ("Zoë to Oslo", "Zoe\u0308 to [OSLO](city)", "Oslo"),
    ],
)
def test_retyped_markup_finds_its_place_in_the_text(text, annotated, value):
    (span,) = slots_in(text, annotated)

    assert text[span.start : span.end] == value
