import random

import pytest

from viraal_pipeline.basics.errors import InputError

OSLO = "😀 fly to Oslo tomorrow"
CHINESE = "😀明天上海天气"


def doccano(text, start, end):
    return {"text": text, "label": [[start, end, "city"]]}


def values(rows):
    return [value for _, _, slots in rows for value, _ in slots]


@pytest.mark.parametrize("shift", [0, 1], ids=["a script", "the editor"])
def test_one_row_shows_how_the_whole_file_counts(read, shift):
    records = [doccano(CHINESE, 3 + shift, 5 + shift), doccano(OSLO, 9 + shift, 13 + shift)]

    assert values(read("a.jsonl", records)) == ["上海", "Oslo"]


@pytest.mark.parametrize(
    "records", [[doccano(CHINESE, 4, 6)], [doccano(OSLO, 9, 13), doccano(OSLO, 10, 14)]]
)
def test_a_file_that_fits_both_ways_or_neither_is_refused(refusal, records):
    message = refusal("a.jsonl", records)

    assert "--offsets code_points" in message
    assert "--offsets utf16" in message


def test_our_own_offsets_are_code_points_unless_the_option_says_otherwise(read):
    records = [{"text": OSLO, "slots": [{"start": 10, "end": 13, "label": "x"}]}]

    assert values(read("a.jsonl", records)) == ["slo"]
    assert values(read("a.jsonl", records, offsets="utf16")) == ["Osl"]


@pytest.mark.parametrize(("encoding", "width"), [("utf-16-le", 2), ("utf-32-le", 4)])
def test_slots_on_whole_words_are_never_misread(read, encoding, width):
    rng, n_read = random.Random(0), 0
    words = ["😀", "👍🏽", "𠮷", "to", "Oslo", "a", "上海", "20", "Zoe\u0308", "!"]
    for _ in range(150):
        records, expected = [], []
        for _ in range(rng.randint(1, 3)):
            before, value, after = (
                " ".join(rng.choices(words, k=rng.randint(1, 3))) for _ in "abc"
            )
            start, length = (len(x.encode(encoding)) // width for x in (before + " ", value))
            records.append(doccano(f"{before} {value} {after}", start, start + length))
            expected.append(value)
        try:
            assert values(read("a.jsonl", records)) == expected
            n_read += 1
        except InputError as error:
            assert "--offsets" in error.message

    assert n_read > 100


def test_other_shapes_of_span_may_count_units_too(read):
    records = [{"text": OSLO, "entities": [{"start": 10, "end": 14, "label": "x"}]}]

    assert values(read("a.jsonl", records)) == ["Oslo"]
