"""What handed-in files do to the labels, through plain calls."""

import json
import zipfile
from dataclasses import replace

import pytest

from tests.support import labelled
from viraal_pipeline.corpus.formats import ReadOptions, write_corpus
from viraal_pipeline.corpus.formats.tables import write_table
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.exchange.folders import read_labels
from viraal_pipeline.labelling.exchange.sheets import batch_sheets
from viraal_pipeline.labelling.store.records import Batch, Question, row_id, text_key
from viraal_pipeline.labelling.store.scheme import Scheme


def row(intent, text="hi", done="x", annotator=None, annotated=None):
    cells = {"id": row_id(text_key(text)), "text": text, "intent": intent}
    return cells | {"annotated": annotated or text, "done": done, "annotator": annotator}


def hand_in(office, name, *rows):
    office.save(name, rows)
    return office.take_in()


def ask(office, *texts, held_out=False, offers_slots=False):
    questions = tuple(Question(Utterance(row_id(text_key(t)), t), held_out) for t in texts)
    number, last = len(office.store.batches()) + 1, office.store.progress()["answers"]
    office.store.add_batch(Batch(number, "csv", last, questions, offers_slots=offers_slots))


def review(office, **cells):
    name, (listed,) = office.review()
    return hand_in(office, name, listed | cells)


def slots(office):
    office.take_in()
    return {row.text: row.slots and len(row.slots) for row in office.ledger.labels.values()}


@pytest.mark.parametrize("first_to_skip", ["anna.csv", "ben.csv"])
def test_two_who_agree_without_their_names_are_two_answers(office, first_to_skip):
    office.save("anna.csv", [row("pay")])
    hand_in(office, "ben.csv", row("pay"))
    assert office.intake.n_new == 2

    assert hand_in(office, first_to_skip, row("pay", done="skip")) == {"hi": "pay"}
    assert f"{first_to_skip}, row 2: skipped, but another answer" in office.intake.warnings[0]
    office.save("anna.csv", [row("pay", done="skip")])
    assert hand_in(office, "ben.csv", row("pay", done="skip")) == {}


def test_one_who_agrees_with_a_sheet_that_was_put_away_is_not_its_author(office):
    hand_in(office, "anna.csv", row("pay"))
    (office.labels / "anna.csv").unlink()
    hand_in(office, "ben.csv", row("pay"))

    assert hand_in(office, "ben.csv", row("pay", done="skip")) == {"hi": "pay"}
    # Or Anna saved hers again and renamed it, so a reviewer decides.
    assert review(office, done="withdraw") == {}


def test_a_correction_counts_in_a_sheet_that_was_saved_again_and_renamed(office):
    hand_in(office, "a.csv", row("pay"))
    (office.labels / "a.csv").unlink()
    hand_in(office, "a final.csv", row("pay"))

    assert hand_in(office, "a final.csv", row("send")) == {"hi": "send"}


@pytest.mark.parametrize("held_out", [False, True])
@pytest.mark.parametrize("annotator", [None, "anna"])
@pytest.mark.parametrize("name", ["a.csv", "a (1).csv"])
def test_an_old_copy_waits_for_the_review_where_it_can_win(office, name, annotator, held_out):
    ask(office, "hi", held_out=held_out)
    for intent in ("pay", "send"):
        hand_in(office, "a.csv", row(intent, annotator=annotator))

    assert hand_in(office, name, row("pay", annotator=annotator)) == {"hi": "send"}

    assert f"{name}, row 2: an earlier answer came back" in office.intake.warnings[0]
    (listed,) = office.review()[1]
    assert (listed["intent"], listed["other_view"]) == ("send", f"{annotator or name}: pay")
    assert review(office, intent="pay", done="x") == {"hi": "pay"}
    assert office.review()[1] == []


def test_a_label_that_was_taken_back_can_be_given_again_in_the_review(office):
    for done in ("x", "skip", "x"):
        labels = hand_in(office, "a.csv", row("pay", done=done))

    assert labels == {}
    assert review(office, done="x") == {"hi": "pay"}


def test_a_reviewer_may_go_back_in_the_next_review(office):
    office.save("a.csv", [row("pay")])
    hand_in(office, "b.csv", row("send"))
    name, (listed,) = office.review()
    for intent in ("pay", "send", "pay"):
        labels = hand_in(office, name, listed | {"intent": intent, "done": "x"})

    assert labels == {"hi": "send"}
    assert review(office, intent="pay", done="x") == {"hi": "pay"}


@pytest.mark.parametrize(("done", "left"), [("skip", {"hi": "send"}), ("withdraw", {})])
def test_in_a_review_only_withdraw_takes_a_label_away(office, done, left):
    office.save("b.csv", [row("pay", annotator="ben")])
    hand_in(office, "a.csv", row("send", annotator="anna"))

    assert review(office, done=done, annotator="anna") == left
    assert office.intake.n_withdrawn == 1 - len(left) and office.review()[1] == []


def test_withdraw_works_in_a_batch_too(office):
    office.save("a.csv", [row("pay")])
    hand_in(office, "b.csv", row("pay"))

    assert hand_in(office, "b.csv", row("pay", done="Withdraw")) == {}


@pytest.mark.parametrize("annotator", [None, "anna"])
@pytest.mark.parametrize("in_one_run", [False, True])
def test_a_draft_that_was_downloaded_later_is_still_the_older(office, annotator, in_one_run):
    def download(name, intent, saved):
        cells, path = row(intent, annotator=annotator), office.labels.parent / name
        write_table(path, list(cells), [list(cells.values())])
        properties = f"<p xmlns:t='http://purl.org/dc/terms/'><t:modified>{saved}</t:modified></p>"
        with zipfile.ZipFile(path) as old, zipfile.ZipFile(office.labels / name, "w") as new:
            for part in old.namelist():
                new.writestr(part, properties if part == "docProps/core.xml" else old.read(part))

    download("final.xlsx", "send", "2020-01-02T10:00:00Z")
    if not in_one_run:
        office.take_in()
    download("draft.xlsx", "pay", "2020-01-01T10:00:00Z")

    assert office.take_in() == {"hi": "send"}
    if not (in_one_run and annotator):  # there she has simply corrected herself
        assert review(office, intent="pay", done="x") == {"hi": "pay"}


def test_an_exported_table_is_nobodys_second_opinion(office):
    hand_in(office, "a.csv", row("pay"))
    write_corpus(office.ledger.labels.values(), office.labels / "export.csv")
    office.take_in()
    assert office.intake.n_new == 0

    assert hand_in(office, "a.csv", row("pay", done="skip")) == {}
    assert office.review()[1] == []


WHOLE_FILES = {
    "text last.csv": "intent,text\ngreet,hi\nbook_table,book a table\n",
    "label last.csv": "text,intent\r\nhi,greet\r\nbook a table,book_table\r\n",
    "name last.csv": "text,intent,done,annotator\nhi,greet,x,anna\nbook a table,book,x,anna\n",
    "slots.csv": "intent,text\ngo,to [Rome](city)\ngo,fly to [Oslo](city) now\n",
    "words.conll": "to O\nRome B-city\n\nfly O\nto O\nOslo B-city\n\n",
}


@pytest.mark.parametrize("was_whole_before", [False, True])
@pytest.mark.parametrize("name", WHOLE_FILES)
def test_a_file_that_was_read_half_copied_ends_as_if_it_never_was(
    make_office, name, was_whole_before
):
    def outcome(*contents):
        office = make_office()
        for content in contents:
            office.save(name, content)
            try:
                office.take_in()
            except ValueError:  # a round would stop, and take in nothing
                assert content != whole
        standing = {
            (answer.voice, replace(answer.utterance, id=""))
            for key in office.ledger.history
            for answer in office.ledger.standing(key)
        }
        return standing, office.ledger.n_skipped, office.review()[1]

    whole = WHOLE_FILES[name]
    expected = outcome(whole)

    for length in range(len(whole) - 18, len(whole), 2):
        assert outcome(*[whole] * was_whole_before, whole[:length], whole) == expected, length


def test_mending_a_cut_row_calls_for_a_training_and_forgetting_takes_it_along(office):
    whole = "intent,text\ngreet,I am Xaver Quirin\n"
    states = []
    for content in (whole, whole[:-4], whole):
        office.save("a.csv", content)
        office.take_in()
        states.append(office.ledger.state)
    office.store.forget([text_key("I am Xaver Quirin")])

    assert states[2] != states[1]
    assert office.take_in() == {} and b"Xaver" not in office.store.path.read_bytes()


def test_a_whole_row_that_is_edited_into_another_text_stays(office):
    for text in ("cancel", "cancel my card"):
        office.save("a.csv", f"intent,text\nstop,{text}\n")
        labels = office.take_in()

    assert labels == {"cancel": "stop", "cancel my card": "stop"}


def test_a_sheet_that_asks_for_intents_alone_leaves_slots_unlabelled_for_good(office):
    ask(office, "to Oslo", "hi")
    hand_in(office, "batch_001.csv", row("go", "to Oslo"), row("greet"))
    assert slots(office) == {"to Oslo": None, "hi": None}

    ask(office, "to Rome", "bye")
    marked = row("go", "to Rome", annotated="to [Rome](city)")
    hand_in(office, "batch_002.csv", row("leave", "bye"), marked)

    assert slots(office) == {"to Oslo": None, "hi": None, "to Rome": 1, "bye": ()}


def test_where_slots_are_offered_an_unmarked_row_has_none(office):
    ask(office, "hi", offers_slots=True)
    hand_in(office, "batch_001.csv", row("greet"))
    office.save("other.jsonl", json.dumps({"text": "bye", "intent": "leave", "slots": []}))

    assert slots(office) == {"hi": (), "bye": ()}


@pytest.mark.parametrize(("offers_slots", "annotated"), [(False, None), (True, "hi")])
def test_a_guess_without_slots_leaves_room_for_them_if_any_is_offered(
    office, offers_slots, annotated
):
    question = Question(Utterance("1", "hi", "greet"), False)
    batch = Batch(1, "csv", 0, (question,), offers_slots=offers_slots)
    office.take_in()

    (sheet,) = batch_sheets([(batch, question)], office.ledger)

    assert sheet.rows[0][3] == annotated


@pytest.mark.parametrize(
    ("scheme", "intent", "slot"),
    [
        ({}, "pay_bill", "payee"),
        ({"intents": ["PAY_BILL"], "slots": ["Payee"]}, "PAY_BILL", "Payee"),
        ({"rename_intents": {"pay_bill": "pay"}, "rename_slots": {"PAYEE": "to"}}, "pay", "to"),
        ({"rename_intents": {"pay_bill": "Pay_bill"}}, "Pay_bill", "payee"),
    ],
)
def test_names_that_differ_only_in_case_are_one(office, scheme, intent, slot):
    office.scheme = Scheme.parse(scheme)
    office.save("a.csv", [row("Pay_bill", "pay Al", annotated="pay [Al](Payee)")])
    rows = [row("pay_bill", f"pay {n}", annotated=f"pay [{n}](payee)") for n in ("Al", "Bo")]
    hand_in(office, "b.csv", *rows)

    ledger = office.ledger
    assert (list(ledger.offered.intents), list(ledger.offered.slots)) == ([intent], [slot])
    assert {(r.intent, r.slots[0].label) for r in ledger.training} == {(intent, slot)}
    assert office.review()[1] == []
    earlier_guess = labelled("pay [Al](Payee)", "Pay_bill")
    assert ledger.scheme.renamed(earlier_guess) == labelled(f"pay [Al]({slot})", intent)


def test_a_column_that_an_annotator_added_can_be_ignored_beside_other_options(office):
    office.save("a.csv", [row("pay") | {"new intent": "send"}])
    options = ReadOptions(text_column="said", ignore_columns=("new intent",))

    (answer,) = read_labels(office.labels, options).answers

    assert answer.utterance.intent == "pay"


@pytest.mark.parametrize("in_one_run", [False, True])
def test_a_draft_with_no_date_is_told_by_the_rows_that_it_leaves_open(office, in_one_run):
    office.save("final.csv", [row("send", annotator="anna"), row("leave", "bye", annotator="anna")])
    if not in_one_run:
        office.take_in()

    labels = hand_in(office, "draft.csv", row("pay", annotator="anna"), row("", "bye", done=""))

    assert labels == {"hi": "send", "bye": "leave"}
    assert review(office, intent="pay", done="x")["hi"] == "pay"


def test_a_correction_under_a_new_name_counts_and_is_pointed_out(office):
    still_open = row("", "bye", done="")
    hand_in(office, "a.csv", row("send", annotator="anna"), still_open)

    assert hand_in(office, "a (1).csv", row("pay", annotator="anna"), still_open) == {"hi": "pay"}
    (note,) = office.intake.warnings
    assert note.startswith("a (1).csv, row 2: replaces what its annotator said in another file")


@pytest.mark.parametrize("name", ["export.csv", "export.jsonl"])
@pytest.mark.parametrize("renamings", [{}, {"pay": "pay_bill"}])
def test_an_old_export_does_not_undo_a_correction(office, name, renamings):
    office.scheme = Scheme.parse({"rename_intents": renamings})
    ask(office, "hi")
    hand_in(office, "a.csv", row("pay"))
    exported = list(office.ledger.labels.values())
    hand_in(office, "a.csv", row("send"))

    write_corpus(exported, office.labels / name)
    office.save(name, (office.labels / name).read_text())  # as if downloaded just now

    assert office.take_in() == {"hi": "send"} and len(office.review()[1]) == 1


def test_a_replaced_answer_is_known_again_in_other_letter_case(office):
    for intent in ("pay", "send", "Pay"):
        labels = hand_in(office, "a.csv", row(intent))

    assert labels == {"hi": "send"}


def test_an_old_copy_that_is_put_right_again_needs_no_review(office):
    for intent in ("pay", "send", "pay", "send"):
        labels = hand_in(office, "a.csv", row(intent))

    assert labels == {"hi": "send"} and office.review()[1] == []


def test_unfinished_rows_call_for_no_note_but_blank_texts_do(office):
    office.save("a.csv", "text,intent,done\nhello,greet,x\nbye,greet,\nhm,,skip\n ,greet,x\n")

    office.take_in()

    assert office.intake.warnings == ["a.csv: blank texts skipped: 1"]
