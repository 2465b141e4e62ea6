"""Against the real server, which `.ci/label-studio` starts."""

import json
import os

import pytest
import requests
import yaml

from tests.support import answers, free_port, labelled, wait_until
from viraal_pipeline.errors import InputError
from viraal_pipeline.labelling.label_studio import results_of
from viraal_pipeline.labelling.label_studio_api import LabelStudio

TOKEN = "0123456789abcdef0123456789abcdef01234567"


@pytest.fixture(scope="module")
def server():
    if not (url := os.environ.get("VIRAAL_TEST_LABEL_STUDIO")):
        pytest.skip(
            "needs Label Studio: .ci/run starts it, and names it in VIRAAL_TEST_LABEL_STUDIO"
        )
    wait_until(lambda: answers(f"{url}/health"), seconds=600)
    return LabelStudio({"url": url, "token": TOKEN})


def connect(team, url, token=TOKEN):
    credentials = yaml.safe_dump({"label_studio": {"url": url, "token": token}})
    (team.workspace.root / "conf/local/credentials.yml").write_text(credentials)


def project_of(team, server):
    return server.find_project(f"VirAAL {team.store.name}")


def submit(server, task, row, **fields):
    annotation = {"result": results_of(row), **fields}
    return server.call("POST", f"/api/tasks/{task['id']}/annotations/", json=annotation)


def log_in(browser, server):
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.set_default_timeout(120_000)
    page.goto(f"{server.url}/user/login")
    page.fill("#email", "ci@example.com")
    page.fill("#password", "only-for-tests")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    return page


def test_rounds_go_through_the_server_over_several_pages(team, server):
    connect(team, server.url + "/")
    printed = team.round(format="label_studio", query_size=120)
    project = project_of(team, server)
    tasks = list(server.tasks(project))
    assert len({task["id"] for task in tasks}) == 120
    assert f"120 open rows in {server.url}/projects/{project['id']}/data" in printed

    for task in [*tasks[:15], *tasks[-15:]]:
        submit(server, task, team.gold[task["data"]["text"]])
    submit(server, tasks[20], labelled("skipped"), was_cancelled=True)
    team.round(format="label_studio")

    labels = team.ledger.labels.values()
    assert (len(labels), team.ledger.n_skipped) == (30, 1)
    assert all(
        (r.intent, r.slots) == (team.gold[r.text].intent, team.gold[r.text].slots) for r in labels
    )
    assert {answer.annotator for answer in team.store.answers()} == {"ci@example.com"}
    second = [task for task in server.tasks(project) if task["data"]["batch"] == 2]
    assert (len(second), sum(bool(task["predictions"]) for task in second)) == (30, 24)
    offered = project_of(team, server)["parsed_label_config"]["intent"]["labels"]
    assert set(offered) == {row.intent for row in labels}

    assert "Nothing new" in team.round()  # the format is remembered while its rows are open
    assert len(list(server.tasks(project))) == 150


def test_an_export_is_a_label_file_like_any_other(make_team, server):
    team, other = make_team(), make_team()
    connect(team, server.url)
    team.round(format="label_studio", query_size=5)
    project = project_of(team, server)
    for task in list(server.tasks(project))[:3]:
        submit(server, task, team.gold[task["data"]["text"]])
    export = server.call("GET", f"/api/projects/{project['id']}/export?exportType=JSON")
    (other.labels / "export.json").write_text(json.dumps(export))

    team.round(format="label_studio", query_size=0)
    other.round(query_size=0)

    assert other.ledger.labels == team.ledger.labels and len(team.ledger.labels) == 3


SELECT = """([element, word]) => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const start = walker.currentNode.data.indexOf(word);
        if (start < 0) continue;
        const range = document.createRange();
        range.setStart(walker.currentNode, start);
        range.setEnd(walker.currentNode, start + word.length);
        return range.getBoundingClientRect().toJSON();
    }
}"""


def test_a_span_after_an_emoji_survives_the_editor_both_ways(make_team, server, browser):
    first = labelled("👍🏽 send 5€ to [Zoë](payee) <b>now</b>", "transfer")
    second = labelled("👍🏽 send 5€ to [Zoe\u0308](payee) <b>now</b>!", "transfer")
    team = make_team([first])
    connect(team, server.url)
    scheme = "intents: {transfer: 'Sends <money> & such', other: ''}\nslots: [payee]"
    (team.workspace.root / "conf/base/label_scheme.yml").write_text(scheme)
    team.round(format="label_studio")
    project = project_of(team, server)
    page = log_in(browser, server)

    def open_newest_task():
        task = list(server.tasks(project))[-1]
        page.goto(f"{server.url}/projects/{project['id']}/data?task={task['id']}")
        text = page.locator(".lsf-htx-richtext")
        text.get_by_text("send 5€").wait_for()
        return text

    def press_submit():
        with page.expect_response(lambda r: "/annotations" in r.url and r.request.method == "POST"):
            page.get_by_role("button", name="Submit").first.click()

    text = open_newest_task()
    page.locator(".lsf-label", has_text="payee").click()
    box = page.evaluate(SELECT, [text.element_handle(), "Zoë"])
    middle = box["top"] + box["height"] / 2
    page.mouse.move(box["left"] + 1, middle)
    page.mouse.down()
    page.mouse.move(box["right"] - 1, middle, steps=5)
    page.mouse.up()
    page.locator("input[name=transfer]").click()
    press_submit()
    (team.pool / "more.txt").write_text(second.text, encoding="utf-8")
    team.round({"fast": {"steps": 100}}, format="label_studio")

    assert open_newest_task().locator(".htx-highlight").first.inner_text() == "Zoe\u0308"
    press_submit()
    team.round(format="label_studio")

    assert [(r.text, r.intent, r.slots) for r in team.ledger.labels.values()] == [
        (row.text, row.intent, row.slots) for row in (first, second)
    ]


def test_a_personal_access_token_works_too(team, server):
    for old in server.call("GET", "/api/token/"):  # the server allows one at a time
        headers = {"Authorization": f"Token {TOKEN}"}
        requests.post(
            f"{server.url}/api/token/blacklist/", {"refresh": old["token"]}, headers=headers
        )
    connect(team, server.url, server.call("POST", "/api/token/")["token"])

    team.round(format="label_studio", query_size=3)

    assert len(list(server.tasks(project_of(team, server)))) == 3


@pytest.mark.parametrize("token", ["f" * 40, "not.a.token"])
def test_a_wrong_token_is_named_and_not_shown(team, server, token):
    connect(team, server.url, token)

    with pytest.raises(InputError, match="refuses the token") as refusal:
        team.round(format="label_studio")

    assert token not in refusal.value.message and team.store.batches() == []


def test_a_batch_whose_push_failed_is_pushed_once_by_the_next_run(team, server):
    def down(*arguments):
        raise InputError("Cannot reach Label Studio")

    connect(team, server.url)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(InputError):
        patch.setattr(LabelStudio, "add_tasks", down)
        team.round(format="label_studio")

    for _ in range(2):
        team.round(format="label_studio")

    assert len(list(server.tasks(project_of(team, server)))) == 30


def test_a_server_that_is_down_or_not_named_stops_the_round_at_once(team):
    with pytest.raises(InputError, match=r"needs a `url` and a `token`.*credentials\.yml"):
        team.round(format="label_studio")

    connect(team, f"http://127.0.0.1:{free_port()}")
    with pytest.raises(InputError, match=r"Cannot reach Label Studio at http://127\.0\.0\.1"):
        team.round(format="label_studio")
    assert team.store.batches() == []


def test_giving_up_first_takes_in_submitted_work_but_needs_no_server(team, server):
    connect(team, server.url)
    team.round(format="label_studio", query_size=5)
    task = next(server.tasks(project_of(team, server)))
    submit(server, task, team.gold[task["data"]["text"]])

    assert "Returned 4 open rows" in team.round(give_up=True, query_size=0)
    assert len(team.ledger.labels) == 1

    team.round(format="label_studio", query_size=5)
    connect(team, f"http://127.0.0.1:{free_port()}")
    printed = team.round(give_up=True, query_size=0)
    assert "Returned 5 open rows" in printed and "was not taken in" in printed
