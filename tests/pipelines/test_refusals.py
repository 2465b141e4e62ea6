import os
import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner
from kedro.framework.cli.project import run as kedro_run
from kedro.framework.startup import bootstrap_project

from viraal_pipeline import read_corpus
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import write_corpus


def test_the_run_stops_before_training_with_the_cause_and_no_traceback(workspace):
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}

    status, output = workspace.call("kedro", "run", "--params=model.encoder=no/such", env=offline)

    assert status == 1 and "--params model.encoder=FOLDER" in output and "Traceback" not in output
    assert len(output.splitlines()) < 12
    assert not workspace.cached()
    assert "RUNNING" not in {run.info.status for run in workspace.runs()}


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        ({"corpus": {"train": "gone.iob"}}, "gone.iob"),
        ({"corpus": {"train": "bad.iob"}}, "bad.iob, line 2"),
        ({"experiment": {"initial": 0}}, "experiment.initial: a size is a share above 0"),
        ({"experiment": {"initial": 5000}}, "must be from 1 to the pool's 200"),
        ({"experiment": {"strategies": "entrpy"}}, "strategy 'entrpy'; did you mean 'entropy'"),
        ({"experiment": {"n_seed": 2}}, "unknown parameter 'n_seed'; did you mean 'n_seeds'"),
        ({"experimnt": {"rounds": 1}}, "did you mean 'experiment'"),
        ({"experiment": {"rounds": "two"}}, "experiment.rounds: .*integer"),
        ({"experiment": {"losses": "vta"}}, "experiment.losses: .*'ce' or 'vat', not 'vta'"),
        ({"experiment": {"initial": 0.0001}}, "a regime of 0.0001 is 0 labels"),
        ({"experiment": {"initial": 3, "initial_strategy": "stratified"}}, "a label for each"),
        ({"model": {"fast": {"dropout": 2}}}, "model.fast.dropout"),
        ({"compute": {"device": "cuda:99"}}, "cuda:99 is not on this machine"),
        (
            {"experiment": {"recipe": "paper"}, "model": {"paper": {"vectors": "gone.vec"}}},
            "gone.vec: no such file",
        ),
    ],
)
def test_a_wrong_value_is_named(workspace, small_corpus, groups, cause):
    (workspace.root / "bad.iob").write_text("to Oslo\tO B-city go\nto Rome\tO O O B-city go\n")

    with pytest.raises(InputError, match=cause) as refusal:
        workspace.run("active_learning", **{"corpus": small_corpus} | groups)

    assert len(refusal.value.message.splitlines()) < 5
    assert not workspace.cached()
    assert "RUNNING" not in {run.info.status for run in workspace.runs()}


@pytest.mark.parametrize(
    ("option", "variables", "cause"),
    [
        ("--env=snip", {}, "no such environment; did you mean 'snips'?"),
        ("--pipeline=low_dta", {}, "unknown pipeline 'low_dta'; did you mean 'low_data'?"),
        ("--runner=ParallelRunner", {}, "Leave out --runner"),
        ("--env=local", {"MLFLOW_TRACKING_URI": "./runs"}, "cannot use MLFLOW_TRACKING_URI"),
    ],
)
@pytest.mark.filterwarnings("ignore:Option .--pipeline. is deprecated")
def test_a_wrong_option_is_named(workspace, option, variables, cause, monkeypatch):
    monkeypatch.chdir(workspace.root)
    bootstrap_project(workspace.root)

    result = CliRunner().invoke(kedro_run, [option], env=variables, catch_exceptions=False)

    assert result.exit_code == 1 and cause in result.output


@pytest.mark.usefixtures("undrawn")
def test_a_stage_refuses_what_was_saved_for_other_trials(
    workspace, small_corpus, tiny_encoder, tmp_path
):
    def run(pipeline, initial=20, corpus=small_corpus, **model):
        experiment = {"losses": "ce", "strategies": "random", "rounds": 0, "n_seeds": 1}
        experiment |= {"initial": initial, "save_model": False}
        workspace.run(pipeline, corpus=corpus, experiment=experiment, model=model)

    def refuses(cause, *arguments, **options):
        with pytest.raises(InputError, match=cause):
            run(*arguments, **options)

    run("active_learning")
    refuses("other `model` parameters", "evaluation", fast={"steps": 9})
    other = shutil.copytree(tiny_encoder, tmp_path / "other")
    (other / "config.json").write_text((other / "config.json").read_text().replace("gelu", "relu"))
    refuses("other `model` parameters", "evaluation", encoder=str(other))

    refuses("other `model` parameters", "training", encoder=str(other))
    shutil.rmtree(workspace.root / "data/04_feature/cache")
    with pytest.MonkeyPatch.context() as upgrade:
        upgrade.setattr("viraal_pipeline.experiments.jobs._version_of", lambda library: "0")
        refuses("another device or version made them", "evaluation")

    refuses("gone", "regimes", 30, encoder=str(tmp_path / "gone"))
    refuses("What `regimes` saved is of other trials", "training", 30)
    run("regimes", 30)
    refuses("What `training` saved", "querying", 30)
    refuses("What `querying` saved", "evaluation", 30)

    relabelled = [replace(row, intent="a") for row in read_corpus(small_corpus["train"])]
    write_corpus(relabelled, tmp_path / "train.jsonl")
    run("ingestion", corpus=small_corpus | {"train": str(tmp_path / "train.jsonl")})
    refuses("of another corpus", "training", 30)
