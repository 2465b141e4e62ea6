"""What a trial's key changes with, and what it does not."""

import re
import shutil

import pytest
import torch

from viraal_pipeline.basics import hashing
from viraal_pipeline.experiments import jobs
from viraal_pipeline.experiments.lab import Lab
from viraal_pipeline.experiments.trial import Trial
from viraal_pipeline.learning.compute import Compute, Workbench
from viraal_pipeline.learning.recipes import ModelSettings

SOURCE = '''"""A module."""
class Rate:
    """A class."""
    def of(self):
        """A method."""
        return "high", 1  # a comment
'''


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A copy of the package's sources, which keys are then made of."""
    copy = tmp_path / "package"
    shutil.copytree(hashing.PACKAGE, copy, ignore=shutil.ignore_patterns("*.pyc", "template"))
    monkeypatch.setattr(hashing, "PACKAGE", copy)
    monkeypatch.setattr(jobs, "code_digest", hashing.code_digest.__wrapped__)
    return copy


def key():
    return jobs.Predict("a model", "a test set").key


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("a comment", "another", False),
        ("A module", "Ours", False),
        ("A class", "Ours", False),
        ('"""A method."""', "", False),
        ('"high", 1', "(\n'high',\n\n1)", False),
        ("1", "2", True),
        ("high", "low", True),
    ],
)
def test_only_what_the_code_does_counts(tmp_path, old, new, matters):
    def digest_of(source):
        (tmp_path / "rate.py").write_text(source)
        return hashing.source_digest(tmp_path / "rate.py")

    assert (digest_of(SOURCE.replace(old, new)) != digest_of(SOURCE)) == matters


def test_a_key_covers_the_code_that_learns_and_no_other(package):
    def changes_with(name):
        before = key()
        (package / name).parent.mkdir(exist_ok=True)
        (package / name).write_text(SOURCE)
        return key() != before

    assert all(map(changes_with, ["learning/recipes/new.py", "training/new.py", "models/new.py"]))
    assert not changes_with("labelling/new.py")


def test_no_module_that_a_job_imports_is_left_out_of_its_key():
    def files(*patterns):
        return {path for pattern in patterns for path in hashing.PACKAGE.glob(pattern)}

    def imported(paths):
        code = "".join(path.read_text() for path in paths)
        names = re.findall(r"from viraal_pipeline\.([\w.]+) import", code)
        return files(*(f"{name.replace('.', '/')}.py" for name in names))

    training, querying = files(*jobs._TRAINING_CODE), files(*jobs._QUERYING_CODE)
    # These only move data, or what they give is in the key itself: words, labels and vectors.
    inert = files("basics/*.py", "corpus/utterance.py", "corpus/given.py", "*/annotator.py")

    askers = files("learning/learner.py", "*/quick/asking.py", "*/jobs.py")

    assert imported(training | querying) <= training | querying | inert
    assert not imported(training - askers) & (querying | files("*/quick/asking.py"))


def test_a_pattern_that_matches_no_file_is_an_error():
    with pytest.raises(FileNotFoundError, match=r"models/gone\.py"):
        hashing.code_digest("models/*.py", "models/gone.py")


@pytest.mark.parametrize("library", ["torch", "transformers", "numpy"])
def test_a_key_changes_with_a_library(library, monkeypatch):
    before, installed = key(), jobs._version_of

    monkeypatch.setattr(jobs, "_version_of", lambda n: "0" if n == library else installed(n))

    assert key() != before


def test_a_key_changes_with_the_kind_of_device(tiny_encoder, tmp_path, demo, monkeypatch):
    def key_on(device):
        settings, compute = ModelSettings(encoder=str(tiny_encoder)), Compute(device=device)
        lab = Lab(demo[:10], "fast", settings, compute, Workbench(tmp_path, tmp_path))
        trial = Trial(0, "joint", "ce", "random", "2", 0, 2, 0, 10, [[r.id for r in demo[:2]]])
        lab.take_labels(demo[:10])
        return lab._training(trial, 0).key

    on_cpu = key_on("cpu")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)

    assert on_cpu != key_on("cuda") == key_on("cuda:1") == key_on("auto")
