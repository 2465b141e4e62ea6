"""What the benchmarks share: the public corpora, scratch workspaces, and the results folder."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from viraal_pipeline import read_corpus
from viraal_pipeline.corpus import public
from viraal_pipeline.corpus.splits import Splits
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.project.workspace import create_workspace

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks/results"
DOWNLOADS = ROOT / "data/01_raw/public"
TABLE_SEED = 100  # the first of the seeds that no tuning uses


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_gb: float  # of the largest process, sampled ten times a second


def public_corpus(name: str) -> Splits:
    return Splits(*(read_corpus(public.fetch(file, DOWNLOADS)) for file in public.CORPORA[name]))


def mirror() -> Path:
    """Holds the corpora that the product does not download."""
    return Path(os.environ[public.MIRROR_VARIABLE]).absolute()


def mirrored(corpus: str, split: str) -> Path:
    return mirror() / corpus / f"{split}.csv"


def random_labels(corpus: Splits, n_labels: int, seed: int = TABLE_SEED) -> list[Utterance]:
    order = np.random.default_rng(seed).permutation(len(corpus.train))
    return [corpus.train[index] for index in order[:n_labels]]


@contextlib.contextmanager
def scratch_workspace() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        create_workspace(Path(folder))
        yield Path(folder)


def kedro_run(workspace: Path, *arguments: str) -> Cost:
    command = [Path(sys.executable).with_name("kedro"), "run", *arguments]
    started, peak = time.monotonic(), 0
    with psutil.Popen(command, cwd=workspace) as run:
        while run.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, *(p.memory_info().rss for p in [run, *run.children(True)]))
            time.sleep(0.1)
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, command)
    return Cost(time.monotonic() - started, peak / 1e9)


def newest(workspace: Path, versioned: str) -> Path:
    return max((workspace / "data" / versioned).glob("*/[!.]*"))


def published(name: str) -> list[dict]:
    path = RESULTS / f"{name}.csv"
    return pd.read_csv(path).to_dict("records") if path.exists() else []


def publish(name: str, rows: Any) -> None:
    table = pd.DataFrame(rows).round(5)
    table.to_csv(RESULTS / f"{name}.csv", index=False)
    print(table.to_string(index=False))


def publish_part(name: str, rows: pd.DataFrame, **which: Any) -> None:
    """In place of the saved rows that have these values, and beside the others."""
    others = [row for row in published(name) if any(row[key] != which[key] for key in which)]
    table = pd.DataFrame([*others, *(which | row for row in rows.to_dict("records"))])
    publish(name, table.sort_values(list(which), kind="stable"))
