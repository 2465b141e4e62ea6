"""What `predict` and `serve` let a caller ask of each answer."""

import math
from collections.abc import Callable
from typing import Any

import click


def answer_options(command: Callable[..., None]) -> Callable[..., None]:
    threshold = click.option(
        "--threshold",
        type=click.FloatRange(0, 1),
        callback=_a_number,
        help="Answer out_of_scope where in_scope is under this.",
    )
    top_k = click.option(
        "--top-k", type=click.IntRange(0), help="Add a ranking of this many intents."
    )
    return threshold(top_k(command))


def _a_number(_context: Any, _option: Any, value: float | None) -> float | None:
    if value is not None and math.isnan(value):  # which lies outside no range
        raise click.BadParameter("nan is not in the range 0<=x<=1.")
    return value
