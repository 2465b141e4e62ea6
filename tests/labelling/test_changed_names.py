"""An intent is renamed, merged or split while a batch is open."""

import shutil
from dataclasses import replace

import pytest

from tests.labelling.plain_round import desk_of
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.labelling.round.progress import progress

PARTS = ("pay_bill", "transfer_money")
SPLIT = f"split_intents: {{pay: [{', '.join(PARTS)}]}}"


@pytest.fixture(scope="module")
def lumped(make_team, demo):
    """Its first batch is labelled with `pay` for two intents, and its second guesses that."""
    gold = [row for row in demo if row.intent in (*PARTS, "block_card")][:100]
    team = make_team([replace(row, intent="pay") if row.intent in PARTS else row for row in gold])
    team.round(held_out_share=0.4)  # so that both intents are scored
    team.fill(team.to_label / "batch_001.xlsx")
    team.round()
    return team.workspace.root / "data", gold


@pytest.fixture
def team(make_team, lumped):
    team = make_team(lumped[1])
    shutil.copytree(lumped[0], team.workspace.root / "data", dirs_exist_ok=True)
    return team


def guesses(team):
    return {row["intent"] for row in team.rows(team.to_label / "batch_002.xlsx")} - {None}


def scores(team):
    found = progress(desk_of(team.workspace.root), team.ledger)
    return {line["name"]: (line["count"], line["n_examples"]) for line in found["intents"]}


def test_a_renamed_intent_keeps_its_score_and_a_merged_one_waits_for_the_next(team):
    before = scores(team)
    assert all(n_held_out for _, n_held_out in before.values())
    assert guesses(team) == {"pay", "block_card"}

    team.write_scheme("rename_intents: {pay: payment}")
    assert scores(team) == {"payment": before["pay"], "block_card": before["block_card"]}
    team.round()
    assert guesses(team) == {"payment", "block_card"}

    team.write_scheme("rename_intents: {pay: payment, payment: block_card}")
    assert scores(team) == {"block_card": (30, 0)}
    team.round()
    assert guesses(team) == {"block_card"} and scores(team) == {"block_card": (30, 12)}
    assert not list(team.to_review.glob("*"))


def test_a_split_sends_its_labels_to_review_and_is_guessed_no_more(team):
    old = {row.text for row in team.ledger.labels.values() if row.intent == "pay"}
    team.write_scheme(SPLIT)

    printed = team.round()

    (review,) = team.to_review.iterdir()
    rows = team.rows(review)
    assert {row["text"] for row in rows} == old and f"{len(old)} texts have an intent" in printed
    assert {(row["intent"], row["reason"]) for row in rows} == {(None, "its intent was split")}
    assert guesses(team) == {"block_card"} and "still guess" not in printed
    assert "pay" not in team.saved_model().network.labels.intents
    assert "Nothing new" in team.round() and list(team.to_review.iterdir()) == [review]

    team.fill(review)
    printed = team.round()

    assert set(team.saved_model().network.labels.intents) == {*PARTS, "block_card"}
    assert list(team.to_review.iterdir()) == [review] and "split" not in printed


def test_a_sheet_that_somebody_worked_in_is_left_as_it_is(team):
    sheet = team.to_label / "batch_002.xlsx"
    n_guessed = sum(row["intent"] == "pay" for row in team.rows(sheet))
    team.fill(sheet, n_rows=1, done=None, annotator="anna", intent=team.rows(sheet)[0]["intent"])
    content = (team.labels / sheet.name).replace(sheet).read_bytes()
    team.write_scheme(SPLIT)

    assert f"{n_guessed} open rows, on which work may have begun" in team.round()
    assert sheet.read_bytes() == content


def test_labels_that_were_split_in_a_new_file_end_their_conflicts_as_advised(team):
    old = [row for row in team.ledger.labels.values() if row.intent == "pay"]
    write_corpus([team.gold[row.text] for row in old], team.labels / "sorted.jsonl")

    assert f"`{SPLIT}`" in team.round()
    team.write_scheme(SPLIT)
    next(team.to_review.iterdir()).unlink()
    printed = team.round()

    assert not any(map(team.ledger.conflict, team.ledger.labels))
    assert "conflicts go" not in printed and not list(team.to_review.iterdir())
