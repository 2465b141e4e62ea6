from functools import partial

import pytest

from viraal_pipeline.corpus.formats import write_corpus


@pytest.fixture(scope="session")
def make_workspace(make_workspace):
    """A grid is dozens of trainings, and no test here needs them to learn much."""
    return partial(make_workspace, steps=10)


@pytest.fixture(scope="session")
def small_corpus(tmp_path_factory, demo):
    """The `corpus` parameters of a pool of 200 and a test set of 60."""
    folder = tmp_path_factory.mktemp("bank")
    write_corpus(demo[:200], folder / "train.jsonl")
    write_corpus(demo[200:260], folder / "test.jsonl")
    return {"train": str(folder / "train.jsonl"), "test": str(folder / "test.jsonl")}


@pytest.fixture(scope="session")
def grid():
    return {"initial": 20, "rounds": 2, "n_seeds": 2}


@pytest.fixture(scope="session")
def finished(make_workspace, small_corpus, grid):
    """Read-only: a workspace after one unbroken run on two workers, and what that printed."""
    workspace = make_workspace()
    printed = workspace.run(
        "active_learning", corpus=small_corpus, experiment=grid, compute={"workers": 2}
    )
    return workspace, printed


@pytest.fixture(scope="session")
def one_trial(grid):
    """One of the grid's eight."""
    return grid | {"losses": "vat", "strategies": "entropy", "n_seeds": 1, "first_seed": 1}


@pytest.fixture(scope="session")
def agrees_with_the_grid(finished):
    """Whether a workspace's trials have the scores, keys and queries that they have there."""

    def outcome(workspace, names):
        results = workspace.table("08_reporting/results.csv").astype(object).fillna("")
        queried = workspace.table("07_model_output/queried_ids.csv")
        results = results[results["name"].isin(names)]
        queried = queried[queried["trial"].isin(results["trial"])]
        return results.drop(columns=["trial", "train_seconds"]).to_dict("list"), list(queried["id"])

    def agrees(workspace):
        names = set(workspace.table("05_model_input/trials.csv")["name"])
        return outcome(workspace, names) == outcome(finished[0], names)

    return agrees
