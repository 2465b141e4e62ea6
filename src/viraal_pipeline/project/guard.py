"""Keeps a run's files private. MLflow writes its own from the hooks that these wrap."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

from kedro.framework.hooks import hook_impl

from viraal_pipeline.basics.access import guarded
from viraal_pipeline.basics.files import clear_partials, clear_partials_under

Wrapper = Generator[None, Any, Any]


class GuardHooks:
    """Each gives the umask back by itself, since Kedro calls no last hook on Ctrl-C."""

    @hook_impl(wrapper=True)
    def before_pipeline_run(self, run_params: dict[str, Any]) -> Wrapper:
        project = Path(run_params["project_path"])
        clear_partials(project)
        clear_partials_under(project / "data")
        with guarded(project):
            return (yield)

    @hook_impl(wrapper=True)
    def after_pipeline_run(self, run_params: dict[str, Any]) -> Wrapper:
        with guarded(Path(run_params["project_path"])):
            return (yield)

    on_pipeline_error = after_pipeline_run
