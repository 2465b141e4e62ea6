"""`kedro run --from-nodes` and its kin either work or refuse in a line."""

import contextlib
import shutil

import pytest
from kedro.framework.startup import bootstrap_project

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.pipeline_registry import register_pipelines
from viraal_pipeline.project.session import Session

PIPELINES = register_pipelines()


def run(workspace, pipeline, parameters=None, **filters):
    bootstrap_project(workspace.root)
    with (
        contextlib.chdir(workspace.root),
        Session.create(workspace.root, runtime_params=parameters) as session,
    ):
        session.run(pipeline_names=[pipeline], **filters)


@pytest.mark.usefixtures("undrawn")
def test_an_experiment_goes_on_from_each_node(workspace, small_corpus):
    arm = {"losses": "ce", "strategies": "random", "initial": 20, "rounds": 1, "n_seeds": 1}
    parameters = {"corpus": small_corpus, "experiment": arm, "model": {"fast": {"steps": 2}}}
    first, second, *_ = nodes = [node.name for node in PIPELINES["active_learning"].nodes]
    with pytest.raises(InputError, match=r"Nothing is saved yet as \w"):
        run(workspace, "active_learning", parameters, from_nodes=[second])
    run(workspace, "active_learning", parameters, from_nodes=[first])
    whole = workspace.outcome()
    shutil.rmtree(workspace.root / "data/08_reporting")

    for name in nodes[1:]:  # as kedro-viz shows it, without its stage
        run(workspace, "active_learning", parameters, from_nodes=[name.rpartition(".")[2]])
        assert workspace.outcome() == whole


def test_a_round_starts_at_its_first_node_or_not_at_all(workspace, demo):
    write_corpus(demo[:20], workspace.root / "data/01_raw/labels/first.jsonl")
    first, *later = (node.name for node in PIPELINES["label_round"].nodes)
    before = workspace.files()

    for name in later:
        with pytest.raises(InputError, match="run the whole pipeline"):
            run(workspace, "label_round", from_nodes=[name])
    assert workspace.files() == before

    run(workspace, "label_round", {"labelling": {"query_size": 0}}, from_nodes=[first])
    assert workspace.newest("06_models/model").is_dir()


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"from_nodes": ["sumarise"]}, "unknown node 'sumarise'; did you mean 'summarise'"),
        ({"to_nodes": ["x"]}, "unknown node 'x'"),
        ({"node_names": ["x"]}, "unknown node 'x'"),
        ({"from_inputs": ["x"]}, "'x'"),
        ({"tags": ["x"]}, "no nodes"),
        ({"from_nodes": ["summarise"], "to_nodes": ["split_corpus"]}, "no nodes"),
    ],
)
def test_a_slice_that_holds_nothing_is_refused(workspace, filters, message):
    with pytest.raises(InputError, match=message):
        run(workspace, "active_learning", **filters)
