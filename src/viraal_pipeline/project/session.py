"""Kedro picks the nodes to run before any hook, so a mistyped name is refused here."""

import logging
from typing import Any

from kedro.framework.project import pipelines
from kedro.framework.session import KedroSession
from kedro.pipeline import Pipeline
from kedro.runner import ParallelRunner

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.parameters import did_you_mean

# kedro-viz would spend six lines on saying that it records only whole runs.
logging.getLogger("kedro_viz.integrations.kedro.run_hooks").setLevel(logging.ERROR)

_NODE_OPTIONS = ["from_nodes", "to_nodes", "node_names"]
_OTHER_FILTERS = ["tags", "from_inputs", "to_outputs"]


class Session(KedroSession):
    def run(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        if isinstance(options.get("runner"), ParallelRunner):  # it would hide every failure
            raise InputError(
                "Leave out --runner: trials already run side by side, on compute.workers"
            )
        known, names = list(pipelines), options.get("pipeline_names") or ["__default__"]
        for name in names:
            if name not in known:
                raise InputError(f"unknown pipeline {name!r}; {did_you_mean(name, known)}")
        if not (arguments or options.get("pipeline_name")):  # as `kedro run` calls it
            options |= _checked_filters(Pipeline(pipelines[name] for name in names), options)
        return super().run(*arguments, **options)


def _checked_filters(pipeline: Pipeline, options: dict[str, Any]) -> dict[str, Any]:
    filters = {key: options[key] for key in _OTHER_FILTERS if options.get(key)}
    for key in _NODE_OPTIONS:
        if options.get(key):
            filters[key] = [_full_name(name, pipeline) for name in options[key]]
    try:
        pipeline.filter(**filters, node_namespaces=options.get("namespaces"))
    except ValueError as error:
        raise InputError(str(error)) from None
    return filters


def _full_name(name: str, pipeline: Pipeline) -> str:
    """kedro-viz shows a node's name without its stage, so either form is taken."""
    full_names = {node.name.rpartition(".")[2]: node.name for node in pipeline.nodes}
    if (short := name.rpartition(".")[2]) not in full_names:
        raise InputError(f"unknown node {name!r}; {did_you_mean(short, list(full_names))}")
    return full_names[short]
