"""Kedro looks a pipeline up before any hook runs, so a mistyped name is refused here."""

from typing import Any

from kedro.framework.project import pipelines
from kedro.framework.session import KedroSession

from viraal_pipeline.errors import InputError
from viraal_pipeline.parameters import did_you_mean


class Session(KedroSession):
    def run(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        known = list(pipelines)
        for name in options.get("pipeline_names") or ():
            if name not in known:
                raise InputError(f"unknown pipeline {name!r}; {did_you_mean(name, known)}")
        return super().run(*arguments, **options)
