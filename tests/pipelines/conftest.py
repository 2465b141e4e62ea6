import pytest

from viraal_pipeline.corpus.formats import write_corpus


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
