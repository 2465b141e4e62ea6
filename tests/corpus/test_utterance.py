import pytest

from viraal_pipeline.corpus.utterance import Span, Utterance, clean_spans


def test_spans_are_trimmed_sorted_and_kept_once():
    spans = [Span(7, 11, "day"), Span(2, 8, " city"), Span(3, 7, "city")]

    assert clean_spans("to Oslo now", spans) == (Span(3, 7, "city"), Span(8, 11, "day"))


@pytest.mark.parametrize(
    ("spans", "cause"),
    [
        ([Span(0, 5, "a"), Span(3, 7, "b")], r"a \(0-5\) and b \(3-7\) overlap"),
        ([Span(3, 8, "a")], "outside"),
        ([Span(2, 3, "a")], "only spaces"),
        ([Span(0, 2, " ")], "no name"),
    ],
)
def test_impossible_spans_are_refused(spans, cause):
    with pytest.raises(ValueError, match=cause):
        clean_spans("to Oslo", spans)


def test_no_slots_is_a_label_and_tokens_outlive_labels():
    utterance = Utterance("1", "st. louis", slots=(), tokens=((0, 3), (4, 9)))

    assert utterance.is_labelled
    assert not utterance.without_labels().is_labelled
    assert utterance.without_labels().words == ((0, 3), (4, 9))
