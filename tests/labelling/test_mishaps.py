"""What people really do with sheets."""

import contextlib
import os
import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner
from openpyxl import load_workbook

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands import main
from viraal_pipeline.corpus.formats import write_corpus


@pytest.fixture(scope="module")
def after_first_round(make_team, demo):
    team = make_team(demo[:60])
    team.round(query_size=10)
    return team.workspace.root / "data"


@pytest.fixture
def sheet(team, after_first_round):
    shutil.copytree(after_first_round, team.workspace.root / "data", dirs_exist_ok=True)
    return team.to_label / "batch_001.xlsx"


def test_a_sheet_without_its_done_heading_is_refused_but_an_export_is_not(team, sheet):
    workbook = load_workbook(sheet)
    workbook.worksheets[0]["E1"] = "status"
    workbook.save(team.labels / sheet.name)

    with pytest.raises(InputError, match=r"batch_001\.xlsx: has no column named `done`"):
        team.round()
    assert team.store.answers() == []

    team.fill(sheet)
    team.round(query_size=0)
    write_corpus(team.ledger.labels.values(), team.labels / "export.csv")
    assert "Nothing new" in team.round(query_size=0)


def test_an_edited_text_is_refused_by_row(team, sheet):
    team.fill(sheet, n_rows=1, text="hello?", annotated="hello?")

    with pytest.raises(InputError, match="row 2: `text` is not the one asked"):
        team.round()


def test_a_return_to_an_earlier_label_is_pointed_out_and_wins_in_the_review(team, sheet):
    def hand_in(intent):
        team.fill(sheet, n_rows=1, intent=intent)
        return team.round(query_size=0)

    hand_in("a")
    assert "came back" not in hand_in("b")
    assert "batch_001.xlsx, row 2: an earlier answer came back" in hand_in("a")
    assert [row.intent for row in team.ledger.labels.values()] == ["b"]

    (review,) = team.to_review.iterdir()
    team.fill(review, intent="a")
    team.round(query_size=0)
    assert [row.intent for row in team.ledger.labels.values()] == ["a"]


@pytest.mark.parametrize("annotator", [None, "anna"])
def test_an_old_draft_does_not_outrank_the_finished_sheet(team, sheet, annotator):
    def hand_in(name, intent, is_old):
        team.fill(sheet, n_rows=1, save_as=name, intent=intent, annotator=annotator)
        if is_old:
            os.utime(team.labels / name, (1e9, 1e9))
        printed = team.round(query_size=0)
        return [row.intent for row in team.ledger.labels.values()], "draft.xlsx, row 2:" in printed

    hand_in("final.xlsx", "a", is_old=False)
    assert hand_in("draft.xlsx", "b", is_old=True) == (["a"], True)
    assert hand_in("final.xlsx", "c", is_old=True) == (["c"], False)  # from a slow clock


def test_rows_without_an_intent_withdrawals_and_held_out_conflicts_are_named(team, sheet):
    team.fill(sheet, intent=None)
    (team.labels / "old.csv").write_text("text,intent\nhello there,greet\n")
    assert "row 6; and 5 more: confirmed without an intent" in team.round(query_size=0)

    team.fill(sheet, done="skip")
    assert "The labels of 10 texts were withdrawn" in team.round(query_size=0)

    team.fill(sheet)
    team.fill(sheet, save_as="ben.xlsx", annotator="ben", intent="other")
    (note,) = (line for line in team.round().splitlines() if "held out, and label" in line)
    assert note.count("ben.xlsx, row") == 2


def test_a_sheet_from_before_the_store_was_lost_is_not_taken_for_the_new_one(team, sheet):
    team.store.path.unlink()
    with pytest.raises(InputError, match="viraal restore"):
        team.round()
    with contextlib.chdir(team.workspace.root):
        assert CliRunner().invoke(main, ["restore", "--afresh"]).exit_code == 0

    printed = team.round(query_size=10, seed=1)

    asked = [question.utterance.text for question in team.store.batches()[0].questions]
    assert [row["text"] for row in team.rows(team.to_label / "batch_002.xlsx")] == asked
    assert "batch_002.xlsx" in printed and "batch_001" not in printed


def test_a_sheet_filled_in_where_it_lies_is_noticed(team, sheet):
    team.fill(sheet, n_rows=4)
    shutil.move(team.labels / sheet.name, sheet)

    assert "batch_001.xlsx has 4 finished rows, which count once" in team.round()


def test_handing_in_row_by_row_does_not_pile_up_batches(team, sheet):
    for n_rows in (1, 2, 3):
        team.fill(sheet, n_rows=n_rows)
        team.round(query_size=10)

    assert len(list(team.ledger.open_questions())) == 17


def test_options_for_labels_from_elsewhere_leave_our_sheets_alone(team, sheet):
    team.fill(sheet)
    (team.labels / "old.csv").write_text("said,topic\nhello there,greet\n")

    with pytest.raises(InputError, match=r"with labelling\.labels\.text_column"):
        team.round()
    team.run(labels={"text_column": "said", "intent_column": "topic"})

    assert len(team.ledger.labels) == 11


def test_an_open_review_is_pointed_at_and_not_repeated(team, demo):
    write_corpus(demo[300:305], team.labels / "anna.jsonl")
    write_corpus([replace(demo[300], intent="greet")], team.labels / "ben.jsonl")
    team.run(query_size=0)
    report = team.workspace.newest("08_reporting/round_report.html")
    team.run()
    assert team.workspace.newest("08_reporting/round_report.html") == report  # it has the scores
    write_corpus(demo[305:307], team.labels / "more.jsonl")

    printed = team.round()

    assert [path.name for path in team.to_review.iterdir()] == ["review_001.xlsx"]
    assert "check the 1 labels in data/07_model_output/to_review/review_001.xlsx" in printed


def test_a_filter_that_keeps_no_row_is_named(team):
    (team.pool / "chats.txt").unlink()
    (team.pool / "chats.csv").write_text("role,text\nclient,hello\n")

    with pytest.raises(InputError, match="rows with another role left out: 1"):
        team.round(pool={"keep_column": "role", "keep_value": "customer"})
