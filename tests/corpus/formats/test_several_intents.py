import json

import pytest
from openpyxl import load_workbook

from tests.support import labelled
from viraal_pipeline.corpus.bio import spans_to_tags, tags_to_spans
from viraal_pipeline.corpus.formats import read_corpus, write_corpus
from viraal_pipeline.corpus.formats.intents import MIXED
from viraal_pipeline.corpus.intents import names_of, with_usual_intents
from viraal_pipeline.corpus.splits import CorpusSettings, Splits, prepare
from viraal_pipeline.labelling.exchange.sheets import Sheet, cells_of
from viraal_pipeline.labelling.store.scheme import Scheme

OUT = "out_of_scope"
PRODIGY = {"answer": "accept", "options": [{"id": "a"}, {"id": "b"}]}


@pytest.mark.parametrize(
    ("both", "none", "expected"),
    [
        ({"intents": ["b", "a"]}, {"intents": []}, OUT),
        ({"intents": ["b", "a", OUT]}, {"intents": [OUT]}, OUT),
        ({"intents": ["b", "a"]}, {}, None),
        ({"intents": ["b", "a"], "slots": {"x": {"span": [0, 1]}}}, {}, OUT),  # NLU++
        ({"cats": {"b": 1.0, "a": 1.0}}, {"cats": {"b": 0.0, "a": 0.0}}, OUT),
        ({"cats": {"b": 1.0, "a": 1.0}}, {"cats": {"b": 0.0}}, None),
        ({"cats": {"b": 1.0, "a": 1.0}}, {"cats": {"b": None, "a": None}}, None),
        ({"label": ["b", "a"]}, {"label": []}, None),  # doccano, where nobody has opened it
        (PRODIGY | {"accept": ["b", "a"]}, PRODIGY | {"accept": []}, OUT),
        (PRODIGY | {"accept": ["b", "a"]}, PRODIGY | {"accept": [], "answer": "ignore"}, None),
    ],
)
def test_an_empty_set_is_out_of_scope_only_where_somebody_said_so(read, both, none, expected):
    rows = read("a.jsonl", [{"text": "1", **both}, {"text": "2", **none}])

    assert [intent for _, intent, _ in rows] == ["a#b", expected]


def test_columns_of_zeros_are_out_of_scope_and_blank_ones_are_not_labelled(read, notices):
    rows = read("a.csv", "text,b,a\nx,1,1\ny,0,0\nz,,\n", one_hot=True)

    assert [intent for _, intent, _ in rows] == ["a#b", OUT, None]
    assert notices[f"rows with an empty set of intents, taken as {OUT}"] == 1


@pytest.mark.parametrize("ending", ["jsonl", "csv", "tsv", "xlsx", "iob", "conll", "yml"])
def test_every_writer_gives_the_names_back_in_their_order(tmp_path, ending):
    intents = ["b#a", "a#b", OUT]
    write_corpus([labelled("hi there", intent) for intent in intents], tmp_path / f"a.{ending}")

    assert [row.intent for row in read_corpus(tmp_path / f"a.{ending}")] == intents


def test_the_order_goes_only_where_each_name_counts_by_itself():
    rows = [labelled("a", intent) for intent in ("b#a", "a#b", "NO_NODES", "Out-of-scope")]

    assert [r.intent for r in with_usual_intents(rows)] == ["b#a", "a#b", "NO_NODES", OUT]
    assert [r.intent for r in with_usual_intents(rows, ["no_nodes"], True)] == [
        *("a#b", "a#b", OUT, OUT)
    ]


@pytest.mark.parametrize(
    ("intent", "intents"), [("b#a", ["a", "b"]), ("a", ["a"]), (OUT, []), (None, [])]
)
def test_what_predict_writes_reads_back(read, intent, intents):
    slot = {"start": 3, "end": 6, "label": "city", "value": "NYC", "canonical": "New York"}
    answer = {"id": "1", "text": "to NYC", "intent": intent, "intents": intents, "slots": [slot]}
    answer |= {"confidence": 1.0, "in_scope": 0.0, "ranking": [{"intent": "c", "confidence": 0.1}]}

    assert read("a.jsonl", [answer]) == [("to NYC", intent, [("NYC", "city")])]


def test_a_sheet_has_a_drop_down_for_each_of_several_intents(tmp_path, read, notices):
    guesses = [labelled(f"text {n}", i) for n, i in enumerate(["a#b", "a", "a#b#c#d#e", "a#b"])]
    offered = Scheme().for_project(multi_intent=True).with_names_of(guesses)
    Sheet("a.xlsx", [cells_of(row.id, row) for row in guesses], offered).write(tmp_path)

    book = load_workbook(tmp_path / "a.xlsx")
    sheet = book.worksheets[0]
    assert [cell.value for cell in sheet[1]][2:6] == ["intent", "intent_2", "intent_3", "intent_4"]
    assert [cell.value for cell in sheet[4]][2:6] == ["a", "b", "c", "d#e"]
    rules = sheet.data_validations.dataValidation
    assert len(rules) == 5 and not any(rule.showErrorMessage for rule in rules)
    assert [cell.value for cell in book["choices"]["A"]] == [*"abcde", OUT]
    sheet["C2"], sheet["C3"], sheet["E3"], sheet["C5"] = None, "new", "a", OUT
    for row in range(2, 6):
        sheet[f"H{row}"] = "x"
    book.save(tmp_path / "a.xlsx")

    rows = read("b.xlsx", (tmp_path / "a.xlsx").read_bytes())
    assert [intent for _, intent, _ in rows] == ["b", "a#new", "a#b#c#d#e", "b"]
    assert notices[MIXED] == 1


def test_a_second_intent_column_elsewhere_is_still_asked_about(refusal):
    assert "`intent 2` looks like an intent" in refusal("a.csv", "text,intent,intent 2\nhi,a,b\n")


def test_every_fold_of_nlupp_has_its_intents_and_spans_that_words_can_learn(shared_data):
    folds = sorted((shared_data / "nlupp/banking").glob("fold*.json"))
    assert len(folds) == 20
    for fold in folds:
        for given, row in zip(json.loads(fold.read_bytes()), read_corpus(fold), strict=True):
            slots = {name: slot["text"] for name, slot in given.get("slots", {}).items()}
            assert set(names_of(row.intent)) == set(given.get("intents", ()))
            assert {span.label: row.text[span.start : span.end] for span in row.slots} == slots
            assert tags_to_spans(row.words, spans_to_tags(row.words, row.slots)) == row.slots


def test_hint3_reads_as_it_is(shared_data):
    rows = read_corpus(shared_data / "hint3/curekart_test.csv")
    settings = CorpusSettings(out_of_scope="NO_NODES_DETECTED")
    usual = prepare(Splits([labelled("ours", "a")], [], rows), settings)[0].test

    n_out = sum(row.intent == "NO_NODES_DETECTED" for row in rows)
    assert len(rows) == 991 and sum(row.intent == OUT for row in usual) == n_out > 400
