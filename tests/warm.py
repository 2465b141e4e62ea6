"""Starts a program in a fork of a process that has imported the libraries, which takes seconds.

It is a process of its own, with its own signals and exit status, and imports our code afresh.
What the libraries read from the environment on import is settled, so test that with a cold start.
"""

import fcntl
import gc
import importlib
import json
import os
import runpy
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Not Kedro, which sets up logging from the folder in which it is imported.
LIBRARIES = [
    "viraal_pipeline",  # only its switches, which the others read
    "torch._dynamo",
    "distributed",
    "matplotlib.backends.backend_agg",
    "matplotlib.figure",
    "mlflow.pyfunc",
    "mlflow.store.tracking.sqlalchemy_store",
    "omegaconf",
    "openpyxl",
    "sklearn.cluster",
    "transformers.models.auto.tokenization_auto",
    "transformers.models.bert.modeling_bert",
]
_ADDRESS = "VIRAAL_TEST_WARM"
_ITSELF = [sys.executable, "-P", __file__]


def start():
    """One for all workers, which imports nothing until it is asked. Returns what stops it."""
    folder = tempfile.mkdtemp()
    os.environ[_ADDRESS] = f"{folder}/socket"
    with socket.create_server(os.environ[_ADDRESS], family=socket.AF_UNIX) as listener:
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
        number = listener.fileno()
        parent = subprocess.Popen([*_ITSELF, str(number)], pass_fds=[number], **streams)

    def stop():
        parent.kill()
        parent.communicate()
        shutil.rmtree(folder)

    return stop


def warmly(*command):
    """A command that hands its streams to a warm run of this one, and ends as that does."""
    return [*_ITSELF, *map(str, command)]


class WarmProcess:
    """As much of `Popen` as the tests use. It leads a session, and has one stream of output."""

    def __init__(self, command, cwd, env, streams=None):
        self._output, self.returncode = tempfile.NamedTemporaryFile("r"), None  # noqa: SIM115
        with Path(os.devnull).open() as nothing, Path(self._output.name).open("a") as output:
            streams = streams or [nothing.fileno(), output.fileno(), output.fileno()]
            self.pid = _ask([list(map(str, command)), str(cwd), dict(env)], streams)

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


def _send(connection, message, files=()):
    socket.send_fds(connection, [b" "], files)
    connection.sendall(f"{json.dumps(message)}\n".encode())


def _receive(connection):
    """The message, or None if the other end has left, and the files that came with it."""
    files = socket.recv_fds(connection, 1, 32)[1]
    with connection.makefile() as lines:
        return json.loads(lines.readline() or "null"), files


def _ask(request, files=()):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(os.environ[_ADDRESS])
        _send(connection, request, files)
        return _receive(connection)[0]


def _serve(listener):
    """Answers a pid with its exit status, and a command with its pid. Returns only in the fork."""
    gc.disable()
    # It ends with its input, and so with the tests.
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
        for name in LIBRARIES:
            importlib.import_module(name)
        with listener.accept()[0] as connection:
            request, files = _receive(connection)
            if isinstance(request, int):
                has_ended, status = os.waitpid(request, os.WNOHANG)
                _send(connection, os.waitstatus_to_exitcode(status) if has_ended else None)
            elif not os.fork():
                listener.close()
                os.setsid()
                _send(connection, os.getpid())  # now that its group can be killed
                return *request, files
        for file in files:
            os.close(file)
    os._exit(0)


def _become(command, cwd, env, streams):
    gc.freeze()
    gc.enable()
    _renumber(streams, [0, 1, 2])
    os.chdir(cwd)
    os.environ.update(env)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C
    _keep_a_child_ready()
    sys.argv = command
    runpy.run_path(command[0], run_name="__main__")


def _renumber(files, numbers):
    aside = [fcntl.fcntl(file, fcntl.F_DUPFD, max(numbers) + 1) for file in files]
    for file in files:
        os.close(file)
    for file, number in zip(aside, numbers, strict=True):
        os.dup2(file, number)
        os.close(file)


def _keep_a_child_ready():
    """Forked before the program starts, to be the first Python that `multiprocessing` asks for."""
    from multiprocessing import util

    def spawn(path, arguments, files):
        arguments = list(map(os.fsdecode, arguments))
        code, *rest = arguments[arguments.index("-c") + 1 :]
        if "resource_tracker" in code:
            return cold(path, arguments, files)
        util.spawnv_passfds = cold
        with ours:
            _send(ours, [code, rest, files, str(Path.cwd()), dict(os.environ)], files)
        return child

    cold, (ours, theirs) = util.spawnv_passfds, socket.socketpair()
    if child := os.fork():
        theirs.close()
        util.spawnv_passfds = spawn
        return
    ours.close()
    with theirs:
        request, files = _receive(theirs)
    if request:
        code, rest, numbers, cwd, env = request
        _renumber(files, numbers)
        os.chdir(cwd)
        os.environ.update(env)
        sys.argv = ["-c", *rest]
        exec(code, {})
    os._exit(0)


if __name__ == "__main__":
    if sys.argv[1].isdigit():
        _become(*_serve(socket.socket(fileno=int(sys.argv[1]))))
    else:
        sys.exit(WarmProcess(sys.argv[1:], Path.cwd(), os.environ, [0, 1, 2]).wait())
