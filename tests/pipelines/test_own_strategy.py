import pytest

from viraal_pipeline import read_corpus
from viraal_pipeline.basics.errors import InputError

LONGEST = """
import torch
from my_settings import DESCENDING

def pick(chunks, k, rng):
    lengths = torch.cat([chunk.mask.sum(1) for chunk in chunks])
    return lengths.argsort(descending=DESCENDING)[:k].tolist()
"""
GRID = {"losses": "ce", "initial": 20, "rounds": 1, "n_seeds": 1, "save_model": False}


@pytest.mark.usefixtures("undrawn")
def test_a_strategy_in_the_workspace_is_used_and_an_edit_to_its_import_is_noticed(
    workspace, small_corpus
):
    groups = {"corpus": small_corpus, "experiment": GRID | {"strategies": "mine:pick"}}
    (workspace.root / "mine.py").write_text(LONGEST)
    module = workspace.root / "my_settings.py"
    lengths = {row.id: len(row.words) for row in read_corpus(small_corpus["train"])}

    def queried_lengths():
        return sorted(workspace.table("07_model_output/queried_ids.csv")["id"].map(lengths))

    module.write_text("DESCENDING = True")
    workspace.run("active_learning", **groups)
    longest = queried_lengths()
    module.write_text("DESCENDING = False")
    workspace.run("active_learning", **groups)
    shortest = queried_lengths()

    first = set(workspace.table("05_model_input/initial_sets.csv")["id"])
    others = sorted(length for id_, length in lengths.items() if id_ not in first)
    assert (shortest, longest) == (others[:20], others[-20:])


@pytest.mark.parametrize(
    ("name", "cause"),
    [("nowhere:pick", "No module named"), ("json:nothing", "nothing"), ("os:getcwd", "too many")],
)
def test_one_that_cannot_be_called_stops_the_run_before_training(workspace, name, cause):
    with pytest.raises(InputError, match=f"experiment.strategies: cannot use .*{cause}"):
        workspace.run("active_learning", experiment={"strategies": name})

    assert not workspace.cached()
