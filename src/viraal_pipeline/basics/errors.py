"""The error that users can mend themselves."""

import click


class InputError(click.ClickException, ValueError):
    """A bad file, parameter or service. `kedro` and `viraal` print it without a traceback.

    The message names the file, the row and the cause, and quotes no utterance.
    """
