"""A workspace to run the product in, and small stand-ins for its data."""

import contextlib
import io
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import requests
import torch
import yaml

from tests.warm import WarmProcess
from viraal_pipeline.corpus.formats import markup
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models.fast_network import FastNetwork
from viraal_pipeline.models.features import Features, starts_of
from viraal_pipeline.models.labels import Example, LabelSet
from viraal_pipeline.models.paper_network import PaperNetwork
from viraal_pipeline.tracking.relocation import database_uri

BIN = Path(sys.executable).parent
RELEASED = Path(__file__).parent / "released"
CPU = torch.device("cpu")
LABELS = LabelSet(("a", "b", "c"), ("O", "B-x", "I-x", "B-y", "I-y"))


class Workspace:
    """One that `viraal init` made, given networks that train in a moment."""

    def __init__(self, root, encoder, steps=40):
        self.root = root
        fast = {"steps": steps, "hidden_size": 16, "learning_rate": 0.02, "dropout": 0.1}
        paper = {"epochs": 1, "hidden_size": 8, "tag_embedding_size": 8}
        model = {"encoder": str(encoder), "fast": fast, "paper": paper}
        arms = {"strategies": ["random", "entropy"], "rounds": 2, "n_seeds": 2}
        settings = {"model": model, "experiment": arms, "compute": {"device": "cpu"}}
        (root / "conf/local/parameters.yml").write_text(yaml.safe_dump(settings))

    def run(self, pipeline, **groups):
        """In this process. Returns what was printed."""
        from kedro.framework.session import KedroSession
        from kedro.framework.startup import bootstrap_project

        bootstrap_project(self.root)
        printed = io.StringIO()
        with (
            contextlib.chdir(self.root),
            contextlib.redirect_stdout(printed),
            KedroSession.create(self.root, runtime_params=groups) as session,
        ):
            session.run(pipeline_names=[pipeline])
        return printed.getvalue()

    def start(self, program, *arguments, variables=None, **options):
        """With the libraries imported, and these variables added. Given a whole `env`, cold."""
        command = [BIN / program, *map(str, arguments)]
        if "env" not in options:
            wide = {"COLUMNS": "300"}  # so that no log line is wrapped
            return WarmProcess(command, self.root, os.environ | wide | (variables or {}))
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options}
        # A shell's background job, such as CI, would hand on that it ignores Ctrl-C.
        options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        return subprocess.Popen(
            command, cwd=self.root, text=True, start_new_session=True, **options
        )

    def call(self, program, *arguments, **options):
        """In a process of its own. Returns the exit status and all output."""
        process = self.start(program, *arguments, **options)
        output = process.communicate()[0]
        return process.returncode, output

    @contextlib.contextmanager
    def serving(self, program, *arguments, **options):
        process = self.start(program, *arguments, stdout=subprocess.DEVNULL, **options)
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def newest(self, versioned):
        return max((self.root / "data" / versioned).glob("*/[!.]*"))

    def table(self, versioned):
        return pd.read_csv(self.newest(versioned), dtype={"initial": str})

    def outcome(self):
        """What must not depend on how, where or in how many goes a grid was run."""
        results = (
            self.table("08_reporting/results.csv")
            .drop(columns="train_seconds")
            .dropna(axis=1, how="all")
        )
        return results.to_dict("list"), self.table("07_model_output/queried_ids.csv").to_dict(
            "list"
        )

    def cached(self, kind="trials"):
        return sorted((self.root / "data/04_feature/cache" / kind).glob("[!.]*"))

    def files(self):
        """The content of all that a run could change."""
        paths = [*(self.root / "data").rglob("*"), self.root / "mlflow.db"]
        return {p: p.read_bytes() for p in paths if p.is_file() and p.suffix != ".lock"}

    @property
    def mlflow(self):
        from mlflow import MlflowClient

        return MlflowClient(database_uri(self.root / "mlflow.db"))

    def runs(self):
        client = self.mlflow
        return client.search_runs([each.experiment_id for each in client.search_experiments()])


def labelled(annotated, intent=None, id="1"):
    text, slots = markup.parse(annotated)
    return Utterance(id, text, intent, slots)


def random_features(lengths, size=6, seed=0):
    rng = np.random.default_rng(seed)
    starts = starts_of(lengths)
    table = rng.normal(size=(starts[-1], size)).astype(np.float32)
    sentences = rng.normal(size=(len(lengths), size)).astype(np.float32)
    return Features(table, np.arange(starts[-1]), starts, sentences)


def random_examples(features, n):
    tags = ["B-x", "I-x", "O", "B-y"] * 20
    return tuple(Example(i, "abc"[i % 3], tuple(tags[: features.lengths[i]])) for i in range(n))


def random_network(kind, features, labels=LABELS):
    """With weights large enough that its answers depend on its input."""
    n_words, size = features.table.shape
    if kind == "fast":
        network = FastNetwork(labels, size, 8, 0.4, n_shortcut=4)
    else:
        network = PaperNetwork(labels, n_words, size, 8, 4)
    network.initialise(features, torch.Generator().manual_seed(0))
    for weight in network.parameters():
        weight.data *= 2
    return network


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def answers(url):
    try:
        return requests.get(url, timeout=10).ok
    except requests.RequestException:
        time.sleep(0.1)
        return False


def as_params(**groups):
    """The value of `--params` that says the same as these groups."""
    return ",".join(f"{g}.{key}={value}" for g in groups for key, value in groups[g].items())
