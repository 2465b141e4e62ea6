"""Kedro looks here for a project's own commands. `run` is Kedro's, but keeps a text as typed."""

import copy
from typing import Any

import click
from kedro.framework.cli import project

from viraal_pipeline.project.as_typed import params_as_typed


def _keeping_texts(option: click.Parameter) -> click.Parameter:
    parse, option = option.callback, copy.copy(option)

    def callback(context: click.Context, parameter: click.Parameter, value: Any) -> Any:
        parsed = parse(context, parameter, value) if parse else value
        return params_as_typed(parsed, value) if isinstance(value, str) else parsed

    option.callback = callback
    return option


run = copy.copy(project.run)
run.params = [
    _keeping_texts(option) if option.name == "params" else option for option in run.params
]
cli = click.Group("viraal_pipeline", [run])
