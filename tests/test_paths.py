"""A workspace may lie under any name."""

from pathlib import Path

import pandas as pd
import pytest

from tests.support import Workspace
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.project.workspace import create_workspace, open_catalog

AWKWARD = """b%20c q?x a[1] * ${x} #2 it's "so" a::b"""


@pytest.mark.parametrize(
    "template", ["{}/a[1]", "{}/a?", "/{}/share"], ids=["brackets", "wildcard", "unc"]
)
def test_the_catalog_finds_its_own_settings_and_versions(tmp_path, demo, monkeypatch, template):
    (tmp_path / "a1/conf/base").mkdir(parents=True)  # what the name matches as a pattern
    (tmp_path / "a1/conf/base/parameters.yml").write_text("labelling: {query_size: 7}")
    root = Path(template.format(tmp_path))
    create_workspace(root)
    monkeypatch.chdir(root)
    catalog, settings = open_catalog(root, None)
    saved = {"pool": demo[:2], "corpus_hash": "abc", "trials": pd.DataFrame({"trial": [3]})}
    for name, data in saved.items():
        catalog.save(name, data)

    catalog, _ = open_catalog(root, None)

    assert settings.query_size == 100
    assert (catalog.load("pool"), catalog.load("corpus_hash")) == (demo[:2], "abc")
    assert catalog.load("trials").equals(saved["trials"])


def test_a_round_runs_under_an_awkward_name(workspace, tmp_path, tiny_encoder, demo):
    moved = Workspace(workspace.root.rename(tmp_path / AWKWARD), tiny_encoder)
    write_corpus(demo[:5], moved.root / "data/01_raw/labels/first.jsonl")
    write_corpus(demo[5:20], moved.root / "data/01_raw/pool/chats.jsonl")
    groups = {"labelling": {"query_size": 5}, "model": {"fast": {"steps": 2}}}

    assert "models:/" in moved.run("label_round", **groups)

    assert "Nothing new" in moved.run("label_round", **groups)
    assert list(moved.root.glob("mlruns/**/model.json"))
    assert [path.name for path in tmp_path.iterdir()] == [AWKWARD]
