"""`viraal label` in a scratch workspace, and a simulated annotator who knows the gold labels."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import psutil
import requests
import yaml

from benchmarks.common import ROOT, scratch_workspace
from viraal_pipeline.corpus.utterance import Utterance

TOKEN = "for-a-benchmark"
CACHES = ROOT / "data/04_feature/page_benchmarks"  # so that only the first run encodes a pool


class Client:
    def __init__(self, url: str, annotator: str = "simulated") -> None:
        self.url, self.annotator, self._session = url, annotator, requests.Session()
        self._session.trust_env = False
        self._session.headers["Authorization"] = f"Bearer {TOKEN}"

    def get(self, route: str, **query: Any) -> Any:
        return self._call("GET", route, params=query)

    def post(self, route: str, **body: Any) -> Any:
        return self._call("POST", route, json=body)

    def next(self, n: int = 1) -> list[dict]:
        return self.get("next", annotator=self.annotator, n=n)["questions"]

    def answer(self, pairs: Iterable[tuple[dict, Utterance]]) -> int:
        """Gives each question its gold row's labels. Returns how many texts have a label."""
        answers = [
            {"id": question["id"], "intent": row.intent, "slots": [*map(asdict, row.slots or ())]}
            for question, row in pairs
        ]
        return self.post("answers", annotator=self.annotator, answers=answers)["n_labelled"]

    def wait_until(self, holds: Callable[[dict], bool]) -> dict:
        while not holds(status := self.get("status")):
            if fault := status["error"] or status["training"]["error"] or status["notices"]:
                raise RuntimeError(fault)
            time.sleep(0.1)
        return status

    def train(self, route: str = "train") -> dict:
        self.post(route)
        return self.wait_until(lambda status: status["training"]["state"] == "idle")["training"]

    def _call(self, method: str, route: str, **options: Any) -> Any:
        reply = self._session.request(method, f"{self.url}/api/{route}", **options)
        reply.raise_for_status()
        return reply.json()


@contextmanager
def page_on(
    name: str, texts: Iterable[str], **labelling: Any
) -> Iterator[tuple[Client, psutil.Process, Path]]:
    """`name` is that of the pool's cache."""
    command = [Path(sys.executable).with_name("viraal"), "label", "--port=0", "--no-browser"]
    with scratch_workspace() as workspace:
        with (workspace / "data/01_raw/pool/chats.txt").open("w", encoding="utf-8") as pool:
            pool.writelines(f"{text}\n" for text in texts)
        settings = yaml.safe_dump({"labelling": labelling})
        (workspace / "conf/local/parameters.yml").write_text(settings, encoding="utf-8")
        for folder in (CACHES / name, workspace / "data/04_feature"):
            folder.mkdir(parents=True, exist_ok=True)
        (workspace / "data/04_feature/cache").symlink_to(CACHES / name)
        environment = os.environ | {"VIRAAL_TOKEN": TOKEN}
        with psutil.Popen(command, cwd=workspace, env=environment, stdout=subprocess.PIPE) as run:
            try:
                url = re.search(r"http://[\d.:]+", run.stdout.readline().decode())
                assert url
                yield Client(url[0]), run, workspace
            finally:
                run.terminate()
