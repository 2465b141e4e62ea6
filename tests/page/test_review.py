"""Finding texts, and mending labels and their names."""

from dataclasses import replace

import pytest

from tests.page.serving import fill_pool, served
from tests.support import labelled, wait_until
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.labelling.live import search
from viraal_pipeline.labelling.store.scheme import SCHEME

OLD = "transfer_money"


@pytest.fixture
def page(workspace, demo):
    fill_pool(workspace, demo[:200])
    with served(workspace, demo) as client:
        yield client


def counts(page):
    return {each["name"]: each["count"] for each in page.get("scheme")["intents"]}


def groups(page, **query):
    wait_until(lambda: page.get("groups")["state"] == "ready", 60)
    return page.get("groups", **query)["groups"]


def test_search_and_groups_give_no_fair_sample_and_leak_no_guess(page, demo):
    page.label(30)
    n_held_out = page.settle()["n_held_out"]
    waiting = {q["id"] for q in page.next("ben", 30) if q["held_out"]}
    everything = page.get("search", q=demo[7].text, n=1000)["texts"]
    assert everything[0]["text"] == demo[7].text and len(everything) == 200
    assert all(each["intent"] is None for each in everything if each["id"] in waiting)

    found = groups(page)
    shown = [text for each in found for text in each["typical"] + each["borderline"]]
    assert sum(each["share"] for each in found) == pytest.approx(1)
    assert shown and waiting.isdisjoint(each["id"] for each in shown)
    assert not any(each["labelled"] for each in shown)

    page.answer(*(page.right(each) for each in everything if each["id"] in waiting), via="search")
    page.answer(*(page.right(each) for each in everything if each["id"] not in waiting))
    assert page.get("status")["n_held_out"] == n_held_out
    assert groups(page, unknown=True) == []


def test_a_group_fits_no_intent_until_it_is_labelled(page):
    first, *others = groups(page)
    assert len(groups(page, unknown=True)) == 1 + len(others)
    page.answer(*({"id": text["id"], "intent": "named"} for text in first["typical"]), via="group")
    page.settle()
    assert {each["id"] for each in groups(page, unknown=True)} == {each["id"] for each in others}
    assert groups(page)[0]["intent"] == "named"


def test_search_reaches_texts_beyond_the_encoded_sample(workspace, demo, monkeypatch):
    fill_pool(workspace, demo)
    monkeypatch.setattr("viraal_pipeline.labelling.live.stock._FEWEST_OPEN", 0)
    monkeypatch.setattr(search, "_FETCHED", 10)
    with served(workspace, demo, candidates=100) as page:
        assert page.settle()["n_encoded"] < len(demo) / 3
        hits = page.get("search", q='OSAKA "next week"', mode="words", n=1000)
        wanted = {row.text for row in demo if "Osaka" in row.text and "next week" in row.text}
        assert {each["text"] for each in hits["texts"]} == wanted != set()
        for row in demo[:3]:
            assert page.get("search", q=row.text)["texts"][0]["text"] == row.text
        first = hits["texts"][0]
        alike = page.get("search", like=first["id"], n=5)["texts"]
        assert {page.gold[each["text"]].intent for each in alike} == {"travel_notice"}


def test_a_conflict_is_listed_until_a_review_settles_it(page):
    (question,) = [q for q in page.label(3) if not q["held_out"]][:1]
    page.answer(page.right(question, intent="other"), annotator="ben")
    (item,) = page.get("review")["items"]
    assert (item["reason"], [view["who"] for view in item["views"]]) == (
        "conflict",
        ["anna", "ben"],
    )
    page.answer(page.right(question, key="k"), annotator="cy", via="review")
    assert page.get("review")["total"] == 0 and list(page.labels(annotator="cy")) == [item["id"]]
    page.answer({"id": question["id"], "key": "k", "undo": True}, annotator="cy", via="review")
    assert page.get("review")["total"] == 1


def test_renaming_merging_and_describing_reach_labels_guesses_and_the_file(page, workspace):
    page.label(60)
    before = counts(page)
    page.post("scheme/rename", kind="intent", name=OLD, to="pay")
    page.post("scheme/rename", kind="intent", name="travel_notice", to="pay")
    page.post("scheme/rename", kind="slot", name="payee", to="person")
    page.post("scheme/describe", kind="intent", name="pay", description="Money leaves")

    assert counts(page)["pay"] == before[OLD] + before["travel_notice"] and OLD not in counts(page)
    assert page.labels(slot="person") and not page.labels(slot="payee")
    guessed = {question["intent"] for question in page.next(n=60)}
    assert "pay" in guessed and guessed.isdisjoint([OLD, "travel_notice"])
    assert "pay: Money leaves" in (workspace.root / SCHEME).read_text()

    first, second = page.next(n=2)
    page.answer(first | {"intent": "New one"})
    page.answer(second | {"intent": "new  ONE"})
    assert counts(page)["New one"] == 2

    (workspace.root / SCHEME).write_text("intents: [")
    assert "label_scheme.yml" in page.get("status")["notices"][0] and "pay" in counts(page)


def test_labels_from_a_file_are_asked_again_once_their_intent_is_retired(workspace, demo):
    rows = [replace(row, slots=None) for row in demo[:20]]
    write_corpus(rows, workspace.root / "data/01_raw/labels/old.jsonl")
    (workspace.root / SCHEME).write_text(f"split_intents:\n  {OLD}: [near, far]")
    with served(workspace) as page:
        asked = page.next(n=20)
        assert {q["text"] for q in asked} == {row.text for row in rows if row.intent == OLD}
        page.answer(*(question | {"intent": "near"} for question in asked))
        assert (page.next(), page.get("review")["total"], len(page.labels())) == ([], 0, 20)

        assert page.get("scheme")["given_up"]["intents"] == {OLD: ["near", "far"]}
        back = {"kind": "intent", "name": "near", "to": OLD}
        assert page.send("POST", "scheme/rename", json=back).status_code == 422
        page.post("scheme/split", annotator="anna", intent="near", parts={"x": [], "y": []})
        assert len(page.next(n=20)) == len(asked)


def test_offsets_refer_to_one_spelling_whatever_the_files_have(workspace, demo):
    fill_pool(workspace, [labelled("pay   Zoe\u0308 STRASSE now"), *demo[:20]])
    for intent, text in [("a", "Pay [Zoë](x) [straße](y) now"), ("b", " pay [zoë](x)  Straße now")]:
        write_corpus(
            [labelled(text, intent)], workspace.root / f"data/01_raw/labels/{intent}.jsonl"
        )
    with served(workspace) as page:
        (item,) = page.get("review")["items"]
        marked = [[item["text"][s["start"] : s["end"]] for s in v["slots"]] for v in item["views"]]
        assert marked == [["Zoe\u0308", "STRASSE"], ["Zoe\u0308"]]
        page.answer({"id": item["id"], **item["views"][0]}, via="review")
        assert page.labels()[item["id"]]["slots"] == item["views"][0]["slots"]


def test_a_split_makes_no_conflict_and_retires_the_name(page):
    page.label(80)
    before = page.labels(intent=OLD)
    first, second = (
        [t["id"] for t in p["texts"]] for p in page.get("scheme/split", intent=OLD)["parts"]
    )
    assert sorted(first + second) == sorted(before)
    unseen = max(first, second, key=len).pop()
    parts = {"pay_friend": first, "pay_firm": second}
    assert page.post("scheme/split", annotator="ben", intent=OLD, parts=parts) == {"n_to_sort": 1}

    again, *others = page.next("cy", 50)
    assert (again["id"], again["slots"]) == (unseen, before[unseen]["slots"])
    assert OLD not in {question["intent"] for question in [again, *others]} | set(counts(page))
    page.answer(again | {"intent": "pay_firm"}, annotator="cy")
    after = page.labels()
    assert all(after[id_]["slots"] == row["slots"] for id_, row in before.items())
    assert all(item["reason"] == "doubt" for item in page.get("review")["items"])
    assert counts(page)["pay_friend"] + counts(page)["pay_firm"] == len(before)
