"""Against the real server, which `.ci/label-studio` starts."""

import io
import json
import os
import uuid
from collections import Counter
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
import yaml

from tests.support import answers, free_port, labelled, wait_until
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import ReadOptions, iter_rows
from viraal_pipeline.labelling.exchange import label_studio, label_studio_api
from viraal_pipeline.labelling.exchange.folders import read_labels
from viraal_pipeline.labelling.exchange.intake import take_answers
from viraal_pipeline.labelling.exchange.label_studio_api import LabelStudio
from viraal_pipeline.labelling.exchange.label_studio_form import Form
from viraal_pipeline.labelling.store.records import Batch, Question, row_id, text_key
from viraal_pipeline.labelling.store.scheme import Scheme

TOKEN = "0123456789abcdef0123456789abcdef01234567"
GUESS = labelled("send 5€ to [Zoë](payee) now", "money/transfer")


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


def results_of(row):
    form = Form()
    form.offer(Scheme().with_names_of([row]))
    return form.results_of(row)


def submit(server, task, row, **fields):
    annotation = {"result": results_of(row), **fields}
    return server.call("POST", f"/api/tasks/{task['id']}/annotations/", json=annotation)


class Exchange:
    """Pushes and pulls as a round does, with no store and no training."""

    def __init__(self, server, config=None):
        self.server, self.name = server, uuid.uuid4().hex[:8]
        self.title = f"Ours {self.name}"
        if config:
            server.save_project(None, title=self.title, label_config=config)

    @property
    def project(self):
        return self.server.find_project(self.title)

    def pull(self):
        return label_studio.pull(self.server, self.name, self.title, False)

    def push(self, *guesses, multi_intent=False):
        questions = [Question(replace(g, id=row_id(text_key(g.text))), False) for g in guesses]
        batch = Batch(1, "label_studio", 0, tuple(questions))
        scheme = Scheme().for_project(multi_intent=multi_intent)
        offered = scheme.with_names_of(guesses)
        ledger = SimpleNamespace(scheme=scheme, current=scheme.renamed, offered=offered)
        label_studio.push(self.server, self.pull()[0], ledger, [(batch, q) for q in questions])
        return list(self.server.tasks(self.project))

    def labels(self):
        rows = [answer.utterance for answer in self.pull()[1].answers]
        return [(row.text, row.intent, row.slots) for row in rows]


@pytest.fixture(scope="module")
def page(browser, server):
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.set_default_timeout(120_000)
    page.goto(f"{server.url}/user/login")
    page.fill("#email", "ci@example.com")
    page.fill("#password", "only-for-tests")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    return page


def press_submit(page):
    with page.expect_response(lambda r: "/annotations" in r.url and r.request.method == "POST"):
        page.get_by_role("button", name="Submit").first.click()


def test_rounds_go_through_the_server_over_several_pages(team, server, monkeypatch):
    monkeypatch.setattr(label_studio_api, "_PAGE_SIZE", 20)
    connect(team, server.url + "/")
    printed = team.run(format="label_studio", query_size=25)
    project = project_of(team, server)
    tasks = list(server.tasks(project))
    assert len({task["id"] for task in tasks}) == 25
    assert f"25 open rows in {server.url}/projects/{project['id']}/data" in printed

    for task in [*tasks[:5], *tasks[-5:]]:
        submit(server, task, team.gold[task["data"]["text"]])
    submit(server, tasks[10], labelled("skipped"), was_cancelled=True)
    team.round(format="label_studio")

    labels = team.ledger.labels.values()
    assert (len(labels), team.ledger.n_skipped) == (10, 1)
    assert all(
        (r.intent, r.slots) == (team.gold[r.text].intent, team.gold[r.text].slots) for r in labels
    )
    assert {answer.annotator for answer in team.store.answers()} == {"ci@example.com"}
    second = [task for task in server.tasks(project) if task["data"]["batch"] == 2]
    assert (len(second), sum(bool(task["predictions"]) for task in second)) == (30, 24)
    offered = project_of(team, server)["parsed_label_config"]["intent"]["labels"]
    assert set(offered) == {row.intent for row in labels} | {"out_of_scope"}

    assert "Nothing new" in team.round()  # the format is remembered while its rows are open
    assert len(list(server.tasks(project))) == 55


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


def test_a_span_after_an_emoji_survives_the_editor_both_ways(make_team, server, page):
    first = labelled("👍🏽 send 5€ to [Zoë](payee) <b>now</b>", "transfer")
    second = labelled("👍🏽 send 5€ to [Zoe\u0308](payee) <b>now</b>!", "transfer")
    team = make_team([first])
    connect(team, server.url)
    scheme = "intents: {transfer: 'Sends <money> & such', other: ''}\nslots: [payee]"
    (team.workspace.root / "conf/base/label_scheme.yml").write_text(scheme)
    team.round(format="label_studio")
    project = project_of(team, server)

    def open_newest_task():
        task = list(server.tasks(project))[-1]
        page.goto(f"{server.url}/projects/{project['id']}/data?task={task['id']}")
        text = page.locator(".lsf-htx-richtext")
        text.get_by_text("send 5€").wait_for()
        return text

    text = open_newest_task()
    page.locator(".lsf-label", has_text="payee").click()
    box = page.evaluate(SELECT, [text.element_handle(), "Zoë"])
    middle = box["top"] + box["height"] / 2
    page.mouse.move(box["left"] + 1, middle)
    page.mouse.down()
    page.mouse.move(box["right"] - 1, middle, steps=5)
    page.mouse.up()
    page.locator("input[name=transfer]").click()
    press_submit(page)
    (team.pool / "more.txt").write_text(second.text, encoding="utf-8")
    team.round({"fast": {"steps": 100}}, format="label_studio")

    assert open_newest_task().locator(".htx-highlight").first.inner_text() == "Zoe\u0308"
    press_submit(page)
    team.round(format="label_studio")

    assert [(r.text, r.intent, r.slots) for r in team.ledger.labels.values()] == [
        (row.text, row.intent, row.slots) for row in (first, second)
    ]


def test_a_personal_access_token_works_too(server):
    for old in server.call("GET", "/api/token/"):  # the server allows one at a time
        headers = {"Authorization": f"Token {TOKEN}"}
        requests.post(
            f"{server.url}/api/token/blacklist/", {"refresh": old["token"]}, headers=headers
        )
    token = server.call("POST", "/api/token/")["token"]

    assert len(Exchange(LabelStudio({"url": server.url, "token": token})).push(GUESS)) == 1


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
        team.run(format="label_studio")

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


def test_a_correction_is_taken_in_with_no_task_open_and_no_format_named(team, server):
    connect(team, server.url)
    title = f"Named once {uuid.uuid4().hex}"
    team.round(format="label_studio", query_size=2, held_out_share=0, project=title)
    project = server.find_project(title)
    rows = {task["id"]: team.gold[task["data"]["text"]] for task in server.tasks(project)}
    for id_, row in rows.items():
        annotation = submit(server, {"id": id_}, row)
    team.round(query_size=0)
    assert len(team.ledger.labels) == 2 and not list(team.ledger.open_questions())

    corrected = {"result": results_of(replace(row, intent="corrected"))}
    server.call("PATCH", f"/api/annotations/{annotation['id']}/", json=corrected)
    server.save_project(project, title=f"Renamed {uuid.uuid4().hex}")
    team.round(query_size=0, train_on_held_out=True)

    assert team.ledger.labels[text_key(row.text)].intent == "corrected"
    assert len(team.ledger.rounds) == 2

    server.save_project(project, description="")  # now nothing shows that it is ours
    with pytest.raises(InputError, match=r"has no project.*labelling\.project.*left_label_studio"):
        team.round(query_size=0)


def test_old_work_pulled_again_undoes_nothing_but_a_return_to_it_counts(server, store, tmp_path):
    exchange, folder = Exchange(server), tmp_path / "labels"
    annotation = submit(server, exchange.push(GUESS)[0], GUESS)

    def intent_after(correction=None):
        if correction:
            result = results_of(replace(GUESS, intent=correction))
            server.call("PATCH", f"/api/annotations/{annotation['id']}/", json={"result": result})
        files = read_labels(folder, ReadOptions())
        return take_answers(store, Scheme(), files, exchange.pull()[1]).ledger.training[0].intent

    intents = [GUESS.intent, "other", GUESS.intent]
    assert [intent_after(), *map(intent_after, intents[1:])] == intents
    folder.mkdir()
    (folder / "later.csv").write_text(f"text,intent\n{GUESS.text},later", encoding="utf-8")
    assert [intent_after(), intent_after()] == ["later", "later"]


def test_a_team_that_has_left_says_so_once_and_needs_no_server(team):
    question = Question(labelled(next(iter(team.gold))), False)
    team.store.create()
    team.store.add_batch(Batch(1, "label_studio", 0, (question,)))
    with pytest.raises(InputError, match="set `left_label_studio: true` under `labelling`"):
        team.run()

    parameters = team.workspace.root / "conf/base/parameters.yml"
    left = "\nlabelling:\n  left_label_studio: true\n"
    parameters.write_text(parameters.read_text().replace("\nlabelling:\n", left))

    printed = team.run()
    assert "Returned 1 open rows" in printed and "batch_002.xlsx" in printed
    assert "Nothing new" in team.run()
    with pytest.raises(InputError, match="left_label_studio is true"):
        team.run(format="label_studio")


def test_work_in_an_earlier_project_is_still_pulled_and_its_open_tasks_move(server):
    exchange = Exchange(server)
    done, _ = exchange.push(GUESS, labelled("hello"))
    exchange.title += " again"
    submit(server, done, GUESS)

    project, pulled = exchange.pull()

    assert (project.saved, pulled.open_in, len(pulled.answers)) == (None, {}, 1)


TEXT = '<Text name="text" value="$text"/>'
CONFIGS = {
    "empty": "<View></View>",
    "taxonomy": f"""<View>{TEXT}<Taxonomy name="intent" toName="text">
        <Choice value="money"><Choice value="transfer"/></Choice></Taxonomy></View>""",
    "other names": """<View><!-- ours --><Text name="history" value="Earlier messages: none"/><View>
        <Labels name="entities" toName="chat"><Label value="Who" alias="payee"/></Labels></View>
        <Text name="chat" value="$message"/><Choices name="topic" toName="chat" choice="multiple">
        <Choice value="Send money" alias="money/transfer"/></Choices></View>""",
    "dialogue": """<View><ParagraphLabels name="kind" toName="turns"><Label value="payee"/>
        </ParagraphLabels><Paragraphs name="turns" value="$turns" layout="dialogue"/>
        <Choices name="intent" toName="turns"><Choice value="hello"/></Choices></View>""",
    "spans alone": f"""<View>{TEXT}<Taxonomy name="intent" toName="text" labeling="true">
        <Choice value="payee"/></Taxonomy></View>""",
}


@pytest.mark.parametrize("kind", CONFIGS)
def test_a_project_made_in_its_own_interface_shows_the_guess_and_gives_it_back(server, page, kind):
    exchange = Exchange(server, CONFIGS[kind])
    [task] = exchange.push(GUESS)
    project = exchange.project

    page.goto(f"{server.url}/projects/{project['id']}/data?task={task['id']}")
    assert page.locator(".htx-highlight").first.inner_text() == "Zoë"
    press_submit(page)

    assert exchange.labels() == [(GUESS.text, GUESS.intent, GUESS.slots)]
    assert project["label_config"].count("transfer") == project["label_config"].count("payee") == 1
    assert ("<!-- ours -->" in project["label_config"]) == (kind == "other names")


def test_a_project_that_turns_to_several_intents_keeps_its_work(server, page):
    exchange = Exchange(server)
    submit(server, exchange.push(GUESS)[0], GUESS)
    _, task = exchange.push(labelled("block it and call me", "call#block"), multi_intent=True)

    page.goto(f"{server.url}/projects/{exchange.project['id']}/data?task={task['id']}")
    page.locator("input[name='money/transfer']").click()
    page.locator("input[name=out_of_scope]").click()
    page.locator("textarea[name=another_intent], input[name=another_intent]").fill("thanks")
    press_submit(page)

    intents = [intent for _, intent, _ in exchange.labels()]
    assert intents == [GUESS.intent, "block#call#money/transfer#thanks"]
    assert "out_of_scope beside an intent" in exchange.pull()[1].warnings[0]
    for kind in ("JSON", "JSON_MIN"):
        path = f"/api/projects/{exchange.project['id']}/export?exportType={kind}"
        export = io.BytesIO(json.dumps(server.call("GET", path)).encode())
        rows = iter_rows(Path("a.json"), ReadOptions(), Counter(), stream=export)
        assert sorted(row.utterance.intent for row in rows) == sorted(intents)


def test_a_new_name_joins_its_branch_of_a_taxonomy():
    form, names = Form(CONFIGS["taxonomy"]), ["money/bill", "money/transfer/abroad", "cards/lost"]

    form.offer(Scheme(intents=dict.fromkeys(names, "")))

    paths = [form.results_of(replace(GUESS, intent=name))[0]["value"]["taxonomy"] for name in names]
    # Under a leaf, it would make that leaf a branch, which a team may have barred from picking.
    assert paths == [[["money", "bill"]], [["money", "transfer/abroad"]], [["cards/lost"]]]


def test_a_list_that_the_team_adds_is_named_and_never_taken_for_the_intent(server):
    exchange = Exchange(server, CONFIGS["other names"])
    both = replace(GUESS, intent="hello#money/transfer")
    first, second = exchange.push(both, labelled("hi"))
    urgent = '<Choices name="urgent" toName="chat"><Choice value="yes"/></Choices></View>'
    config = exchange.project["label_config"].removesuffix("</View>") + urgent
    server.save_project(exchange.project, label_config=config)
    yes = {"from_name": "urgent", "to_name": "chat", "type": "choices"}
    yes["value"] = {"choices": ["yes"]}
    for task, results in ((first, [yes, *first["predictions"][0]["result"]]), (second, [yes])):
        server.call("POST", f"/api/tasks/{task['id']}/annotations/", json={"result": results})

    assert exchange.labels() == [(both.text, both.intent, both.slots)]
    assert "2 answers under `urgent` are not read" in exchange.pull()[1].warnings[0]


def test_a_config_that_is_unclear_is_refused_with_advice_that_works(server):
    lists = "".join(
        f'<Choices name="{name}" toName="text"><Choice value="x"/></Choices>' for name in "ab"
    )
    exchange = Exchange(server, f"<View>{TEXT}{lists}</View>")
    with pytest.raises(InputError, match=r'which of a, b is the intent.*viraal="intent".*settings'):
        exchange.pull()

    marked = lists.replace('name="b"', 'name="b" viraal="intent"')
    server.save_project(exchange.project, label_config=f"<View>{TEXT}{marked}</View>")

    assert exchange.push(GUESS)[0]["predictions"][0]["result"][-1]["from_name"] == "b"
    with pytest.raises(InputError, match="it shows <Image>, and messages need a <Text"):
        Exchange(server, '<View><Image name="image" value="$image"/></View>').pull()


def test_the_servers_reason_for_a_refusal_is_given_without_the_texts(server):
    exchange = Exchange(server, f'<View>{TEXT}<Text name="customer" value="$customer"/></View>')

    with pytest.raises(InputError, match='"customer" key is expected in task data') as refusal:
        exchange.push(labelled("Okafor's {PIN} is\n[4711](pin)"))

    assert not [word for word in ("Okafor", "PIN", "4711") if word in refusal.value.message]
    with pytest.raises(InputError, match="Label config contains non-unique names"):
        Exchange(server, f"<View>{TEXT}{TEXT}</View>")
