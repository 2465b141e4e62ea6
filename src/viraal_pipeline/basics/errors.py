"""The error that users can mend themselves."""

from pathlib import Path

import click


class InputError(click.ClickException, ValueError):
    """A bad file, parameter or service. `kedro` and `viraal` print it without a traceback.

    The message names the file, the row and the cause, and quotes no utterance.
    """


class FromLaterRelease(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path}: saved by a later release of VirAAL; upgrade to open it")
