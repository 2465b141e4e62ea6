"""The round's page, in a browser."""

from dataclasses import replace
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support import labelled
from viraal_pipeline.evaluation.confidence import calibrate
from viraal_pipeline.evaluation.threshold import Advice
from viraal_pipeline.labelling.report.outcome import Outcome
from viraal_pipeline.labelling.report.page import render_page
from viraal_pipeline.labelling.round.assessment import assess
from viraal_pipeline.labelling.store.records import Round
from viraal_pipeline.labelling.store.scheme import Scheme

INTENTS = [f"balance_not_updated_after_cheque_or_cash_deposit_{i}" for i in range(75)]
INTENTS += ["W" * 80, "<img src=x onerror=alert(1)> {{7*7}}"]

OVERPRINTED = """() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), boxes = [];
    while (walker.nextNode()) {
        const range = document.createRange(), text = walker.currentNode.data.trim();
        range.selectNodeContents(walker.currentNode);
        if (text) for (const box of range.getClientRects()) boxes.push([text, box]);
    }
    const shared = (a, b, from, to) => Math.min(a[to], b[to]) - Math.max(a[from], b[from]) > 2;
    return boxes.flatMap(([text, a], i) => boxes.slice(0, i)
        .filter(([, b]) => shared(a, b, "left", "right") && shared(a, b, "top", "bottom"))
        .map(([other]) => [text, other]));
}"""


def outcome_of(n_rounds):
    """Of 60 held-out rows, the last model takes the one of intent 50 for intent 0."""
    names = [INTENTS[50], *INTENTS[:10] * 5, *INTENTS[:9]]
    gold = [labelled("send [5](amount) euros", name) for name in names]
    answers = {
        80 * number: [
            replace(row, intent=INTENTS[0]) if i <= n_rounds - number else row
            for i, row in enumerate(gold)
        ]
        for number in range(1, n_rounds + 1)
    }
    offered = Scheme(intents=INTENTS, slots=["amount"])
    ledger = SimpleNamespace(offered=offered, scheme=offered, labels=dict(enumerate(gold * 3)))
    plan = SimpleNamespace(ledger=ledger, round=Round(n_rounds, ""))
    steps = [f"label the rows in http://localhost:8080/{'long' * 20}"]
    extras = {
        "calibrated": calibrate(np.linspace(0.4, 1, 60), np.arange(60) > 0),
        "n_met": {n: n // 20 for n in answers},
        "target_precision": 0.9,
        "threshold": Advice(0.35, 0.92, 0.6, reached=True, simulated=False),
    }
    assessment = answers and replace(assess(gold, answers, 80), **extras)
    return Outcome(plan, True, [], [], steps, assessment or None, ())


@pytest.fixture(scope="module")
def page(browser):
    return browser.new_page()


def test_it_names_its_round_its_date_and_its_advice_and_loads_nothing(page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.set_content(render_page(outcome_of(3)))

    assert page.inner_text("h1") == "Labelling round 3"
    written = datetime.fromisoformat(page.get_attribute("time", "datetime"))
    assert abs(datetime.now().astimezone() - written).total_seconds() < 300
    assert page.inner_text("time").startswith(f"{written:%Y-%m-%d}")
    assert page.inner_text("#advice").startswith("Stop, if 91% is good enough.")
    assert "say little about 67 of the 77 intents" in page.inner_text("#advice")
    assert "met 11 intents. 66 in the label scheme have no label" in page.inner_text("#advice")
    sizes = page.locator("#scores td:first-child").all_inner_texts()
    assert sizes == [f"{n}\nwith {n // 20} intents" for n in (80, 160, 240)]
    assert "For 90% of" in page.inner_text("#scope")
    assert page.inner_text("#scope code") == "--threshold 0.35"
    assert [each.locator("circle").count() for each in page.locator(".curve").all()] == [3] * 4
    assert page.locator("#thresholds td").all_inner_texts()[:2] == ["0.00", "100"]
    assert {"Held-out rows", "Likely range", "Points"} < set(page.locator("dt").all_inner_texts())
    assert requested == []


def test_it_lists_every_intent_with_the_one_that_failed_first(page):
    page.set_content(render_page(outcome_of(3)))
    rows = page.locator("#intents tr:has(td)").all_inner_texts()

    assert sorted(page.locator("#intents b").all_inner_texts()) == sorted(INTENTS)
    assert rows[0].startswith(f"{INTENTS[50]} weakest") and "0 of 1" in rows[0]
    assert f"1× taken for {INTENTS[0]}" in rows[0] and "a hint" in rows[0]
    assert f"The weakest intent is {INTENTS[50]}:" in page.inner_text("#advice")
    assert ["not yet measured" in row for row in rows] == [False] * 11 + [True] * 66


@pytest.mark.parametrize(("n_rounds", "width"), [(0, 320), (1, 320), (30, 320), (30, 1280)])
def test_it_fits_the_screen_and_no_text_covers_another(page, n_rounds, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.set_content(render_page(outcome_of(n_rounds)))

    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(OVERPRINTED) == []
    assert page.inner_text("#advice strong").startswith(("Go on", "Stop"))
