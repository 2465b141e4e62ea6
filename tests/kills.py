"""Kills a write at each of its steps in turn, in a forked child, which starts in milliseconds."""

import itertools
import os
import shutil
import signal
import sqlite3
import sys
import traceback

_FILE_STEPS = {"os.mkdir", "os.rename", "os.remove", "os.rmdir"}


def is_killed_at(step, action, leave_out=()):
    """Steps are the SQL statements and the calls on files that write, and the commits after them.

    Statements that start with one of `leave_out` are not run.
    """
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL), "the write failed by itself"
        return status != 0
    steps, connect = itertools.count(), sqlite3.connect

    def take_step():
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def watch_files(event, arguments):
        if event in _FILE_STEPS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            take_step()

    class Watched(sqlite3.Connection):
        has_written = False

        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            super().execute("PRAGMA cache_size = 1")  # so that unfinished work reaches the file
            self.set_trace_callback(self.watch)

        def watch(self, statement):
            self.has_written |= not statement.startswith(("SELECT", "PRAGMA", "BEGIN", "COMMIT"))
            if self.has_written and not statement.startswith("SELECT"):
                take_step()

        def execute(self, statement, *values):
            return super().execute("" if statement.startswith(leave_out) else statement, *values)

    try:
        sqlite3.connect = lambda *given, **options: connect(*given, **options, factory=Watched)
        sys.addaudithook(watch_files)
        action()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def after_each_kill(folder, action, every=1, leave_out=()):
    """Yields after each kill, and last after the whole write. Each starts from `folder` as is."""
    start = shutil.copytree(folder, folder.with_name(f"{folder.name} at the start"), symlinks=True)
    try:
        for step in itertools.count(step=every):
            was_killed = is_killed_at(step, action, leave_out)
            yield step
            if not was_killed:
                return
            shutil.rmtree(folder)
            shutil.copytree(start, folder, symlinks=True)
    finally:
        shutil.rmtree(start)
