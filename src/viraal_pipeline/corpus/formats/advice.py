"""How a refusal names the option that would read the file."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from viraal_pipeline.basics.errors import InputError

_FLAG = re.compile(r"--[\w-]+ (?:('[^']*'|[^\s(]\S*) )?\((\w+)(, keep_value)?\)")


def flag(option: str, value: str) -> str:
    """What to add to the command, and in brackets its name in Python and in the parameters."""
    name = "ignore-column" if option == "ignore_columns" else option.replace("_", "-")
    return f"--{name} {shlex.quote(value)} ({option})"


def keep_flag(column: str, value: str) -> str:
    return f"--keep {shlex.quote(f'{column}={value}')} (keep_column, keep_value)"


def read_or_ignore(column: str, *flags: str) -> str:
    reading = f"read it with {' '.join(flags)}, or " if flags else ""
    return f"{reading}leave it out with {flag('ignore_columns', column)}"


@contextmanager
def options_under(group: str) -> Iterator[None]:
    """Name a reading option by its parameter, where there is no command line to take a flag."""

    def parameter(match: re.Match[str]) -> str:
        value, option, is_keep = match.groups()
        if is_keep:
            column, _, kept = value.strip("'").partition("=")
            return f"{group}.keep_column={shlex.quote(column)},{group}.keep_value={kept}"
        if option in ("columns", "span_keys") and value:
            value = value.replace(",", ":")  # a comma would end the parameter in `--params`
        return f"{group}.{option}={value}" if value else f"{group}.{option}"

    try:
        yield
    except InputError as error:
        raise InputError(_FLAG.sub(parameter, error.message)) from None
