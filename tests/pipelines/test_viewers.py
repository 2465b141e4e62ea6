import os

import pytest

from tests.support import answers, free_port, wait_until

PATIENCE = 120_000  # ms


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1900, "height": 1600})
    page.set_default_timeout(PATIENCE)
    return page


def test_kedro_viz_shows_the_stages_layers_and_figure(finished, page):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with finished[0].serving("kedro", "viz", "run", "--no-browser", "--port", port):
        wait_until(lambda: answers(url))
        page.goto(url)
        page.locator(".pipeline-node__text", has_text="evaluation").first.wait_for()
        drawn = set(page.locator(".pipeline-node__text").all_text_contents())
        layers = set(page.locator(".pipeline-layer-name").all_text_contents())
        page.locator(".pipeline-node", has_text="learning_curves").dispatch_event("click")
        preview = page.locator(".pipeline-metadata img[src^='data:image']")

        assert preview.evaluate("image => image.naturalWidth") > 500
    assert {"ingestion", "regimes", "training", "querying", "evaluation"} <= drawn
    assert {"raw", "primary", "reporting"} <= layers


def test_a_bare_mlflow_ui_charts_the_arms_together(finished, page):
    workspace, port = finished[0], free_port()
    url = f"http://127.0.0.1:{port}"
    (parent,) = (run for run in workspace.runs() if "mlflow.parentRunId" not in run.data.tags)
    lean = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}  # ten processes fewer
    with workspace.serving("mlflow", "ui", "--port", port, "--workers", 1, env=lean):
        wait_until(lambda: answers(url))
        page.goto(f"{url}/#/experiments/{parent.info.experiment_id}/runs?compareRunsMode=CHART")
        page.locator(".ag-row", has_text="active_learning").locator("button").first.click()
        chart = page.locator(
            "[data-testid='experiment-view-compare-runs-card']", has_text="slot_f1"
        )
        chart.first.scroll_into_view_if_needed()
        chart.first.locator(".scatterlayer .trace").nth(7).wait_for(state="attached")

        assert chart.first.locator(".scatterlayer .trace").count() >= 8
        assert "joint vat entropy 20 seed 1" in chart.first.inner_text()
