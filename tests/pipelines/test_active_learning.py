import json
import random
import shutil
from dataclasses import replace

import mlflow
import pandas as pd
import pytest
from click.testing import CliRunner

from viraal_pipeline import load_model, read_corpus
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands import main
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.models.packing import unpack
from viraal_pipeline.pipeline_registry import register_pipelines

STAGES = ["ingestion", "regimes", "training", "querying", "evaluation"]
ONE_ARM = {"losses": "vat", "strategies": "entropy", "n_seeds": 1}
NO_MODEL = {"save_model": False}
UNTRAINED = {"fast": {"steps": 2}}  # for what does not depend on the scores


def evaluate(model, file):
    return json.loads(CliRunner().invoke(main, ["evaluate", str(model), file]).stdout)


def logged_models(workspace):
    return workspace.mlflow.search_logged_models([workspace.runs()[0].info.experiment_id])


def test_results_hold_a_row_for_each_model(finished):
    results = finished[0].table("08_reporting/results.csv")
    promised = "corpus recipe task loss strategy initial seed round n_labelled n_validation n_words"

    assert {*promised.split(), *METRICS, "train_seconds"} <= set(results)
    assert len(results.drop_duplicates(["loss", "strategy", "seed", "round"])) == len(results) == 24
    assert (results["n_labelled"] == 20 + 20 * results["round"]).all()
    assert (results["n_validation"] == 0).all()
    assert results[list(METRICS)].stack().between(0, 1).all()
    assert results["n_intents_met"].between(2, results["n_intents"]).all()
    by_round = results.groupby("round")["intent_accuracy"].mean()
    assert by_round[2] > by_round[0]


def test_arms_share_the_initial_set_and_never_ask_twice(finished):
    workspace = finished[0]
    first = workspace.table("05_model_input/initial_sets.csv").groupby("seed")["id"].agg(set)
    queried = workspace.table("07_model_output/queried_ids.csv").groupby("trial")["id"].agg(set)
    initial_models = workspace.table("06_models/initial_models.csv")

    assert first[0] != first[1]
    assert initial_models["model_key"].nunique() == 4  # two losses by two seeds, for eight trials
    for trial in initial_models.itertuples():
        assert len(first[trial.seed] | queried[trial.trial]) == 60


def test_the_run_ends_with_the_summary_and_where_things_are(finished):
    workspace, printed = finished

    assert "mean ± standard deviation of 2 seeds" in printed
    for name in ("08_reporting/learning_curves.png", "06_models/experiment_model"):
        assert str(workspace.newest(name).relative_to(workspace.root)) in printed


def test_the_saved_model_learnt_all_labels_and_no_test_row(finished, small_corpus):
    workspace = finished[0]
    model = workspace.root / "data/06_models/experiment_model"

    on_pool, on_test = (evaluate(model, small_corpus[name]) for name in ("train", "test"))

    about, results = load_model(model).about, workspace.table("08_reporting/results.csv")
    assert (about["n_labelled"], about["n_calibration"], about["calibrated"]) == (200, 20, True)
    assert on_pool["learnt"]["n_rows"] == 200 and "learnt" not in on_test
    assert on_test["intent_accuracy"] > results.query("round == 0")["intent_accuracy"].max()
    assert {path.suffix for path in model.rglob("*") if path.is_file()} == {".json", ".safetensors"}
    assert not (workspace.root / "data/06_models/model").exists()


def test_mlflow_has_a_child_for_each_trial_and_no_text(finished, demo):
    workspace = finished[0]
    (parent,) = (run for run in workspace.runs() if "mlflow.parentRunId" not in run.data.tags)
    children = [run for run in workspace.runs() if run.info.run_id != parent.info.run_id]
    child = next(run for run in children if run.info.run_name == "s1 vat entropy 20 joint")
    scores = workspace.table("08_reporting/results.csv")
    scores = scores[scores["name"] == "joint vat entropy 20 seed 1"]

    curve = workspace.mlflow.get_metric_history(child.info.run_id, "slot_f1")

    assert [run.data.tags["mlflow.parentRunId"] for run in children] == [parent.info.run_id] * 8
    assert {p.step: p.value for p in curve} == pytest.approx(
        dict(zip([20, 40, 60], scores["slot_f1"], strict=True))
    )
    assert "training_loss/vat_round_2" in child.data.metrics
    assert child.data.params["corpus_hash"] == parent.data.params["corpus_hash"]
    artifacts = {each.path for each in workspace.mlflow.list_artifacts(parent.info.run_id)}
    tables = {"comparison.txt", "results.csv", "summary.csv", "label_savings.csv"}
    assert artifacts == {"learning_curves.png", *tables}
    logged = (workspace.root / "mlflow.db").read_bytes()
    assert not [row for row in demo[:200] if len(row.text) > 12 and row.text.encode() in logged]


@pytest.mark.usefixtures("undrawn")
def test_the_five_stages_run_alone_on_one_worker_and_with_no_cache_give_the_same(
    finished, workspace, small_corpus, one_trial, agrees_with_the_grid
):
    def weights(of):
        return (of.newest("06_models/experiment_model") / "weights.safetensors").read_bytes()

    for stage in STAGES:
        workspace.run(stage, corpus=small_corpus, experiment=one_trial, compute={"workers": 1})
        if stage != "ingestion":
            shutil.rmtree(workspace.root / "data/04_feature/cache")

    assert agrees_with_the_grid(workspace)
    assert weights(workspace) == weights(finished[0])
    assert len(workspace.table("08_reporting/loss_curves.csv")["round"].unique()) == 3


def test_the_pool_is_encoded_by_a_node_that_the_trainings_follow():
    pipeline = register_pipelines()["active_learning"]

    (encoding,) = pipeline.only_nodes_with_outputs("encoded_pool").nodes

    readers = {node.namespace for node in pipeline.only_nodes_with_inputs("encoded_pool").nodes}
    assert "pool" in encoding.inputs and not encoding.namespace  # a box would hide it
    assert readers == {"regimes", "training", "querying"}


def test_a_stage_says_what_must_run_before_it(workspace):
    with pytest.raises(InputError, match="run the pipelines before this one first"):
        workspace.run("querying")


@pytest.mark.usefixtures("undrawn")
def test_a_trial_alone_gives_what_it_gave_in_the_grid_and_is_then_cached(
    workspace, small_corpus, one_trial, agrees_with_the_grid, caplog
):
    def run(**groups):
        caplog.clear()
        with caplog.at_level("INFO", "viraal_pipeline"):
            workspace.run("active_learning", corpus=small_corpus, experiment=one_trial, **groups)
        return workspace.table("08_reporting/results.csv")

    alone = run()
    assert "holds 3 trainings, of which 0 are cached" in caplog.text
    assert agrees_with_the_grid(workspace)

    assert run().equals(alone)  # its times too, so nothing was trained again
    assert "holds 3 trainings, of which 3 are cached" in caplog.text
    assert len(workspace.runs()) == 3  # two parents, and the trial once
    (logged,) = logged_models(workspace)
    outputs = [each.model_id for run in workspace.runs() for each in run.outputs.model_outputs]
    assert outputs == [logged.model_id] * 2

    assert not set(run(model=UNTRAINED)["model_key"]) & set(alone["model_key"])
    assert len(logged_models(workspace)) == 2


@pytest.mark.usefixtures("undrawn")
def test_hidden_gold_labels_and_the_test_set_reach_no_initial_model_or_first_query(
    finished, workspace, small_corpus, grid, tmp_path
):
    known = set(finished[0].table("05_model_input/initial_sets.csv")["id"])
    rng = random.Random(0)

    def scrambled(row):
        slots = tuple(replace(span, label=rng.choice("xyz")) for span in row.slots)
        return replace(row, intent=rng.choice("abc"), slots=slots)

    train = [r if r.id in known else scrambled(r) for r in read_corpus(small_corpus["train"])]
    write_corpus(train, tmp_path / "train.jsonl")
    write_corpus(read_corpus(small_corpus["test"])[:5], tmp_path / "test.jsonl")
    corpus = {name: str(tmp_path / f"{name}.jsonl") for name in small_corpus}

    experiment = grid | {"rounds": 1, "n_seeds": 1} | NO_MODEL

    workspace.run("active_learning", corpus=corpus, experiment=experiment)

    def first_steps(of):
        models = of.table("06_models/initial_models.csv").query("seed == 0")
        keys = models["model_key"]
        cache = of.root / "data/04_feature/cache/trials"
        weights = [unpack((cache / f"{key}.safetensors").read_bytes())[1] for key in keys]
        queried = of.table("07_model_output/queried_ids.csv").query("round == 1")
        queried = queried[queried["trial"].isin(models["trial"])]
        return [{k: v.tobytes() for k, v in each.items()} for each in weights], list(queried["id"])

    assert len(known & {row.id for row in train}) == len(known) < 41
    assert first_steps(workspace) == first_steps(finished[0])


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_low_data_runs_six_losses_over_the_regimes(workspace, small_corpus, recipe):
    tasks = ["intent", "slot", "joint"]
    experiment = {"recipe": recipe, "tasks": tasks, "initial": [0.1, "all"], "n_seeds": 1}
    corpus = small_corpus | {"valid": "data/01_raw/demo/test.jsonl"}

    printed = workspace.run("low_data", corpus=corpus, experiment=experiment, model=UNTRAINED)

    results = workspace.table("08_reporting/results.csv")
    n_valid = len(read_corpus(workspace.newest("03_primary/validation.jsonl")))
    assert len(results) == 12 and "a single run" in printed
    assert (results["intent_accuracy"].isna() == (results["task"] == "slot")).all()
    assert (results["slot_f1"].isna() == (results["task"] == "intent")).all()
    expected = {round(n_valid / 10), n_valid} if recipe == "paper" else {0}
    assert set(results["n_validation"]) == expected
    assert results["features"].str.startswith("derived from").all() == (recipe == "paper")
    saved = workspace.root / "data/06_models/experiment_model"
    about = load_model(saved).about
    assert (about["task"], about["n_labelled"], about["n_validation"]) == ("joint", 200, n_valid)
    assert None not in evaluate(saved, small_corpus["test"]).values()
    # A paper model lists the words of its pool, which here is a user's own.
    assert bool(list(workspace.root.glob("mlruns/**/model.json"))) == (recipe == "fast")
    assert ("holds your pool's words" in printed) == (recipe == "paper")


@pytest.mark.usefixtures("undrawn")
def test_a_paper_model_of_a_built_in_corpus_is_logged_and_again_once_damaged(
    workspace, small_corpus
):
    shutil.copy(small_corpus["train"], workspace.root / "data/01_raw/demo")
    experiment = {"recipe": "paper", "losses": "ce", "initial": 20, "n_seeds": 1}

    printed = workspace.run("low_data", experiment=experiment)

    (logged,) = logged_models(workspace)
    texts = ["send 20 euros to Anna", ""]
    saved = load_model(workspace.root / "data/06_models/experiment_model")
    assert logged.model_uri in printed
    assert mlflow.pyfunc.load_model(logged.artifact_location).predict(texts) == saved.predict(texts)

    # In place, which reaches MLflow's hard link too.
    (workspace.newest("06_models/experiment_model") / "encoder/words.json").write_text("[]")
    printed = workspace.run("evaluation", experiment=experiment)

    (again,) = (model for model in logged_models(workspace) if model.model_uri in printed)
    assert mlflow.pyfunc.load_model(again.artifact_location).predict(texts) == saved.predict(texts)


@pytest.mark.usefixtures("undrawn")
def test_a_model_that_mlflow_refuses_fails_no_run(workspace, small_corpus, monkeypatch, capsys):
    def refuse(*arguments):
        raise mlflow.MlflowException("too large")

    monkeypatch.setattr(mlflow.MlflowClient, "log_model_artifacts", refuse)
    experiment = {"losses": "ce", "initial": 20, "n_seeds": 1}
    workspace.run("low_data", corpus=small_corpus, experiment=experiment, model=UNTRAINED)

    assert "MLflow did not take the model: too large" in capsys.readouterr().err
    assert {run.info.status for run in workspace.runs()} == {"FINISHED"}

    monkeypatch.undo()
    printed = workspace.run("low_data", corpus=small_corpus, experiment=experiment, model=UNTRAINED)

    (ready,) = (model for model in logged_models(workspace) if model.status == "READY")
    assert ready.model_uri in printed


def test_one_file_is_split_and_the_last_round_takes_the_rest(workspace, demo, tmp_path):
    rows = [{"Text": row.text, "Intent": row.intent} for row in demo[:50]]
    pd.DataFrame(rows * 2).to_csv(tmp_path / "mine.csv", index=False)
    experiment = ONE_ARM | {"strategies": "default", "initial": 15, "initial_strategy": "cover"}

    workspace.run(
        "active_learning",
        corpus={"train": str(tmp_path / "mine.csv")},
        experiment=experiment | {"rounds": 9},
        model=UNTRAINED,
    )

    results = workspace.table("08_reporting/results.csv")
    pool, test = (
        {row.text for row in read_corpus(workspace.newest(f"03_primary/{name}.jsonl"))}
        for name in ("pool", "test")
    )
    assert (len(pool), len(test), pool & test) == (40, 10, set())
    assert list(results["n_labelled"]) == [15, 30, 40]
    assert set(results["strategy"]) == {"herding"} and results["slot_f1"].isna().all()


def test_each_task_counts_and_asks_for_its_own_labels_only(workspace, small_corpus, demo, tmp_path):
    rows = [row if i % 10 == 0 else replace(row, slots=None) for i, row in enumerate(demo[:200])]
    write_corpus(rows, tmp_path / "mixed.jsonl")
    experiment = ONE_ARM | {"tasks": ["slot", "intent"], "initial": 8, "losses": "ce"}
    corpus = small_corpus | {"train": str(tmp_path / "mixed.jsonl")}

    workspace.run(
        "active_learning", corpus=corpus, experiment=experiment | NO_MODEL, model=UNTRAINED
    )

    sizes = workspace.table("08_reporting/results.csv").groupby("task")["n_labelled"].agg(list)
    queried = workspace.table("07_model_output/queried_ids.csv").query("trial == 0")["id"]
    assert dict(sizes) == {"slot": [8, 16, 20], "intent": [8, 16, 24]}
    assert set(queried) < {row.id for row in rows[::10]}
