"""What a caller may ask of each answer, and how answers are judged for scope."""

from typing import Any

import click


def _a_share(_context: Any, _option: Any, value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:  # FloatRange lets nan through
        raise click.BadParameter("it must be from 0 to 1")
    return value


threshold_option = click.option(
    "--threshold",
    type=float,
    callback=_a_share,
    help="Answer out_of_scope where in_scope is under this, from 0 to 1.",
)
top_k_option = click.option(
    "--top-k", type=click.IntRange(0), help="Add a ranking of this many intents."
)
out_of_scope_option = click.option(
    "--out-of-scope", metavar="NAME", multiple=True, help="An intent that means out_of_scope."
)
