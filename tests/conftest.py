"""The process that hands out the tests reads this too, so it imports nothing slow."""

import gc
import os
import shutil
import string
import tempfile
from functools import cache
from pathlib import Path

import pytest

import viraal_pipeline  # noqa: F401 - its switches, before any library reads them
from tests import warm

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
MEMORY = Path("/dev/shm")
# Each of these goes to one worker as a whole, so that its fixtures are made once.
LONGEST, OTHER_WHOLES = "tests/pipelines/", ["tests/export/"]

gc.set_threshold(50_000)  # a full collection walks all of torch, transformers and MLflow
os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"  # the tests run side by side
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each new process compiles our source again


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        return
    config.add_cleanup(warm.start())
    # On a disk, each commit to a store waits for several flushes. `--basetemp` keeps the files.
    is_usable = os.access(MEMORY, os.W_OK) and not os.statvfs(MEMORY).f_flag & os.ST_NOEXEC
    if is_usable and shutil.disk_usage(MEMORY).free > 6e9:
        root = os.environ["PYTEST_DEBUG_TEMPROOT"] = tempfile.mkdtemp(dir=MEMORY)
        config.add_cleanup(lambda: shutil.rmtree(root, ignore_errors=True))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    from xdist.scheduler import LoadFileScheduling

    class ByFileOrFolder(LoadFileScheduling):
        def _split_scope(self, nodeid):
            wholes = filter(nodeid.startswith, [LONGEST, *OTHER_WHOLES])
            return next(wholes, None) or super()._split_scope(nodeid)

    return ByFileOrFolder(config, log) if config.getvalue("dist") == "loadfile" else None


def pytest_collection_modifyitems(config, items):
    if hasattr(config, "workerinput"):
        items.sort(key=lambda item: not item.nodeid.startswith(LONGEST))
    gc.freeze()


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the public corpora in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def demo():
    from viraal_pipeline.corpus.demo import generate

    return generate("train")


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, demo):
    """A folder with an untrained BERT that knows the demo's words: enough to tell them apart."""
    import torch
    import transformers

    words = {row.text[start:end].lower() for row in demo for start, end in row.words}
    letters = string.ascii_lowercase + string.digits
    pieces = [*sorted(words | {*letters, *string.punctuation, *"明天上海北京气"})]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces, *(f"##{c}" for c in letters)]
    folder = tmp_path_factory.mktemp("encoder")
    transformers.BertTokenizer({piece: i for i, piece in enumerate(pieces)}).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=48,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=48,
        max_position_embeddings=64,
    )
    torch.manual_seed(0)
    model = transformers.BertModel(config)
    model.embeddings.position_embeddings.weight.data *= 0.1
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def make_workspace(tmp_path_factory, tiny_encoder):
    from kedro.framework import startup
    from mlflow import MlflowClient
    from mlflow.store.db import utils

    from tests.support import Workspace
    from viraal_pipeline.project.workspace import create_workspace

    # These give every workspace the same, and would take a third of a second for each run.
    startup.configure_project = cache(startup.configure_project)
    utils._get_latest_schema_revision = cache(utils._get_latest_schema_revision)
    # The demo and MLflow's tables take seconds to make, so workspaces start from a copy.
    original = tmp_path_factory.mktemp("original")
    create_workspace(original)
    MlflowClient(f"sqlite:///{original / 'mlflow.db'}").search_experiments()

    def make(**settings):
        root = tmp_path_factory.mktemp("workspace")
        shutil.copytree(original, root, dirs_exist_ok=True)
        return Workspace(root, tiny_encoder, **settings)

    return make


@pytest.fixture
def workspace(make_workspace):
    return make_workspace()


@pytest.fixture
def undrawn(monkeypatch):
    """Figures are made but saved blank, since drawing is a quarter of a small experiment."""
    from PIL import Image

    blank = Image.new("1", (1, 1))
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, to, **__: blank.save(to))


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # Pages may reach loopback only.
        flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=chromium, args=[*flags, "--disable-gpu"])
