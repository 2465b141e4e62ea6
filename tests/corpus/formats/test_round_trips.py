from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from viraal_pipeline.corpus.formats import markup, read_corpus, write_corpus
from viraal_pipeline.corpus.utterance import Span, Utterance

quick = settings(derandomize=True, database=None, deadline=None, max_examples=12)


def slot_values(utterance):
    return utterance.slots and [
        ("".join(utterance.text[span.start : span.end].split()), span.label)
        for span in utterance.slots
    ]


@pytest.fixture(scope="module")
def round_trip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("round_trips")

    def round_trip(corpus, suffix):
        notices = write_corpus(corpus, folder / f"corpus.{suffix}")
        return read_corpus(folder / f"corpus.{suffix}"), notices

    return round_trip


@pytest.fixture(scope="module")
def corpora(utterances):
    return st.lists(utterances, min_size=15, max_size=15)


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "tsv", "xlsx", "iob", "conll", "yml"])
def test_a_slot_covers_the_same_characters_in_every_format(round_trip, suffix):
    cases = [
        ("👍🏽 send 5€ to Zoë", "Zoë"),
        ("👍🏽 send 5€ to Zoe\u0308", "Zoe\u0308"),
        ("明天上海天气", "上海"),
        ("pay Okafor's bill", "Okafor"),
        ("to Oslo.", "Oslo"),
        ("20eur", "20"),
        ("Hauptbahnhofstrasse", "bahnhof"),
    ]
    corpus = [
        Utterance(
            value, text, "ask", (Span(text.index(value), text.index(value) + len(value), "x"),)
        )
        for text, value in cases
    ]

    back, _ = round_trip(corpus, suffix)

    assert [slot_values(u) for u in back] == [[(value, "x")] for _, value in cases]


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "tsv", "xlsx"])
@quick
@given(data=st.data())
def test_lossless_formats(round_trip, corpora, suffix, data):
    corpus = data.draw(corpora)

    assert round_trip(corpus, suffix) == (corpus, Counter())


@pytest.mark.parametrize("suffix", ["iob", "conll"])
@quick
@given(data=st.data())
def test_tagged_formats_change_only_spacing_and_say_so(round_trip, corpora, suffix, data):
    corpus = [Utterance("first", "hi"), *data.draw(corpora)]

    back, notices = round_trip(corpus, suffix)

    assert [(u.intent, slot_values(u)) for u in back] == [
        (u.intent, slot_values(u)) for u in corpus
    ]
    changed = sum(a.text != b.text for a, b in zip(corpus, back, strict=True))
    assert changed == notices["texts whose spacing changed"]


@quick
@given(data=st.data())
def test_rasa_keeps_an_utterance_or_counts_it(round_trip, corpora, data):
    corpus = data.draw(corpora)

    back, notices = round_trip(corpus, "yml")

    assert {replace(u, id="u") for u in back} <= {replace(u, slots=u.slots or ()) for u in corpus}
    assert len(corpus) - len(back) == sum(n for name, n in notices.items() if "left out" in name)


@settings(quick, max_examples=150)
@given(data=st.data())
def test_markup(utterances, data):
    utterance = data.draw(utterances)

    assert markup.parse(markup.render(utterance)) == (utterance.text, utterance.slots or ())


@pytest.mark.parametrize("suffix", ["jsonl", "iob", "conll"])
def test_tokens_survive(round_trip, suffix):
    corpus = [Utterance("1", "st. louis", "fly", (Span(0, 9, "city"),), ((0, 3), (4, 9)))]

    assert round_trip(corpus, suffix) == (corpus, Counter())


def test_what_iob_changes_is_counted(round_trip):
    corpus = [Utterance("a", "Oslofjord", "go there", (Span(0, 4, "big city"),))]

    [back], notices = round_trip(corpus, "iob")

    assert (back.text, back.intent, slot_values(back)) == (
        "Oslo fjord",
        "go_there",
        [("Oslo", "big_city")],
    )
    assert notices == {
        "ids not written": 1,
        "words cut at a slot's edge": 1,
        "texts whose spacing changed": 1,
        "names with spaces written with underscores": 2,
    }
