import os

import pytest

from viraal_pipeline.errors import InputError


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ("corpus.train=gone.iob", "gone.iob"),
        ("corpus.train=bad.iob", "bad.iob, line 2"),
        ("experiment.initial=0", "experiment.initial: a size is a share above 0"),
        ("experiment.initial=5000", "must be from 1 to the pool's 1600"),
        ("experiment.strategies=entrpy", "unknown strategy 'entrpy'; did you mean 'entropy'?"),
        ("experiment.n_seed=2", "unknown parameter 'n_seed'; did you mean 'n_seeds'?"),
        ("model.encoder=no/such-encoder", "--params model.encoder=FOLDER"),
    ],
)
def test_the_run_stops_before_training_with_the_cause_and_no_traceback(workspace, params, cause):
    (workspace.root / "bad.iob").write_text("to Oslo\tO B-city go\nto Rome\tO O O B-city go\n")
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}

    status, output = workspace.call("kedro", "run", "--params", params, env=offline)

    assert status == 1 and cause in output and "Traceback" not in output
    assert len(output.splitlines()) < 12
    assert not workspace.cached()
    assert "RUNNING" not in {run.info.status for run in workspace.runs()}


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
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
def test_a_wrong_value_is_named(workspace, groups, cause):
    with pytest.raises(InputError, match=cause):
        workspace.run("active_learning", **groups)

    assert not workspace.cached()
