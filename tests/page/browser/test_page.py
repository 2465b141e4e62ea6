"""The page in a browser, against one real server. The first test needs its empty workspace."""

import json
import resource

import pytest
import yaml
from playwright.sync_api import expect

from tests.page.browser.visit import SMALL_LAPTOP, Server, Visit
from tests.support import wait_until

MARKUP = "<img src=x onerror=alert(1)> {{7*7}} <b>bold</b> kiwi"
LONG = "a very long story " * 110 + "ends in Quito"
# A text; where a drag starts and ends; the slot that it must give.
DRAGS = [
    ("👍🏽 send 5€ to Zoe\u0308 pronto", "Zo", "Zo", "Zoe\u0308"),
    ("👩‍👩‍👧 𝒜 明天上海天气 weatherwise", "上", "海", "上海"),
    ("أرسل 20 يورو إلى Anna Smithson غدا", "Anna", "Smithson", "Anna Smithson"),
    ("حوّل المبلغ إلى Okonkwo في دبي", "دبي", "في", "في دبي"),
    (MARKUP, "kiwi", "kiwi", "kiwi"),
]
UNSPLIT = "top up my prepaidcard"


@pytest.fixture(scope="module")
def empty(make_workspace, browser):
    server = Server(make_workspace())
    server.configure("labelling", train=False)  # only when asked
    server.start()
    yield server
    server.kill()


@pytest.fixture(scope="module")
def texts(demo):
    return [*(row.text for row in demo[:400]), *(text for text, *_ in DRAGS), LONG, UNSPLIT]


@pytest.fixture
def server(empty, texts):
    if empty.call("status")["state"] == "empty":
        found = empty.call("uploads", data="\n".join(texts).encode(), name="chats.txt")
        empty.call("pool", {"upload": found["upload"]})
    wait_until(lambda: empty.call("status")["state"] == "ready")
    return empty


@pytest.fixture
def name(request):
    """Each test is a person of their own."""
    return request.node.name[5:45]


@pytest.fixture(scope="module")
def window(empty, browser):
    """One for all tests, since a new one costs more than most of them."""
    context = browser.new_context(reduced_motion="reduce")
    yield Visit(empty, context, faults=[])
    context.close()


@pytest.fixture
def visit(empty, window, name):
    def visit(screen):
        window.page.set_viewport_size(SMALL_LAPTOP)
        # These run in order, before the page's own scripts, so the last name counts.
        known = json.dumps(json.dumps(name))
        window.page.add_init_script(
            f'if (location.port) localStorage["viraal.annotator"] = {known}'
        )
        return window.open(screen)

    yield visit
    window.page.goto("about:blank")
    faults, window.faults[:] = list(window.faults), []
    assert not faults


def marked(row):
    return [(row["text"][slot["start"] : slot["end"]], slot["label"]) for slot in row["slots"]]


def change(tab, text):
    """Opens a labelled text from the list of all labels."""
    tab.button("All labels").click()
    tab.page.get_by_label("Filter by words").fill(max(text.split(), key=len))
    tab.page.locator("button.row", has_text=text[:60]).click()
    assert tab.read() == text


def test_a_dropped_table_is_shown_and_then_added(empty, visit, texts):
    tab = visit("")
    expect(tab.page.get_by_text("Start with your users' messages")).to_be_visible()
    tab.audit()
    assert "token" not in tab.page.url
    table = "who,wrote\nrobot,Hello\n" + "".join(f'guest,"{text}"\n' for text in texts)
    files = tab.page.evaluate_handle(
        "(text) => { const d = new DataTransfer(); d.items.add(new File([text], 'chats.csv')); return d }",  # noqa: E501
        table,
    )

    tab.page.dispatch_event("main", "drop", {"dataTransfer": files})
    tab.page.get_by_label("The messages").select_option("wrote")
    tab.page.get_by_label("Only the rows where").select_option("who")
    tab.page.get_by_label("has the value").fill("guest")
    tab.audit()
    tab.button("Read the file again").click()

    found = tab.page.get_by_role("region", name="What was found")
    expect(found).to_contain_text(f"{len(texts)} messages in chats.csv")
    expect(found).to_contain_text(texts[0])
    tab.audit()
    assert empty.call("status")["n_pool"] == 0
    tab.button("Add these messages").click()
    expect(tab.page.get_by_text("to learn from")).to_be_visible()
    tab.audit()
    assert empty.call("status")["n_pool"] >= len(set(texts)) - 10  # some differ only in case


def test_what_a_refusal_advises_can_be_done_on_the_page(server, visit):
    tab = visit("start")
    table = "text,topic\noù est mon colis,track\n".encode("cp1252")
    file = {"name": "old.csv", "mimeType": "text/csv", "buffer": table}

    tab.page.locator("[type=file]").set_input_files(file)
    tab.page.get_by_label("Alphabet").select_option("cp1252")
    tab.button("Read the file again").click()
    tab.button("Use --intent-column topic").click()

    found = tab.page.get_by_role("region", name="What was found")
    expect(found).to_contain_text("où est mon colis")
    expect(found).to_contain_text("with 1 intent")


def test_a_group_gives_labels_only_to_texts_that_were_seen_and_ticked(server, visit, name):
    tab = visit("discover")
    rows = tab.page.locator(".checklist li")
    expect(rows.first).to_be_visible()
    tab.audit()
    tab.page.set_viewport_size({"width": 1280, "height": 450})
    tab.page.reload()
    expect(tab.page.get_by_text("Scroll to see")).to_be_visible()
    shown = rows.locator(".text").all_text_contents()
    edge = tab.page.locator(".checklist .actions").bounding_box()["y"]
    boxes = [row.bounding_box() for row in rows.all()]
    n_in_view = sum(box["y"] + 0.8 * box["height"] <= edge for box in boxes)
    assert rows.nth(n_in_view).get_by_role("checkbox").is_checked()
    tab.glance()

    tab.press("ArrowDown", "Space")
    tab.type("first_group\n\n")
    tab.saved()

    labels = server.labels(annotator=name)
    assert set(labels) == set(shown[1:n_in_view]) != set()
    assert {(row["intent"], row["slots"]) for row in labels.values()} == {("first_group", None)}
    expect(rows.first).not_to_have_text(shown[0])

    tab.press("Control+z")
    expect(rows.first).to_have_text(shown[0])
    tab.saved()
    assert not server.labels(annotator=name)


def test_the_keyboard_labels_skips_undoes_and_changes(server, visit, name):
    tab = visit("label")
    first = tab.answer("greet")
    second = tab.read()
    tab.press("0")
    tab.read()
    tab.press("Space")
    fourth = tab.answer("greet")
    tab.read()
    tab.press("Control+z")
    assert tab.read() == fourth
    tab.audit()

    tab.press("PageUp", "PageUp", "PageUp")
    assert tab.read() == first
    tab.type("wave\n")
    tab.press("ArrowLeft")
    tab.audit()
    tab.type("thing\n\n")
    tab.saved()

    labels = server.labels(annotator=name)
    assert {text: row["intent"] for text, row in labels.items()} == {
        first: "wave",
        second: "out_of_scope",
    }
    start, end = labels[first]["words"][-1]
    assert (first[start:end], "thing") in marked(labels[first])
    assert tab.read() == fourth

    tab.page.reload()
    expect(tab.page.locator(".recent .intent").first).to_have_text("wave")
    tab.read()
    tab.press("Control+z")
    expect(tab.page.locator(".recent .intent").last).to_have_text("greet")
    assert tab.read() == fourth
    tab.press("?")
    expect(tab.page.get_by_role("dialog", name="Shortcuts")).to_be_visible()
    tab.audit()


def test_a_held_key_a_double_click_and_a_hasty_key_answer_once(server, visit, name):
    tab = visit("label")
    seen = [tab.read()]
    for _ in range(4):
        tab.page.keyboard.down("0")
        tab.glance()
    tab.page.keyboard.up("0")

    seen.append(tab.read())
    tab.button("Out of scope 0").hover()
    for count in (1, 2):  # a slow double click
        tab.page.mouse.down(click_count=count)
        tab.page.mouse.up(click_count=count)
        tab.read()

    seen.append(tab.read())
    tab.page.evaluate("{ const now = performance.now(); performance.now = () => now }; 0")
    tab.press("0")
    expect(tab.message).not_to_have_attribute("aria-label", seen[-1])
    expect(tab.message).to_be_focused()
    tab.press("0")
    expect(tab.page.get_by_text("Too quick")).to_be_visible()
    tab.saved()

    assert sorted(server.labels(annotator=name)) == sorted(seen)


def test_typing_a_name_fires_no_shortcut(server, visit, name):
    tab = visit("label")
    text = tab.read()
    tab.type("/plan 10 = ?")
    keyboard = tab.page.context.new_cdp_session(tab.page)
    keyboard.send("Input.imeSetComposition", {"text": "tq", "selectionStart": 2, "selectionEnd": 2})
    for key in ("Enter", "Escape", "1"):
        keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key})
    keyboard.send("Input.insertText", {"text": "天气"})
    expect(tab.page.get_by_role("combobox")).to_have_value("plan 10 = ?天气")
    assert tab.message.get_attribute("aria-label") == text and not server.labels(annotator=name)

    tab.press("Enter", "Enter")
    tab.saved()

    assert server.labels(annotator=name)[text]["intent"] == "plan 10 = ?天气"


def test_slots_get_the_right_offsets_in_any_text(server, visit, name):
    hard = [*(text for text, *_ in DRAGS), LONG, UNSPLIT]
    server.answer(name, dict.fromkeys(hard, "hard"))
    tab = visit("review")

    for text, first, last, _ in DRAGS:
        change(tab, text)
        tab.drag(first, last)
        tab.type("thing\n\n")
    change(tab, LONG)
    tab.press("ArrowLeft", "Shift+ArrowLeft")
    expect(tab.message.locator(".selected")).to_be_in_viewport()
    tab.audit()
    tab.type("thing\n\n")
    change(tab, UNSPLIT)
    tab.press(".", "ArrowLeft", *["Shift+ArrowLeft"] * 3, ".")
    tab.type("thing\n\n")
    tab.saved()

    labels = server.labels(intent="hard")
    slots = [*(slot for *_, slot in DRAGS), "in Quito", "card"]
    assert [marked(labels[text]) for text in hard] == [[(slot, "thing")] for slot in slots]


def test_a_reload_a_lost_reply_and_a_second_tab_lose_and_double_nothing(server, visit, name):
    tab = visit("label")
    first = tab.read()
    tab.type("halfway\n")
    tab.page.reload()
    assert tab.read() == first
    expect(tab.page.locator(".question .intent")).to_have_text("halfway")

    tab.page.route("**/api/answers", lambda route: (route.fetch(), route.abort()))
    tab.press("Enter")
    expect(tab.banner).to_contain_text("1 answer not saved yet")
    tab.page.reload()
    tab.page.unroute_all(behavior="ignoreErrors")
    tab.saved()

    other = tab.another("label")
    second = other.answer("greet")
    expect(tab.page.get_by_text("answered in another tab")).to_be_visible()
    assert tab.read() not in (first, second)
    other.saved()
    other.page.close()
    given = server.call("recent", annotator=name)["answers"]
    assert [(row["text"], row["intent"]) for row in given] == [
        (second, "greet"),
        (first, "halfway"),
    ]


def test_hits_are_labelled_together_and_lead_to_more(server, visit, name):
    tab = visit("search")
    expect(tab.page.get_by_role("searchbox")).to_be_focused()
    tab.audit()
    tab.button("By words").click()
    tab.page.get_by_role("searchbox").fill("statement")
    tab.press("Enter")
    rows = tab.page.locator(".checklist li .text")
    expect(rows.first).to_contain_text("statement")
    hits = rows.all_text_contents()
    tab.glance()

    tab.press("Shift+ArrowDown", "ArrowDown", "Shift+ArrowDown")
    tab.type("statement\n\n")
    tab.saved()
    tab.audit()
    tab.press("=")

    expect(tab.page.get_by_text("Nearest in meaning")).to_be_visible()
    assert set(server.labels(annotator=name)) == {hits[0], hits[2]}
    assert not {hits[0], hits[2]} & set(rows.all_text_contents())


def test_a_conflict_is_settled_and_an_intent_is_split_and_merged(server, visit, name, demo):
    taken = server.labels()
    bills = [row.text for row in demo[:400] if row.intent == "pay_bill" and row.text not in taken]
    server.answer("Ana", dict.fromkeys(bills[:6], "money"))
    server.answer("Ben", {bills[0]: "greet"})
    wait_until(lambda: server.call("status")["n_to_review"])  # it is counted behind the answers
    tab = visit("review")

    assert tab.read() == bills[0]
    tab.audit()
    tab.page.get_by_role("region", name="Other views").get_by_text("Ana").click()
    tab.press("Enter")
    tab.saved()
    assert set(server.labels(intent="money")) == set(bills[:6])
    tab.button("All labels").click()
    expect(tab.page.get_by_text("Click one to change it")).to_be_visible()
    tab.audit()

    tab.button("Intents and slots").click()
    tab.audit()
    tab.button("Split money").click()
    tab.page.get_by_label("Name of part 1").fill("rent")
    tab.page.get_by_label("Name of part 2").fill("power")
    tab.page.locator(".parts .row").first.click()
    tab.audit()
    parts = [
        part.locator(".text").all_text_contents() for part in tab.page.locator(".parts > *").all()
    ]
    expect(tab.page.get_by_text("You have not seen")).to_have_count(0)
    tab.page.get_by_role("dialog").get_by_role("button", name="Split").click()
    expect(tab.button("Split money")).to_have_count(0)
    assert [set(server.labels(intent=each)) for each in ("rent", "power")] == list(map(set, parts))
    assert "conflict" not in [item["reason"] for item in server.call("review")["items"]]

    tab.button("Edit or merge power").click()
    tab.page.get_by_role("dialog").get_by_label("Name").fill("rent")
    tab.audit()
    tab.press("Enter")
    expect(tab.button("6 labels of rent")).to_be_visible()
    tab.open("label").read()
    tab.type("power")
    expect(tab.page.get_by_role("option").first).to_contain_text("rent")
    expect(tab.page.get_by_role("listbox").get_by_text("new", exact=True)).to_have_count(0)


def test_the_model_is_scored_tried_and_saved_and_the_labels_downloaded(server, visit, name, demo):
    gold = {row.text: row.intent for row in demo}
    asked = server.call("next", annotator=name, n=60)["questions"]
    rows = [{"id": row["id"], "intent": gold.get(row["text"], "hard")} for row in asked]
    server.call("answers", {"annotator": name, "answers": rows})
    tab = visit("progress")

    tab.button("Save the model").click()
    expect(tab.page.get_by_text("Last saved in")).to_be_visible(timeout=300_000)
    expect(tab.page.get_by_role("img", name="Intent right")).to_be_visible()
    tab.page.get_by_label("A message to try").fill(MARKUP)
    tab.press("Enter")
    expect(tab.page.locator(".tried .text")).to_have_text(MARKUP)
    tab.audit()
    tab.page.set_viewport_size({"width": 400, "height": 700})
    tab.audit()
    tab.page.get_by_label("Format").select_option("jsonl")
    with tab.page.expect_download() as download:
        tab.button("Download the labels").click()

    saved = tab.page.get_by_role("region", name="The model").locator("code").first.text_content()
    assert (server.workspace.root / saved).is_dir()
    lines = download.value.path().read_text("utf-8").splitlines()
    assert {json.loads(line)["text"] for line in lines} == set(server.labels())


def test_a_full_disk_is_told_and_loses_nothing(server, visit, name):
    tab = visit("label")
    tab.read()
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        text = tab.answer("greet")
        expect(tab.banner.first).to_contain_text("1 answer not saved yet")
        expect(tab.banner.first).to_contain_text("disk")
        expect(tab.page.get_by_role("img", name="Not saved yet")).to_be_visible()
    finally:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)

    tab.saved()
    assert list(server.labels(annotator=name)) == [text]


def test_answers_outlive_the_server_which_returns_with_150_intents_and_several(server, visit, name):
    tab = visit("label")
    tab.read()
    server.kill()
    first = tab.answer("greet")
    expect(tab.banner).to_contain_text("The server does not answer")
    expect(tab.banner).to_contain_text("1 answer not saved yet")
    tab.audit()

    server.configure("model", multi_intent=True)
    intents = {f"topic_{i}_{'abc'[i % 3]}": f"About number {i}" for i in range(150)}
    (server.workspace.root / "conf/base/label_scheme.yml").write_text(
        yaml.safe_dump({"intents": intents})
    )
    server.start(token="second-token-for-the-tests")
    expect(tab.banner).to_contain_text("lacks the right token")
    tab.another("start").page.close()  # the new address, opened once, mends every tab
    tab.saved()

    expect(tab.page.get_by_text("pick all that fit")).to_be_visible()
    second = tab.read()
    while (chosen := tab.page.get_by_role("option", selected=True)).count():
        chosen.first.click()
    tab.type("topic 149\ntop 77\n\n")
    tab.saved()

    labels = {text: row["intent"] for text, row in server.labels(annotator=name).items()}
    assert labels == {first: "greet", second: "topic_149_c#topic_77_c"}
