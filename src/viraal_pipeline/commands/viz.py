"""`viraal viz`: kedro-viz on this workspace, without its version check or Google's fonts."""

from pathlib import Path

import click

from viraal_pipeline.basics.access import guarded
from viraal_pipeline.commands.servers import address_options, browser_option, listen, serve_pages
from viraal_pipeline.project.workspace import require_workspace

# kedro-viz covers the graph with a tour of its news, crops a figure, and pads a table too wide.
_HEAD = """<script>localStorage.KedroViz ??= '{"showFeatureHints": false}'</script>
<style>img[src^="data:image/png"] {max-width: 100%; object-fit: contain}
.pipeline-metadata-modal :is(th, td) {white-space: nowrap; padding-inline: 1em !important}
</style>"""


@click.command()
@click.option("--env", envvar="KEDRO_ENV", help="The environment in conf/, as for `kedro run`.")
@address_options(4141)
@browser_option
def viz(env: str | None, host: str, port: int, browser: bool) -> None:
    """Draw the pipelines in kedro-viz, which then asks nothing of the internet."""
    project = require_workspace(Path.cwd())
    with listen(host, port) as listener, guarded(project):
        from kedro_viz import __version__
        from kedro_viz.api.apps import create_api_app_from_project
        from kedro_viz.server import load_and_populate_data

        load_and_populate_data(project, env)
        app = create_api_app_from_project(project)
        version = {"installed": __version__, "latest": __version__, "is_outdated": False}
        serve_pages(app, listener, _HEAD, {"/api/version": (200, version)}, browser)  # not PyPI's
