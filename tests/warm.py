"""Starts a program in a fork of a process that has imported the libraries, which takes seconds.

It is a process of its own, with its own signals and exit status, and imports our code afresh.
What the libraries read from the environment on import is settled, so test that with a cold start.
"""

import contextlib
import gc
import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
import time
from functools import cache

LIBRARIES = [
    "viraal_pipeline",  # only its switches, which the others read
    "torch._dynamo",
    "matplotlib.figure",
    "mlflow.store.tracking.sqlalchemy_store",
    "sklearn.cluster",
    "transformers.models.bert.modeling_bert",
]
_ONE_AT_A_TIME = threading.Lock()


class WarmProcess:
    """As much of `Popen` as the tests use. It leads a session, and has one stream of output."""

    def __init__(self, command, cwd, env):
        self._output, self.returncode = tempfile.NamedTemporaryFile("r"), None  # noqa: SIM115
        self.pid = _ask([list(map(str, command)), str(cwd), dict(env), self._output.name])

    def poll(self):
        if self.returncode is None:
            self.returncode = _ask(self.pid)
        return self.returncode

    def wait(self):
        while self.poll() is None:
            time.sleep(0.02)
        return self.returncode

    def communicate(self):
        self.wait()
        return self._output.read(), None

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@cache
def _parent():
    """It ends with its input, and so with the tests."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-P", __file__], text=True, **pipes)


def _ask(request):
    with _ONE_AT_A_TIME:
        print(json.dumps(request), file=_parent().stdin, flush=True)
        return json.loads(_parent().stdout.readline())


def _serve():
    """Answers a pid with its exit status, and a command with its pid. Returns only in the fork."""
    gc.disable()
    with contextlib.redirect_stdout(sys.stderr):
        for name in LIBRARIES:
            importlib.import_module(name)
    gc.freeze()
    gc.enable()
    for request in map(json.loads, sys.stdin):
        if isinstance(request, int):
            has_ended, status = os.waitpid(request, os.WNOHANG)
            print(json.dumps(os.waitstatus_to_exitcode(status) if has_ended else None), flush=True)
        elif not os.fork():
            os.setsid()
            print(os.getpid(), flush=True)  # now that its group can be killed
            return request
    os._exit(0)


def _become(command, cwd, env, output):
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), 1)
    os.dup2(1, 2)
    os.chdir(cwd)
    os.environ.update(env)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C
    sys.argv = command
    runpy.run_path(command[0], run_name="__main__")


if __name__ == "__main__":
    _become(*_serve())
