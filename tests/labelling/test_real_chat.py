"""Rounds on imported labels, rare intents, texts out of scope, several intents and values."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from tests.labelling.plain_round import desk_of
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.corpus.intents import joined
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.round import training
from viraal_pipeline.labelling.round.assessment import N_FOLDS
from viraal_pipeline.labelling.round.folds import fold_of_each
from viraal_pipeline.labelling.round.round_models import RoundModel
from viraal_pipeline.learning.learner import Learner
from viraal_pipeline.models.packing import read_info


@pytest.fixture
def team(make_team, demo):
    return make_team(demo[:60])


def test_imported_labels_get_a_score_and_a_calibration_with_their_caveat(team, demo):
    write_corpus(demo[300:420], team.labels / "old.jsonl")

    printed = team.run(query_size=0)

    model = team.saved_model()
    card = model.about["score"]
    assert (card["method"], card["n_rows"], card["n_labels"]) == ("cross_validation", 120, 80)
    assert card["intent_accuracy"]["value"] > 0.6 and not card["is_of_saved_model"]
    assert model.calibration and model.about["n_labelled"] == 120
    report = team.workspace.newest("08_reporting/round_report.html").read_text("utf-8")
    assert all("flatters labels" in each for each in (card["caveat"], printed, report))


def test_cross_validation_judges_no_label_by_a_model_that_learnt_it(team, demo):
    """Nothing but having seen it could tell such a label."""
    rng = np.random.default_rng(0)
    rows = [replace(row, intent=rng.choice([*"abcdefgh"]), slots=None) for row in demo[300:380]]
    write_corpus(rows, team.labels / "noise.jsonl")

    team.round(query_size=0)

    model = team.saved_model()
    answers = model.predict([row.text for row in rows])
    n_recalled = sum(a["intent"] == row.intent for a, row in zip(answers, rows, strict=True))
    assert model.about["score"]["intent_accuracy"]["value"] < 0.25 < n_recalled / 80


def test_each_fold_gets_its_share_of_each_intent(demo):
    rows = demo[:200]
    counts = Counter(zip((row.intent for row in rows), fold_of_each(rows, 0), strict=True))

    for intent in {row.intent for row in rows}:
        assert np.ptp([counts[intent, fold] for fold in range(N_FOLDS)]) <= 1


def test_a_second_process_changes_no_result(team, demo, monkeypatch):
    """Three held-out rows call for both folds and a twin."""

    def outcome(n_cores, **labelling):
        monkeypatch.setattr(training, "_cores_worth_using", lambda encoded: n_cores)
        team.round(query_size=0, **labelling)
        model = team.saved_model()
        weights = {name: each.tolist() for name, each in model.network.weights().items()}
        return model.about["score"], model.about["n_labelled"], model.calibration, weights

    team.round(query_size=15)
    team.fill(team.to_label / "batch_001.xlsx")
    write_corpus(demo[300:340], team.labels / "old.jsonl")

    alone = outcome(1, target_precision=0.8)

    assert (alone[0]["n_rows"], alone[1]) == (52, 55) and outcome(2) == alone


def test_an_intent_with_only_held_out_labels_scores_nothing_and_is_learnt_all_the_same(
    make_team, demo
):
    team = make_team(demo[:100])
    team.round(held_out_share=0.4)
    held_out = [q.utterance.text for q in team.store.batches()[0].questions if q.held_out]
    for text in held_out[:5]:
        team.gold[text] = replace(team.gold[text], intent="rare")
    team.fill(team.to_label / "batch_001.xlsx")

    printed = team.round(query_size=0)

    model, scored = team.saved_model(), desk_of(team.workspace.root).round_model(1)
    assert RoundModel.n_labelled_at(scored) == 18 and model.about["n_labelled"] == 30
    assert "rare" in set(model.network.labels.intents) - {*read_info(scored)["network"]["intents"]}
    assert "is rare: found in 0 of 5" in printed and "only 0 of its 5 labels" in printed
    assert "trained without the held-out rows" in model.about["score"]["scored"]


def test_another_spelling_of_out_of_scope_is_advised_and_then_brings_a_threshold(team, demo):
    strange = {"exchange_rate", "find_branch", "greet"}
    rows = [replace(row, intent="Other") if row.intent in strange else row for row in demo[300:420]]
    write_corpus(rows, team.labels / "old.jsonl")
    assert "set `out_of_scope: Other`" in team.round(query_size=0)

    printed = team.round(query_size=0, out_of_scope="other", target_precision=0.6)

    model = team.saved_model()
    advised = model.about["threshold"]
    assert "out_of_scope" in model.network.labels.intents
    assert "Other" not in model.network.labels.intents and "Other" not in printed
    assert (advised["target"], advised["reached"], advised["simulated"]) == (0.6, True, True)
    assert "are no sample of your traffic" in printed
    assert (
        f"For 60% of the accepted intents to be right, use `--threshold {advised['value']:g}`"
        in printed
    )
    assert "On the rows that do fit one" in printed


def test_several_intents_are_switched_on_in_a_running_project(make_team, demo):
    pairs = zip(demo[:60], demo[60:120], strict=True)
    two = [
        Utterance("1", f"{a.text} and {b.text}", joined([a.intent, b.intent]), ()) for a, b in pairs
    ]
    team = make_team([*two, *(replace(row, slots=()) for row in demo[120:160])])
    team.round()
    team.fill(team.to_label / "batch_001.xlsx")
    assert "model.multi_intent" in team.round()
    team.model = team.model | {"multi_intent": True}

    team.round()

    sheet = team.to_label / "batch_002.xlsx"
    rows = team.rows(sheet)
    assert any(row["intent_2"] for row in rows) and not any(
        "#" in (r["intent"] or "") for r in rows
    )

    team.fill(sheet, intent_2=None, intent_3=None)
    printed = team.round(review_size=5)

    model = team.saved_model()
    names = {name for row in team.ledger.labels.values() for name in row.intent.split("#")}
    assert set(model.network.labels.intents) == names and model.network.labels.multi_intent
    assert "Intent F1 (names)" in printed and "intent_f1" in model.about["score"]
    assert "from 24 to 48 labels" in printed and f"have met {len(names)} intents" in printed


def test_the_schemes_values_reach_the_model_and_its_descriptions_the_learner(
    team, demo, monkeypatch
):
    write_corpus(demo[300:305], team.labels / "old.jsonl")
    described, describe = [], Learner.describe

    def watched(learner, names):
        described.append(names)
        describe(learner, names)

    monkeypatch.setattr(Learner, "describe", watched)
    team.write_scheme("intents: {unmet: pay my bill}")
    team.round(query_size=0)
    team.write_scheme("intents: {unmet: block my lost card}\nvalues: {payee: {Anna: [Annie]}}")
    team.round(query_size=0)

    first, second = described
    assert first.keys() == {"unmet", *(row.intent for row in demo[300:305])}
    assert (first["unmet"].lengths, second["unmet"].lengths) == ([4], [5])
    assert team.saved_model().values.listed == {"payee": {"Anna": ["Annie"]}}
