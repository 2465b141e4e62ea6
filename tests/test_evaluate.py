import json
import random
import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner

from tests.support import RELEASED
from viraal_pipeline import load_model
from viraal_pipeline.commands import main
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.corpus.utterance import Span, Utterance
from viraal_pipeline.datasets.models import ModelDataset
from viraal_pipeline.evaluation.by_label import label_scores
from viraal_pipeline.evaluation.metrics import METRICS, score
from viraal_pipeline.models.learnt import Learnt

OLD = RELEASED / "v1/paper_model"


@pytest.fixture
def evaluate(tmp_path):
    def run(model, rows, *flags):
        write_corpus(rows, tmp_path / "gold.jsonl")
        result = CliRunner().invoke(
            main, ["evaluate", str(model), str(tmp_path / "gold.jsonl"), *flags]
        )
        return json.loads(result.stdout or "null"), result.stderr

    return run


@pytest.fixture
def saved(tmp_path, demo):
    """In a workspace, as a model that learnt the demo's first 200 texts."""
    model, folder = load_model(OLD), tmp_path / "workspace/data/06_models/model"
    model.learnt = Learnt.of(row.text for row in demo[:200])
    ModelDataset(str(folder)).save(model)
    return folder


def answers(rows):
    return [
        Utterance(
            a["id"], a["text"], a["intent"], tuple(Span(*[*s.values()][:3]) for s in a["slots"])
        )
        for a in load_model(OLD).predict(row.text for row in rows)
    ]


def renamed(rows, change):
    return [
        replace(
            row,
            intent=change(row.intent),
            slots=tuple(replace(span, label=change(span.label)) for span in row.slots),
        )
        for row in rows
    ]


def test_learnt_rows_are_scored_apart_in_any_case_or_spacing(evaluate, saved, demo):
    learnt = [replace(row, text=row.text.upper() + " ") for row in demo[100:200]]
    new = demo[200:800]

    scores, note = evaluate(saved, new + learnt, "--calibration")

    alone = evaluate(OLD, new, "--calibration")[0]["calibration"]
    assert scores.pop("calibration") == alone | {"error": pytest.approx(alone["error"])}
    assert scores.pop("learnt") == score(learnt, answers(learnt)) | {"n_rows": 100}
    assert scores == score(new, answers(new)) | {"n_rows": 600}
    assert "learnt from 100 of the 700 rows" in note


def test_a_copy_of_the_model_still_tells(evaluate, saved, demo, tmp_path):
    copy, new = shutil.copytree(saved, tmp_path / "service/model"), demo[200:1200]

    scores, note = evaluate(copy, demo[100:200] + new)

    assert 100 <= scores["learnt"]["n_rows"] < 120 and "learnt from about" in note
    assert evaluate(copy, new) == evaluate(saved, new) == (score(new, answers(new)), "")


def test_a_file_of_learnt_rows_alone_gets_no_score(evaluate, saved, demo):
    scores, note = evaluate(saved, demo[:1])

    assert [scores[metric] for metric in METRICS] == [None] * 6 and "from every row" in note
    assert (scores["n_rows"], scores["learnt"]["n_rows"]) == (0, 1)
    assert "that it did not learn" in evaluate(saved, demo[:50], "--calibration")[1]


def test_a_model_of_the_first_release_says_that_it_cannot_tell(evaluate, demo):
    scores, note = evaluate(OLD, demo[:50])

    assert scores == score(demo[:50], answers(demo[:50])) and "too old to tell" in note


def test_a_models_marks_do_not_single_out_a_guessed_secret(tmp_path, demo):
    model, guesses = load_model(OLD), [f"my pin is {pin:04}" for pin in range(10_000)]
    model.learnt = Learnt.of([guesses[4711], *(row.text for row in demo[:200])])

    model.save(tmp_path / "model")

    marks = load_model(tmp_path / "model").learnt
    # Beside texts that are known to be learnt, every match is reported.
    matches = marks.among(guesses + [row.text for row in demo[:200]])[:10_000]
    assert matches[4711] and 30 < sum(matches) < 100


def test_short_marks_miss_no_learnt_text_and_seldom_see_one_in_a_new_file():
    rng, n_false_alarms = random.Random(0), 0
    for _ in range(100):
        learnt, new = (
            [str(rng.random()) for _ in range(rng.choice([5, 60, 700]))] for _ in range(2)
        )
        marks = Learnt.of(learnt).shortened()
        assert all(marks.among(learnt))
        n_false_alarms += any(marks.among(new * 3))

    assert n_false_alarms <= 1


def test_names_that_differ_only_in_case_are_one(evaluate, demo):
    gold = demo[:60]

    assert evaluate(OLD, renamed(gold, str.title), "--calibration") == evaluate(
        OLD, gold, "--calibration"
    )


@pytest.mark.parametrize("where", ["model's workspace", "current workspace", "model"])
def test_renamings_apply_to_the_file_and_to_the_answers(
    where, evaluate, demo, tmp_path, monkeypatch
):
    gold, model = demo[:60], load_model(OLD)
    expected = evaluate(OLD, gold, "--calibration")[0]
    names = {row.intent for row in gold}, {span.label for row in gold for span in row.slots}
    pairs = [{name: f"new_{name}" for name in each} for each in names]
    workspace = tmp_path / "workspace"
    folder = (workspace if where == "model's workspace" else tmp_path) / "model"
    if where == "model":  # which was trained after the renaming, so the file has the old names
        pairs = [{new: old for old, new in each.items()} for each in pairs]
    scheme = dict(zip(["rename_intents", "rename_slots"], pairs, strict=True))
    if where == "model":
        model.about["scheme"] = scheme
    else:
        (workspace / "conf/base").mkdir(parents=True)
        (workspace / "conf/base/label_scheme.yml").write_text(json.dumps(scheme))
    monkeypatch.chdir(workspace if where == "current workspace" else tmp_path)
    model.save(folder)

    assert expected["intent_accuracy"] > 0 and expected["slot_f1"] > 0
    for rows in (gold, renamed(gold, "new_{}".format)):
        assert evaluate(folder, rows, "--calibration")[0] == expected


def test_a_files_own_tokens_change_no_answer(tmp_path, demo):
    rows = [replace(row, text=row.text + "'s-1") for row in demo[:30]]
    lines = (" ".join(row.text.split()) for row in rows)
    tagged = [f"BOS {line} EOS\t{'O ' * (len(line.split()) + 1)}x" for line in lines]
    (path := tmp_path / "test.iob").write_text("\n".join(tagged))
    printed = CliRunner().invoke(main, ["predict", str(OLD), str(path)]).stdout

    from_file = [json.loads(line) for line in printed.splitlines()]

    direct = load_model(OLD).predict(answer["text"] for answer in from_file)
    assert [a["confidence"] for a in from_file] == [a["confidence"] for a in direct] != []


def test_a_threshold_rejects_as_predict_does_under_any_spelling_of_out_of_scope(evaluate, demo):
    gold = [replace(row, intent="No_Match") if i % 3 else row for i, row in enumerate(demo[:30])]
    texts, model = [row.text for row in gold], load_model(OLD)
    threshold = sorted(answer["in_scope"] for answer in model.predict(texts))[15]

    scores, tables = evaluate(OLD, gold, "--out-of-scope=no_match", f"--threshold={threshold}")

    said = [answer["intent"] for answer in model.predict(texts, threshold=threshold)]
    true = [row.intent.replace("No_Match", "out_of_scope") for row in gold]
    accuracy = sum(map(str.__eq__, said, true)) / 30
    (at,) = (at for at in scores["scope"]["curve"] if at["threshold"] == threshold)
    assert scores["intent_accuracy"] == at["accuracy"] == accuracy and at["coverage"] == 0.5
    assert scores["scope"]["n_out_of_scope"] == 20 and "Coverage" in tables
    assert "no scored row has the intent nope" in evaluate(OLD, gold, "--out-of-scope=nope")[1]
    assert "from 0 to 1" in evaluate(OLD, gold, "--threshold=nan")[1]


def test_the_advised_threshold_is_scored_too(evaluate, demo, tmp_path):
    model = load_model(OLD)
    model.about["threshold"] = {"target": 0.9, "value": 0.35}
    model.save(advised := tmp_path / "advised")

    scores, tables = evaluate(advised, [*demo[:5], replace(demo[5], intent="out_of_scope")])

    assert scores["scope"]["advised_threshold"] == scores["scope"]["curve"][4]["threshold"] == 0.35
    assert "0.35, advised" in tables and "AUROC" in tables


def test_by_label_gives_json_and_tables_that_show_a_message_as_text(evaluate, demo):
    odd = Utterance("odd", "[bold]hi[/] :smile: \x1b[2J", "unheard_of", ())
    gold = [*demo[:2], odd]

    scores, tables = evaluate(OLD, gold, "--by-label")

    assert scores["by_label"] == label_scores(gold, answers(gold))
    (missed,) = (each for each in scores["confusions"] if each["true"] == "unheard_of")
    assert missed["examples"] == [{"id": "odd", "text": odd.text}]
    assert r"[bold]hi[/] :smile: \x1b[2J" in tables and "Precision" in tables
