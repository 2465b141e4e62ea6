"""The folder by itself: in a venv that has only what it asks for, and behind HTTP."""

import json
import os
import subprocess
import sys
import tomllib
import venv
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path

import pytest
import requests
from packaging.requirements import Requirement

from tests.export.conftest import HARD, assert_alike, run
from tests.proxy import recording_proxy
from tests.support import answers, free_port, wait_until
from viraal_pipeline import load_model
from viraal_pipeline.runtime.exported.rasa import parsed

BARE = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "ORT"))}


def link_installed(lines, folder):
    """What pip would install for these requirements, taken from this venv with no network."""
    for wanted in map(Requirement, lines):
        if wanted.marker and not wanted.marker.evaluate({"extra": ""}):
            continue
        found = distribution(wanted.name)
        assert found.version in wanted.specifier
        for top in {path.parts[0] for path in found.files} - {"..", "__pycache__"}:
            if not (folder / top).exists():
                (folder / top).symlink_to(found.locate_file(top))
        link_installed(found.requires or (), folder)


@pytest.fixture(scope="module")
def bare_python(exported, tmp_path_factory):
    venv.create(folder := tmp_path_factory.mktemp("venv"), symlinks=True)
    names = (exported / "requirements.txt").read_text().split()
    assert [Requirement(name).name for name in names] == ["numpy", "onnxruntime", "tokenizers"]
    link_installed(names, next(folder.glob("lib/*/site-packages")))
    return folder / "bin/python"


def python(command, lines=b"", env=BARE):
    return subprocess.run(command, input=lines, capture_output=True, env=env, check=False)


def test_it_writes_what_predict_writes_and_calls_nobody(bare_python, exported, saved, tmp_path):
    (file := tmp_path / "hard.txt").write_text("\r\n".join(HARD), encoding="utf-8-sig")
    (home := tmp_path / "home").mkdir()
    options = "--threshold", "0.4", "--top-k", "1"

    with recording_proxy() as (proxied, calls):
        env = proxied | {"HOME": str(home)}
        done = python([bare_python, exported, *options], file.read_bytes(), env)

    expected = run("predict", saved, file, *options).stdout_bytes
    assert (done.returncode, done.stderr, calls, list(home.iterdir())) == (0, b"", [], [])
    assert_alike(*(list(map(json.loads, each.splitlines())) for each in (done.stdout, expected)))
    assert python([bare_python, "-c", "import torch"]).returncode


def test_it_answers_a_line_before_the_next_comes(bare_python, exported):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([bare_python, exported], env=BARE, bufsize=0, **pipes) as process:
        process.stdin.write(b"block my card\n")
        assert json.loads(process.stdout.readline())["text"] == "block my card"
        _, errors = process.communicate(b"caf\xe9\n")

    assert (process.returncode, errors) == (1, b"Error: standard input: line 2 is not UTF-8 text\n")


def test_serving_names_the_extra_that_it_needs(bare_python, exported):
    assert b"requirements-serve.txt" in python([bare_python, exported, "--serve"]).stderr


def test_our_own_predict_needs_no_torch_for_it(exported):
    code = "import sys, viraal_pipeline as v; v.load_model(sys.argv[1]).predict(['hi']); "
    done = python([sys.executable, "-c", code + "print(*sys.modules)", exported], env=os.environ)

    assert b"onnxruntime" in done.stdout.split() and b"torch" not in done.stdout.split()


@contextmanager
def serving(command, ready, log):
    url = f"http://127.0.0.1:{(port := free_port())}"
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with log.open("wb") as file:
        output = {"stdout": file, "stderr": file, "start_new_session": True, "cwd": log.parent}
        with subprocess.Popen([*command, "--port", str(port)], env=env, **output) as server:
            try:
                wait_until(lambda: server.poll() is not None or answers(url + ready))
                yield lambda route, **given: requests.post(url + route, timeout=60, **given)
            finally:
                os.killpg(server.pid, 9)


def test_it_serves_our_answers_and_rasas(exported, known_slot, tmp_path):
    (row, slot), log = known_slot, tmp_path / "log"
    with serving([sys.executable, exported, "--serve"], "/health", log) as post:
        ours = post("/predict", json={"texts": [*HARD, "half \ud83d"], "top_k": 2}).json()
        rasas = post("/model/parse", json={"text": row.text, "message_id": "1", "token": None})
        button = post("/model/parse", json={"text": '/inform{"city": "Oslo"}'}).json()
        blank = post("/model/parse", json={"text": ""}).json()
        refusals = [
            post("/model/parse", json={"text": 7}),
            post("/predict", json={"texts": [None]}),
            post("/predict", json={"texts": ["hi"], "threshold": 2}),
            post("/predict", data=b"[" * 100_000),
            post("/predict", json={"texts": ["hi"] * 1001}),
            post("/model/parse", json={"text": "x" * 1_000_000}),
        ]

    expected = load_model(exported).predict([*HARD, "half \ud83d"], top_k=2)
    assert_alike(ours["predictions"], expected, within=1e-4)
    reply = rasas.json()
    assert reply["intent"]["name"] == reply["intent_ranking"][0]["name"] == row.intent
    entity = {"entity": slot.label, "start": slot.start, "end": slot.end, "value": "known"}
    assert reply["entities"][0].items() >= entity.items()
    assert (reply["text"], reply["text_tokens"]) == (row.text, list(map(list, row.words)))
    assert button["intent"] == {"name": "inform", "confidence": 1.0}
    assert button["entities"] == [{"entity": "city", "start": 7, "end": 23, "value": "Oslo"}]
    assert (blank["intent"], blank["entities"]) == ({"name": None, "confidence": 0.0}, [])
    assert [each.status_code for each in refusals] == [400, 400, 400, 400, 413, 413]
    assert len(log.read_text().splitlines()) == 1


def test_mlflow_serves_it(exported, tmp_path):
    command = ["mlflow", "models", "serve", "-m", exported, "--env-manager", "local"]
    with serving(command, "/ping", tmp_path / "log") as post:
        reply = post("/invocations", json={"inputs": HARD, "params": {"top_k": 2}}).json()

    assert_alike(reply["predictions"], load_model(exported).predict(HARD, top_k=2), within=1e-4)


@pytest.mark.parametrize("ranking", [{"a#b": 0.8, "a": 0.1}, {"a": 0.9, "b": 0.8}])
def test_rasas_confidence_is_that_of_the_whole_intent(ranking):
    answer = {"text": "hi", "intent": "a#b", "intents": ["a", "b"], "slots": None, "in_scope": 0.5}
    answer["ranking"] = [{"intent": name, "confidence": p} for name, p in ranking.items()]

    reply = parsed(answer, n_ranked=1)

    assert (reply["intent"], len(reply["intent_ranking"])) == (
        {"name": "a+b", "confidence": 0.4},
        1,
    )


def test_it_asks_for_no_tokenizers_that_training_could_not_have(exported):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    (asked,) = (x for x in (exported / "requirements.txt").read_text().split() if "tokenizers" in x)

    assert asked in project["dependencies"] and "<" in asked
