from viraal_pipeline.corpus.bio import spans_to_tags, tags_to_spans
from viraal_pipeline.corpus.utterance import Span
from viraal_pipeline.runtime.decoder import tag_runs
from viraal_pipeline.runtime.words import split_words


def test_neighbouring_slots_of_one_name_stay_apart():
    words, spans = split_words("to New York Oslo."), (Span(3, 11, "city"), Span(12, 16, "city"))
    tags = spans_to_tags(words, spans)

    assert tags == ["O", "B-city", "I-city", "B-city", "O"]
    assert tags_to_spans(words, tags) == spans


def test_an_inside_tag_with_no_beginning_starts_a_slot():
    tags = ["I-city", "I-city", "O", "I-city", "I-day"]

    assert tag_runs(tags) == [(0, 2, "city"), (3, 4, "city"), (4, 5, "day")]


def test_a_word_that_two_slots_share_goes_to_the_first():
    spans = [Span(0, 2, "a"), Span(2, 7, "b")]

    assert spans_to_tags(split_words("abcd ef"), spans) == ["B-a", "B-b"]
