"""What docs/privacy.md promises, watched from inside every Python process of a round."""

import json
import os
import re
import socket
import sys

import matplotlib
import pytest

from tests.support import labelled
from viraal_pipeline.basics.hashing import PACKAGE
from viraal_pipeline.corpus.formats import write_corpus

MARKER = "quirinzephyr"
SENTENCE = f"send it to {MARKER} today"
LOOPBACK = {"127.0.0.1", "::1", "localhost"}

# Python imports this at start-up. It notes each host, and stops what would leave the machine.
WATCHER = f"""
import json, os, sys

def note(host):
    with open(os.environ["WATCHER_NOTES"], "a") as notes:
        print(json.dumps(host), file=notes)

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg"):
        if not isinstance(arguments[1], tuple):  # a Unix socket, or one already connected
            return
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = arguments[0]
    else:
        return
    note(str(host))
    if host not in {LOOPBACK!r}:
        raise OSError("the test allows loopback only")

sys.addaudithook(watch)
note(None)
"""


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """Calls a program. Returns its output, and the hosts that its processes named."""
    folder = tmp_path_factory.mktemp("watcher")
    (folder / "sitecustomize.py").write_text(WATCHER)
    notes = folder / "notes.jsonl"
    # A user's shell has none of our switches, nor the signs of CI that silence MLflow.
    environment = {name: os.environ[name] for name in ("PATH", "OMP_NUM_THREADS")}
    environment |= {"PYTHONPATH": str(folder), "WATCHER_NOTES": str(notes), "COLUMNS": "300"}
    environment["PYTHONPATH"] += os.pathsep + str(PACKAGE.parent)
    environment["MPLCONFIGDIR"] = matplotlib.get_cachedir()  # listing the fonts takes seconds

    def call(workspace, program, *arguments):
        notes.write_text("")
        home = workspace.root / "home"  # so that caches and temporary files are searched too
        home.mkdir(exist_ok=True)
        places = {"HOME": str(home), "TMPDIR": str(home)}
        status, output = workspace.call(program, *arguments, env=environment | places)
        hosts = set(map(json.loads, notes.read_text().splitlines()))
        assert status == 0, output
        assert None in hosts, "the watcher did not start"
        return output, hosts - {None}

    return call


def test_the_watcher_sees_a_connection_of_a_child_process(watched, workspace):
    with socket.create_server(("127.0.0.1", 0)) as server:
        child = [
            sys.executable,
            "-c",
            f"import socket; socket.socket().connect({server.getsockname()})",
        ]
        parent = f"import subprocess; subprocess.check_call({child})"

        assert watched(workspace, "python", "-c", parent)[1] == {"127.0.0.1"}


def test_a_round_and_a_prediction_stay_on_the_machine_and_log_no_text(watched, workspace, demo):
    root = workspace.root
    pool = [SENTENCE, f"who is {MARKER}", *(row.text for row in demo[:50])]
    (root / "data/01_raw/pool/chats.txt").write_text("\n".join(pool), encoding="utf-8")
    marked = labelled(SENTENCE.replace(MARKER, f"[{MARKER}](payee)"), "transfer_money", "marked")
    write_corpus([marked, *demo[:40]], root / "data/01_raw/labels/first.jsonl")
    logging = root / "conf/logging.yml"
    logging.write_text(re.sub(r"level: [A-Z]+", "level: DEBUG", logging.read_text()))

    params = "labelling.format=csv,model.fast.steps=2"
    log, hosts = watched(workspace, "kedro", "run", "--pipeline=label_round", "--params", params)
    answers, more_hosts = watched(
        workspace, "viraal", "predict", "data/06_models/model", "data/01_raw/pool/chats.txt"
    )

    assert hosts | more_hosts <= LOOPBACK
    assert "Running node" in log and MARKER not in log
    assert [json.loads(line)["text"] for line in answers.splitlines()] == pool  # and no other line
    assert list(root.glob("mlruns/**/model.json"))
    holding = {
        path.relative_to(root).as_posix()
        for path in root.rglob("*")
        if path.is_file() and MARKER.encode() in path.read_bytes()
    }
    (snapshot,) = root.glob("data/03_primary/labels.snapshots/*.sqlite")
    assert {path for path in holding if "/to_review/" not in path} == {
        snapshot.relative_to(root).as_posix(),
        "data/01_raw/pool/chats.txt",
        "data/01_raw/labels/first.jsonl",
        "data/03_primary/labels.sqlite",
        "data/07_model_output/to_label/batch_001.csv",
    }
