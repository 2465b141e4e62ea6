import json

import pytest

CITY = {"start": 3, "end": 7, "label": "city"}
OSLO = ("to Oslo", "fly", [("Oslo", "city")])


@pytest.mark.parametrize(
    "record",
    [
        {"intent": "fly", "slots": [CITY], "format_version": 1},
        {"intent": "fly", "confidence": 0.9, "slots": [CITY | {"value": "Oslo"}]},
        {"intent": "fly", "slots": [CITY | {"start": 2}, CITY]},
        {"cats": ["fly"], "entities": [[3, 7, "city"]]},
        {"cats": ["fly"], "entities": [{"start_offset": 3, "end_offset": 7, "label": "city"}]},
    ],
)
def test_spellings_of_a_labelled_record(read, record):
    assert read("a.jsonl", [{"text": "to Oslo", **record}]) == [OSLO]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("indent", [None, 2, "lines"])
def test_the_layout_need_not_match_the_name(read, name, indent):
    records = [{"text": "to Oslo", "intent": "fly", "slots": [CITY]}] * 2

    assert (
        read(name, records if indent == "lines" else json.dumps(records, indent=indent))
        == [OSLO] * 2
    )


@pytest.mark.parametrize(("key", "options"), [("message", {}), ("said", {"text_column": "said"})])
def test_a_chat_log_with_a_data_key_is_no_label_studio_export(read, key, options):
    assert read("a.jsonl", [{key: "hi", "data": {"os": "ios"}}], **options) == [("hi", None, None)]


def test_ids_and_statuses(rows):
    records = [{"id": 0, "text": "a", "slots": []}, {"text": "[x](y)", "intent": None}]

    assert [(r.utterance.id, r.utterance.text, r.status) for r in rows("a.jsonl", records)] == [
        ("0", "a", "done"),
        ("2", "[x](y)", "open"),
    ]


def test_an_empty_doccano_label_means_what_the_other_rows_show(read):
    empty = {"text": "hi", "label": []}

    assert read("a.jsonl", [empty, {"text": "a", "label": [[0, 1, "x"]]}])[0] == ("hi", None, ())
    assert read("a.jsonl", [empty, {"text": "a", "label": ["c", "b"]}]) == [
        ("hi", None, None),
        ("a", "b#c", None),
    ]


def test_half_an_emoji_is_replaced_in_place(read):
    record = {"text": "\ud83d  Oslo", "slots": [CITY]}

    assert read("a.jsonl", [record]) == [("\ufffd  Oslo", None, [("Oslo", "city")])]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"slots": [CITY, CITY | {"start": 0}]}, "line 2: slots city (0-7) and city (3-7) overlap"),
        ({"slots": [CITY | {"end": 9}]}, "outside the 7 characters"),
        ({"slots": [CITY | {"start": 2.5}]}, "whole numbers"),
        ({"slots": "city"}, "must be a list"),
        ({"intent": {"a": "b"}}, "holds neither names"),
    ],
)
def test_a_bad_label_is_a_fault_except_in_a_pool(refusal, read, record, cause):
    records = [{"text": "hi"}, {"text": "to Oslo", **record}]

    assert cause in refusal("a.jsonl", records)
    assert read("a.jsonl", records, labels=False)[1] == ("to Oslo", None, None)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", [{"text": "hi", "format_version": 2}], "format_version 2"),
        ("a.jsonl", [{"text": "hi", "words": [[0, 3]]}], "line 1: `words`"),
        ("a.jsonl", [{"said": "hi"}], "--text-column"),
        ("a.jsonl", [{"text": "hi"}, 5], "line 2: expected an object"),
        ("a.jsonl", '{"text": "hi"}\n{"text": "cut', "line 2: not valid JSON"),
        ("a.json", '[\n{"text": "hi"},\n]', "line 3: not valid JSON"),
    ],
)
def test_a_bad_file_is_refused(refusal, name, content, cause):
    assert cause in refusal(name, content)


@pytest.mark.parametrize(
    ("name", "template"), [("a.jsonl", "{}"), ("a.json", "[{}]"), ("a.txt", "{}")]
)
def test_a_number_of_5000_digits_is_read_or_is_a_bad_row(read, refusal, name, template):
    digits = "7" * 5000
    record = f'{{"text": "hi", "order": {digits}, "intent": {digits}, "slots": [[0, END, "x"]]}}'

    assert read(name, template.format(record.replace("END", "2"))) == [
        ("hi", digits, [("hi", "x")])
    ]
    message = refusal(name, template.format(record.replace("END", digits)))
    assert "whole numbers" in message
    assert len(message) < 400


def test_only_what_prodigy_accepted_is_a_label(rows):
    tasks = [
        {"label": "fly", "answer": "Accept ", "_annotator_id": "ada"},
        {"label": "fly", "answer": "reject"},
        {"label": "fly", "answer": "ignore"},
        {"label": "fly", "_input_hash": 1},
        {"label": "Which?", "options": [{"id": "a"}], "accept": ["b", "a"], "answer": "accept"},
        {"spans": [CITY], "_view_id": "ner_manual", "answer": "accept"},
        {"_view_id": "ner_manual", "answer": "accept", "tokens": [{"text": "to", "start": 0}]},
        {"spans": [CITY | {"answer": "reject"}], "answer": "accept"},
        {"spans": [CITY], "_view_id": "ner", "answer": "accept"},
        {"spans": [CITY], "label": "fly", "_view_id": "classification", "answer": "accept"},
    ]

    found = rows("a.jsonl", [{"text": "to Oslo", **task} for task in tasks])

    assert found[0].annotator == "ada"
    assert [
        (r.status, r.utterance.intent, r.utterance.slots and len(r.utterance.slots)) for r in found
    ] == [
        ("done", "fly", None),
        ("open", None, None),
        ("skipped", None, None),
        ("open", None, None),
        ("done", "a#b", None),
        ("done", None, 1),
        ("done", None, ()),
        ("done", None, ()),
        ("open", None, None),
        ("done", "fly", None),
    ]
