import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner
from openpyxl import load_workbook

from tests.labelling.plain_round import desk_of
from tests.support import CPU, labelled
from viraal_pipeline import load_model, read_corpus
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands import main
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.evaluation.confidence import calibrate, judge
from viraal_pipeline.evaluation.metrics import score
from viraal_pipeline.labelling.round.encoded import EncodedRound
from viraal_pipeline.labelling.round.progress import progress
from viraal_pipeline.labelling.round.round_models import RoundModel
from viraal_pipeline.learning.model import Model
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.inference import Guess


@pytest.fixture
def team(make_team, demo):
    return make_team(demo[:100])


@pytest.fixture(scope="module")
def three_rounds(make_team, demo):
    """Read-only. Also gives what each run printed, and the texts that each scored training saw."""
    team, seen = make_team(demo[:520]), []
    make = EncodedRound.learner

    def watched(encoded, *arguments, **options):
        learner = make(encoded, *arguments, **options)
        train = learner.train

        def spy(*arguments, **options):
            if len(learner.features) < len(encoded.texts):
                seen.append({row.text for row in encoded.texts[: len(learner.features)]})
            return train(*arguments, **options)

        learner.train = spy
        return learner

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(EncodedRound, "learner", watched)
        printed = [team.round(query_size=100)]
        for number in (1, 2, 3):
            team.fill(team.to_label / f"batch_00{number}.xlsx")
            steps = 40 if number == 3 else 2
            printed.append(team.run({"fast": {"steps": steps}}, query_size=100))
    return team, printed, seen


def test_the_first_batch_needs_no_label_and_holds_no_guess(three_rounds):
    team, printed, _ = three_rounds
    rows = team.rows(team.to_label / "batch_001.xlsx")

    assert list(rows[0]) == ["id", "text", "intent", "annotated", "done", "annotator"]
    assert len(rows) == 100
    assert all(row["annotated"] == row["text"] and not row["intent"] for row in rows)
    assert "data/07_model_output/to_label/batch_001.xlsx" in printed[0]


def test_guesses_fill_all_but_the_held_out_fifth(three_rounds):
    team = three_rounds[0]
    blank = [row for row in team.rows(team.to_label / "batch_002.xlsx") if not row["intent"]]

    assert len(blank) == 20
    assert {row["text"] for row in blank} <= {row.text for row in team.ledger.held_out}
    assert all(row["annotated"] == row["text"] for row in blank)


def test_no_text_is_asked_twice(three_rounds):
    team = three_rounds[0]
    texts = [row["text"] for path in team.to_label.iterdir() for row in team.rows(path)]

    assert len(texts) == len(set(texts)) == 400


def test_no_scored_training_sees_a_text_that_is_or_will_be_held_out(three_rounds):
    team, _, seen = three_rounds
    held_out = {q.utterance.text for b in team.store.batches() for q in b.questions if q.held_out}

    assert len(seen) == 3 and len(held_out) == 80 and all(len(texts) > 350 for texts in seen)
    assert not held_out & set().union(*seen)


def test_the_model_has_learnt(three_rounds, demo):
    model = three_rounds[0].saved_model()
    unseen = demo[600:800]
    answers = model.predict([row.text for row in unseen])

    assert sum(a["intent"] == row.intent for a, row in zip(answers, unseen, strict=True)) > 170
    assert model.about["n_labelled"] == 300


def test_scores_and_calibration_are_of_the_network_that_never_saw_the_held_out_rows(three_rounds):
    team, printed, _ = three_rounds
    desk, held_out = desk_of(team.workspace.root), team.ledger.held_out
    model = load_model(desk.model)
    blind = RoundModel.load(desk.round_model(3), Encoder(model.about["features"], CPU))
    guesses = Model(model.recipe, blind.network, model.reader, {}).guess(held_out)
    scores = score(held_out, [*map(Guess.applied_to, guesses, held_out)])

    expected, saved, card = (
        calibrate(*judge(held_out, guesses)),
        model.calibration,
        model.about["score"],
    )

    assert (card["n_labels"], card["n_rows"], card["is_of_saved_model"]) == (240, 60, False)
    assert card["slot_f1"]["value"] == pytest.approx(scores["slot_f1"])
    assert card["macro_f1"] == pytest.approx(scores["intent_macro_f1"])
    assert card["scored"] in printed[3] and "trained without the held-out rows" in card["scored"]
    assert f"Intent F1 (macro): {100 * card['macro_f1']:.1f}" in printed[3]
    curve = progress(desk, team.ledger)["curve"]
    assert [point["n_labels"] for point in curve] == [80, 160, 240]
    assert curve[-1]["n_intents"] == len({row.intent for row in team.ledger.training})
    assert vars(saved) == pytest.approx(vars(expected.calibration), abs=0.01)
    error = model.about["calibration_error"]
    assert error == pytest.approx(expected.error, abs=0.01)
    assert f"on 60 held-out rows. Its error is {100 * error:.1f} points, cross-fitted" in printed[3]
    assert f"0.00      100%  {100 * expected.curve[0].accuracy.value:.1f} (" in printed[3]


def test_mlflow_has_each_round_and_no_text(three_rounds):
    team, printed, _ = three_rounds
    workspace = team.workspace
    runs = workspace.runs()
    curve = workspace.mlflow.get_metric_history(runs[0].info.run_id, "slot_f1")
    public = (workspace.root / "mlflow.db").read_bytes() + "".join(printed).encode()
    public += workspace.newest("08_reporting/round_report.html").read_bytes()

    assert [(run.info.run_name, run.info.status) for run in runs] == [
        (f"round {number}", "FINISHED") for number in (3, 2, 1)
    ]
    assert sorted(point.step for point in curve) == [80, 160, 240]
    assert not [text for text in team.gold if text.encode() in public]


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx", "iob", "conll", "yml"])
def test_all_labels_export(three_rounds, tmp_path, suffix):
    team, target = three_rounds[0], tmp_path / f"all.{suffix}"

    def content(rows):
        return sorted(
            (row.intent, ["".join(row.text[s.start : s.end].split()) + s.label for s in row.slots])
            for row in rows
        )

    result = CliRunner().invoke(main, ["convert", str(team.store.path), str(target)])

    assert "300 utterances" in result.output
    assert content(read_corpus(target)) == content(
        team.gold[row.text] for row in team.ledger.labels.values()
    )


def test_nothing_new_changes_nothing(team):
    for number in (1, 2):
        team.run()
        before = team.workspace.files()

        printed = team.run()

        assert team.workspace.files() == before
        assert f"30 open rows in data/07_model_output/to_label/batch_00{number}.xlsx" in printed
        team.fill(team.to_label / "batch_001.xlsx")


def test_finished_rows_count_at_once_and_the_rest_stay_open_until_given_up(make_team, demo):
    team = make_team(demo[:40])
    team.round()
    team.fill(team.to_label / "batch_001.xlsx", n_rows=12)
    unfinished = {row["text"] for row in team.rows(team.to_label / "batch_001.xlsx")[12:]}

    printed = team.round()

    second = {row["text"] for row in team.rows(team.to_label / "batch_002.xlsx")}
    assert len(team.ledger.labels) == 12
    assert "18 open rows in data/01_raw/labels/batch_001.xlsx" in printed
    assert len(second) == 10 and not second & unfinished

    assert "Returned 28 open rows" in team.round(give_up=True)
    third = {row["text"] for row in team.rows(team.to_label / "batch_003.xlsx")}
    assert third == second | unfinished


def test_an_unconfirmed_guess_or_a_skip_is_no_label(team):
    team.round()
    team.fill(team.to_label / "batch_001.xlsx")
    team.round()
    shutil.copy(team.to_label / "batch_002.xlsx", team.labels)
    assert "Nothing new" in team.round()

    team.fill(team.to_label / "batch_002.xlsx", done="skip")
    team.round()

    assert (len(team.ledger.labels), team.ledger.n_skipped) == (30, 30)
    assert len({q.key for batch in team.store.batches() for q in batch.questions}) == 90


def test_each_annotator_gets_a_sheet_and_is_credited(team):
    team.round(annotators=["Zoë M", "ben"])
    team.fill(team.to_label / "batch_001_zoë-m.xlsx")
    team.round(query_size=0)

    assert len(team.rows(team.to_label / "batch_001_ben.xlsx")) == 15
    assert {(a.annotator, a.source) for a in team.store.answers()} == {
        ("Zoë M", "batch_001_zoë-m.xlsx")
    }
    assert (len(team.ledger.training), len(team.ledger.held_out)) == (12, 3)


def test_a_small_pool_runs_out(make_team, demo):
    team = make_team(demo[:7])
    more = ["hello", "HELLO ", "", "x" * 100_000] * 1250
    (team.pool / "more.txt").write_text("\n".join(more[:3] * 2500 + more[3:4]))
    team.gold["hello"] = labelled("hello", "greet")

    printed = team.round()
    team.fill(team.to_label / "batch_001.xlsx")

    assert len(team.rows(team.to_label / "batch_001.xlsx")) == 8
    assert "asked once: 4999" in printed and "texts over 5,000 characters skipped: 1" in printed
    assert "nothing left" in team.round()
    assert "nothing left" in team.round()


def test_an_empty_pool_is_named(team):
    (team.pool / "chats.txt").unlink()

    with pytest.raises(InputError, match=r"01_raw/pool: nothing left"):
        team.round()


def test_a_chat_export_names_its_column_encoding_and_rows(team):
    (team.pool / "chats.txt").unlink()
    export = "role;said\nagent;How can I help?\ncustomer;pay Zoë\n"
    (team.pool / "export.csv").write_text(export, encoding="cp1252")
    (team.pool / ".DS_Store").write_bytes(b"\0\xff")
    pool = {"text_column": "said", "keep_column": "role", "keep_value": "customer"}

    team.run(pool={**pool, "encoding": "cp1252"})

    assert [row["text"] for row in team.rows(team.to_label / "batch_001.xlsx")] == ["pay Zoë"]


def test_a_file_with_bad_rows_is_refused_whole(team):
    (team.labels / "sheet.csv").write_text(
        "text,intent,annotated,done\n"
        "to Oslo,go,to [Oslo](city),x\n"
        "to Rome,go,to [Rome(city),x\n"
        "to Bern,go,to Bern,maybe\n"
        "to Graz,,,x\n"
    )

    with pytest.raises(InputError) as refusal:
        team.round()

    assert all(f"sheet.csv, row {number}:" in refusal.value.message for number in (3, 4, 5))
    assert team.store.answers() == []


def test_the_scheme_fills_the_drop_down_and_merges_names(team):
    scheme = team.workspace.root / "conf/base/label_scheme.yml"
    scheme.write_text("intents:\n  pay_bill: Pays a bill\n  no: Declines\nslots: [amount]\n")
    team.round()
    workbook = load_workbook(team.to_label / "batch_001.xlsx")
    assert [cell.value for cell in workbook["choices"]["A"] if cell.value] == [
        "pay_bill",
        "no",
        "out_of_scope",
    ]
    assert ("intent", "no", "Declines") in workbook["labelling guide"].iter_rows(values_only=True)

    team.fill(team.to_label / "batch_001.xlsx", intent="pay_blil")
    assert "'pay_blil' (used 30×) looks like 'pay_bill'" in team.round()

    scheme.write_text(scheme.read_text() + "rename_intents: {pay_blil: pay_bill}")
    assert "looks like" not in team.round()
    model = team.saved_model()
    assert model.predict(["hello"])[0]["intent"] == "pay_bill"
    assert {answer.utterance.intent for answer in team.store.answers()} == {"pay_blil"}


def test_wrong_labels_and_conflicts_are_listed_and_corrected(team, demo):
    rows = demo[300:550]
    wrong = [row for row in rows if row.intent == "transfer_money"][:3]
    spoilt = [replace(row, intent="pay_bill") if row in wrong else row for row in rows]
    write_corpus(spoilt, team.labels / "anna.jsonl")
    write_corpus([replace(rows[-1], intent="greet")], team.labels / "ben.jsonl")
    team.gold |= {row.text: row for row in rows}

    team.round(review_size=10)

    listed = {row["text"]: row for row in team.rows(team.to_review / "review_001.xlsx")}
    assert all(listed[row.text]["other_view"].startswith("transfer_money") for row in wrong)
    conflict = listed[rows[-1].text]
    assert (conflict["reason"], conflict["intent"]) == ("conflict", "greet")
    assert f"anna.jsonl: {rows[-1].intent}" in conflict["other_view"]

    team.fill(team.to_review / "review_001.xlsx")
    team.round(review_size=10)

    assert {(r.text, r.intent) for r in team.ledger.training} == {(r.text, r.intent) for r in rows}
    again = [row for path in team.to_review.glob("*002*") for row in team.rows(path)]
    assert not {row["text"] for row in again} & listed.keys()
    assert len(team.store.batches()) == 1  # a correction alone brings no new batch


def test_held_out_rows_stay_out_of_the_review_and_join_the_saved_model(team):
    team.round()
    team.fill(team.to_label / "batch_001.xlsx", annotator="anna")
    team.fill(team.to_label / "batch_001.xlsx", save_as="b.xlsx", annotator="ben", intent="other")

    printed = team.round()

    assert "Confidence is not calibrated" in printed  # six rows are too few
    listed = {row["text"] for row in team.rows(team.to_review / "review_001.xlsx")}
    assert listed == {row.text for row in team.ledger.training} and len(listed) == 24
    assert team.saved_model().about["n_labelled"] == 30


def test_a_model_that_learnt_the_held_out_rows_borrows_its_calibration(team):
    def calibration(**labelling):
        team.round(query_size=0, **labelling)
        return team.saved_model().calibration

    team.round(held_out_share=0.5)
    team.fill(team.to_label / "batch_001.xlsx")

    assert calibration() == calibration(train_on_held_out=False) is not None


@pytest.mark.parametrize(
    "strip",
    [
        lambda i, row: replace(row, intent="only_one"),
        lambda i, row: replace(row, slots=None),
        lambda i, row: replace(row, intent=None),
        lambda i, row: replace(row, **{"intent" if i % 2 else "slots": None}),
    ],
    ids=["one intent", "no slots", "no intents", "one or the other"],
)
def test_it_trains_on_what_there_is(team, demo, strip):
    rows = [strip(i, row) for i, row in enumerate(demo[300:360])]
    write_corpus(rows, team.labels / "old.jsonl")

    team.round(review_size=5)

    model = team.saved_model()
    (answer,) = model.predict(["pay Anna 20 euros"])
    assert (answer["intent"] is not None) == any(row.intent for row in rows)
    assert (answer["slots"] is not None) == any(row.slots for row in rows)
    assert len(team.rows(team.to_label / "batch_001.xlsx")) == 30


def test_new_names_and_spans_inside_words_are_learnt_in_a_later_round(team, demo):
    write_corpus(demo[300:304], team.labels / "first.jsonl")
    team.round()
    rows = [
        labelled("明天[上海](city)天气", "weather"),
        labelled("pay [Okafor](payee)'s bill", "pay_bill"),
        labelled("to [Oslo](city).", "travel_notice"),
        labelled("[20](amount)eur", "exchange_rate"),
        labelled("👍🏽 send 5€ to [Zoe\u0308](payee)", "transfer_money"),
    ]
    write_corpus(rows, team.labels / "second.jsonl")

    team.round({"fast": {"steps": 80, "swap_probability": 0}})

    model = team.saved_model()
    guesses = model.guess(rows)
    assert [guess.applied_to(row) for guess, row in zip(guesses, rows, strict=True)] == rows


@pytest.mark.parametrize(
    "step",
    [
        "learning.learner.Learner.train",
        "learning.model.Model.save",
        "labelling.store.database.LabelStore.add_batch",
        "labelling.exchange.sheets.write_table",
        "pipelines.label_round.nodes.render_page",
        "labelling.store.database.LabelStore.add_round",
    ],
)
def test_a_round_that_stops_at_any_step_is_finished_by_the_next_run(team, step):
    def full_disk(*arguments, **options):
        raise OSError(28, "No space left on device")

    team.round()
    team.fill(team.to_label / "batch_001.xlsx")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(InputError, match="No space left"):
        patch.setattr(f"viraal_pipeline.{step}", full_disk)
        team.run()

    team.round()

    assert len(team.store.answers()) == 30 and len(team.store.rounds()) == 1
    assert [len(team.rows(path)) for path in sorted(team.to_label.iterdir())] == [30, 30]
    assert team.saved_model().about["n_labelled"] == 30
    assert "Nothing new" in team.round()
