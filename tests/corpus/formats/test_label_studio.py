import csv
import io
import json

import pytest

from viraal_pipeline.corpus.formats import read_corpus
from viraal_pipeline.corpus.formats.label_studio import task_rows
from viraal_pipeline.corpus.utterance import Span, Utterance


def choice(name, field="intent"):
    return {"from_name": field, "type": "choices", "value": {"choices": [name]}}


def slot(start, end, quoted):
    value = {"start": start, "end": end, "text": quoted, "labels": ["name"]}
    return {"from_name": "slots", "type": "labels", "value": value}


def task(text, *results):
    return {"id": 40, "data": {"text": text}, "annotations": [{"result": list(results)}]}


ANNOTATED_THRICE = {
    "id": 40,
    "data": {"text": "hi", "id": "a1"},
    "annotations": [
        {"result": [choice("new")], "completed_by": 7, "updated_at": "2024-05-02T10:00:00Z"},
        {
            "result": [choice("old")],
            "completed_by": {"email": "ada@example.org"},
            "created_at": "2024-05-02T11:00:00+02:00",
        },
        {
            "result": [choice("guess")],
            "was_cancelled": True,
            "created_username": " bo@example.org, 8",
            "updated_at": "2024-05-03T10:00:00Z",
        },
    ],
}


def test_each_annotation_is_a_row_oldest_first(notices):
    rows = task_rows(ANNOTATED_THRICE, notices)

    assert [(r.status, r.utterance.intent, r.annotator, r.labelled_at) for r in rows] == [
        ("done", "old", "ada@example.org", "2024-05-02T09:00:00+00:00"),
        ("done", "new", "7", "2024-05-02T10:00:00+00:00"),
        ("skipped", None, "bo@example.org", "2024-05-03T10:00:00+00:00"),
    ]


def test_a_corpus_has_the_newest_labels_of_each_task(save):
    export = save("a.json", json.dumps([ANNOTATED_THRICE, {"data": {"text": "bye"}}]))

    assert read_corpus(export) == [Utterance("a1", "hi", "new", ()), Utterance("2", "bye")]


def test_a_prediction_is_no_label(notices):
    [row] = task_rows({"data": {"text": "hi"}, "predictions": [{"result": [choice("a")]}]}, notices)

    assert (row.status, row.utterance.is_labelled) == ("open", False)
    assert notices == {"predictions not taken as labels": 1}


@pytest.mark.parametrize(
    ("before", "start"),
    [("👍🏽 to ", 6), ("👍🏽 to ", 8), ("a\r\nto ", 5)],
    ids=["code points", "UTF-16 units", "CRLF as one"],
)
@pytest.mark.parametrize("name", ["Zoë", "Zoe\u0308"])
def test_a_slot_covers_the_text_it_quotes(notices, before, start, name):
    [row] = task_rows(task(before + name, slot(start, start + len(name), name)), notices)

    assert row.utterance.slots == (Span(6, 6 + len(name), "name"),)


def test_the_intent_is_told_from_other_fields(notices):
    typed = {"from_name": "new_intent", "type": "textarea", "value": {"text": ["typed"]}}
    tasks = [task("hi", choice("sad", "mood"), choice("greet")), task("hi", choice("greet"), typed)]

    assert [task_rows(one, notices)[0].utterance.intent for one in tasks] == ["greet", "typed"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (task("to Zoë", slot(0, 3, "Zoë")), "does not cover"),
        (task("to Zoë", slot(0, 6, "to Zoë"), slot(3, 6, "Zoë")), "overlap"),
        (task("to Zoë", choice("a", "mood"), choice("b", "topic")), "--intent-column"),
        (task("to Zoë", "result"), "shape"),
        ({"id": 40, "data": {"a": "Zoë", "b": "Zoë"}}, "--text-column"),
    ],
)
def test_a_bad_task_is_named(notices, refusal, bad, cause):
    with pytest.raises(ValueError, match=cause):
        task_rows(bad, notices)
    message = refusal("a.json", json.dumps([bad]))

    assert "task 40: " in message
    assert "Zoë" not in message


def test_trees_of_choices_and_of_slots(notices):
    path = {"from_name": "intent", "value": {"choices": [["pay", "bill"]]}}
    span = {"from_name": "what", "value": {"start": 3, "end": 6, "taxonomy": [["who", "name"]]}}

    [row] = task_rows(task("to Zoë", path, span), notices)

    assert row.utterance == Utterance("40", "to Zoë", "pay/bill", (Span(3, 6, "who/name"),))


@pytest.mark.parametrize("name", ["a.json", "a.csv"])
def test_the_flat_exports_keep_spans_beside_an_intent(read, name):
    spans = [{"start": 6, "end": 9, "text": "Zoë", "labels": ["name"]}]
    records = [
        {
            "text": "😀 to Zoë",
            "annotation_id": 1,
            "label": spans,
            "intent": {"choices": ["b", "a"]},
        },
        {"text": "hi", "annotation_id": 2, "intent": "greet"},
        {"text": "bye", "annotation_id": 3, "intent": "greet", "new_intent": "leave"},
        {"text": "later"},
    ]
    table = io.StringIO()
    writer = csv.DictWriter(table, ["text", "annotation_id", "label", "intent", "new_intent"])
    writer.writeheader()
    writer.writerows(
        {k: v if isinstance(v, str) else json.dumps(v) for k, v in r.items()} for r in records
    )

    assert read(name, json.dumps(records) if name == "a.json" else table.getvalue()) == [
        ("😀 to Zoë", "a#b", [("Zoë", "name")]),
        ("hi", "greet", ()),
        ("bye", "leave", ()),
        ("later", None, None),
    ]


def test_a_flat_export_gives_a_nested_choice_as_one_intent(read, refusal):
    task = {"text": "hi", "annotation_id": 1}

    assert read("a.jsonl", [task | {"intent": ["trip", "fly"]}]) == [("hi", "trip/fly", None)]
    assert "--intent-column request" in refusal("a.jsonl", [task | {"request": ["trip", "fly"]}])


@pytest.mark.parametrize("order", [1, -1])
def test_a_flat_export_gives_each_tasks_newest_annotation(save, order):
    versions = ["7,1,hi,old,2024-05-01T10:00:00.5Z\n", "7,2,hi,new,2024-05-02T09:00:00Z\n"]
    header, resaved = "id,annotation_id,text,intent,updated_at\n", "8,3,hi,other,1/5/24 10:00\n"

    found = read_corpus(save("a.csv", header + "".join(versions[::order]) + resaved))

    assert [(row.id, row.intent) for row in found] == [("7", "new"), ("8", "other")]
