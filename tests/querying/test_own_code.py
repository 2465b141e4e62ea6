import importlib.metadata

import pytest

from viraal_pipeline.querying.own_code import own_code

FILES = {
    "plug/__init__.py": "",
    "plug/pick.py": """
import importlib, json, numpy, top_helper
from . import sibling
from .deep.inner import WEIGHT

def pick(chunks, k, rng):
    import late_helper
    importlib.import_module("named_helper")
    try:
        import not_installed
    except ImportError:
        pass
""",
    "plug/sibling.py": "from . import pick",
    "plug/deep/inner.py": "WEIGHT = 1",
    "top_helper.py": "from second_hand import *",
    "second_hand.py": "",
    "late_helper.py": "raise SystemExit('reading must not run it')",
    "named_helper.py": "",
    "plug/unused.py": "",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, source in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


@pytest.mark.parametrize("edited", FILES)
def test_an_edit_is_noticed_in_each_module_that_the_strategy_imports(folder, edited):
    before = own_code("plug.pick:pick")

    (folder / edited).write_text(FILES[edited] + "\nEDITED = True\n")

    assert (own_code("plug.pick:pick") == before) == (edited == "plug/unused.py")


def test_a_comment_is_no_edit(folder):
    before = own_code("plug.pick:pick")

    (folder / "plug/deep/inner.py").write_text('"""Weights."""\n\nWEIGHT = 1  # for now\n')

    assert own_code("plug.pick:pick") == before


def test_an_upgrade_of_a_library_is_noticed_but_is_no_other_source(folder, monkeypatch):
    before = own_code("plug.pick:pick")

    monkeypatch.setattr(importlib.metadata, "version", lambda name: "999")

    after = own_code("plug.pick:pick")
    assert after != before and after.sources == before.sources
