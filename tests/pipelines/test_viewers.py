"""Each test is one visit, with a new browser profile, on a laptop's screen."""

import contextlib
import re
import socket

import pytest
from click.testing import CliRunner

from tests.proxy import recording_proxy
from tests.support import answers, free_port, wait_until
from viraal_pipeline.commands import main

PATIENCE = 120_000  # ms
SCREEN = {"width": 1366, "height": 768}


@contextlib.contextmanager
def visit(workspace, browser, command):
    """Fails if the server or its page asks anything of another host."""
    port, requested = free_port(), []
    url = f"http://127.0.0.1:{port}"
    page = browser.new_page(viewport=SCREEN, base_url=url)
    page.set_default_timeout(PATIENCE)
    page.context.on("request", lambda request: requested.append(request.url))
    with (
        recording_proxy() as (shell, asked),
        workspace.serving("viraal", command, "--no-browser", "--port", port, env=shell) as server,
        contextlib.closing(page),
    ):
        wait_until(lambda: answers(url) or server.poll() is not None)
        page.goto("/")
        yield page
        assert "https://" not in page.request.get("/").text()  # a preconnect is no request
    assert asked == []
    assert [each for each in requested if not each.startswith((url, "data:", "blob:"))] == []


def is_on_screen(locator):
    box = locator.bounding_box()
    return (
        0 <= box["x"] <= SCREEN["width"] - box["width"]
        and 0 <= box["y"] <= SCREEN["height"] - box["height"]
    )


def test_kedro_viz_shows_the_stages_every_arm_and_the_whole_figure(finished, browser):
    def open_preview(name):
        node = page.locator(".pipeline-node").filter(has=page.get_by_text(name, exact=True))
        node.dispatch_event("click")
        page.locator(".pipeline-metadata__title", has_text=name).wait_for()
        page.get_by_text("Expand preview").click()
        return page.locator(".pipeline-metadata-modal")

    summary = finished[0].table("08_reporting/summary.csv")
    with visit(finished[0], browser, "viz") as page:
        page.locator(".pipeline-node__text", has_text="evaluation").first.wait_for()
        drawn = set(page.locator(".pipeline-node__text").all_text_contents())
        layers = set(page.locator(".pipeline-layer-name").all_text_contents())
        assert {"ingestion", "regimes", "training", "querying", "results", "summary"} <= drawn
        assert {"raw", "primary", "reporting"} <= layers

        figure = open_preview("learning_curves").locator("img[src^='data:image']")
        assert figure.evaluate("image => image.naturalWidth") > 500 and is_on_screen(figure)
        page.get_by_text("Back", exact=True).click()

        table = open_preview("summary").locator("table")
        table.get_by_text("vat").first.wait_for()
        rows = [row.split() for row in table.locator("tr:has(td)").all_inner_texts()]
        assert is_on_screen(table) and len(rows) == len(summary)
        assert [row[:4] for row in rows[:4]] == [
            [arm.loss, arm.strategy, "60", f"{100 * arm.intent_accuracy_mean:.1f}"]
            for arm in summary[summary["round"] == 2].itertuples()
        ]
        assert page.request.get("/api/version").ok


def test_mlflow_leads_from_its_home_page_and_from_the_link_to_the_arms(finished, browser):
    workspace, printed = finished
    lines = [line for line in printed.splitlines() if re.match(r" *joint .* ± ", line)]
    route = re.search(r"Compare: http://127.0.0.1:5000(\S+)", printed)[1]
    with visit(workspace, browser, "mlflow") as page:
        page.get_by_role("link", name="viraal-").click()
        parent = page.locator(".ag-row", has_text="active_learning")
        parent.locator("button").first.click()
        names = page.locator(".ag-row a", has_text="joint")
        names.nth(7).wait_for()
        assert len({name[:14] for name in names.all_inner_texts()}) == 8  # as much as is shown

        parent.get_by_role("link", name="active_learning").click()
        page.get_by_text("test slot_f1 vat entropy").wait_for()
        link = page.get_by_role("link", name="Compare the arms")
        assert is_on_screen(link) and f"/{link.get_attribute('href')}" == route

        page.goto(route)
        table = page.locator("pre", has_text="Test scores").filter(visible=True)
        page.get_by_text("Path:").wait_for()
        assert len(lines) == 12 and "\n".join(lines) in table.inner_text()
        assert table.evaluate("text => text.scrollWidth <= text.clientWidth")
        assert table.bounding_box()["y"] < SCREEN["height"] / 2

        page.goto(route.partition("/runs")[0] + "/runs?compareRunsMode=CHART")
        page.get_by_placeholder("Search metric charts").fill("^slot_f1")  # each takes seconds
        cards = page.locator("[data-testid='experiment-view-compare-runs-card']")
        chart = cards.filter(has=page.get_by_text("slot_f1", exact=True))
        chart.locator(".scatterlayer .trace").nth(7).wait_for(state="attached")
        assert "s1 vat entropy 20 joint" in chart.inner_text()


def test_the_parent_run_has_each_arms_mean_curve(finished):
    workspace = finished[0]
    (parent,) = (run for run in workspace.runs() if "mlflow.parentRunId" not in run.data.tags)
    results = workspace.table("08_reporting/results.csv")

    for (loss, strategy), arm in results.groupby(["loss", "strategy"]):
        name = f"test slot_f1 {loss} {strategy}"
        curve = workspace.mlflow.get_metric_history(parent.info.run_id, name)
        means = arm.groupby("n_labelled")["slot_f1"].mean().to_dict()
        assert {point.step: point.value for point in curve} == pytest.approx(means)


@pytest.mark.parametrize("command", [["mlflow"], ["viz"], ["serve", "models:/m-1"]])
def test_a_port_in_use_or_the_wrong_folder_is_refused(command, workspace, tmp_path, monkeypatch):
    def refusal(folder, port):
        monkeypatch.chdir(folder)
        result = CliRunner().invoke(main, [*command, "--port", str(port)])
        assert result.exit_code == 1
        return result.output

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "give another --port" in refusal(workspace.root, taken.getsockname()[1])
    assert "is no workspace" in refusal(tmp_path, free_port())
    assert not list(tmp_path.iterdir())
