"""Files that come and go through the page."""

import pytest

from tests.page.serving import served
from viraal_pipeline import read_corpus
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.corpus.formats.registry import WRITERS

ENDINGS = {name: "yml" if name == "rasa" else name for name in WRITERS}


def upload(page, name, content, **options):
    return page.send("POST", "uploads", params={"name": name, **options}, data=content)


def gist(rows):
    return {(row.text, row.intent, row.slots) for row in rows}


@pytest.fixture(scope="module")
def empty(make_workspace):
    with served(make_workspace()) as page:
        yield page


@pytest.mark.parametrize("format", WRITERS)
def test_a_file_of_any_format_is_previewed(empty, demo, tmp_path, format):
    write_corpus(demo[:30], path := tmp_path / f"chat.{ENDINGS[format]}", format)
    found = upload(empty, path.name, path.read_bytes()).json()
    n_intents = len({row.intent for row in demo[:30]})
    assert (found["n_texts"], found["n_labelled"], found["n_intents"]) == (30, 30, n_intents)
    assert empty.get("status")["n_pool"] == 0


def test_a_refusal_offers_the_columns_and_the_choice_works(empty):
    table = "foo;bar\nhow are you;ça va très bien\nwhere is it;là où il était\n".encode("cp1252")
    assert upload(empty, "a.csv", table).status_code == 422
    assert upload(empty, "a.csv", table, encoding="cp1252").json()["columns"] == ["foo", "bar"]
    found = upload(empty, "a.csv", table, encoding="cp1252", text_column="bar", intent_column="")
    assert found.json()["sample"] == ["ça va très bien", "là où il était"]
    found = upload(empty, "b.csv", b"text,reply\nhello,hi there\n").json()
    assert (found["sample"], found["columns"]) == (["hello"], ["text", "reply"])
    for name, content in [("a.txt", b"\n \n"), ("a.xlsx", b"junk"), ("a.pdf", b"%PDF"), ("", b"")]:
        assert upload(empty, name, content).status_code == 422
    assert empty.send("POST", "pool", json={"upload": "*"}).status_code == 422


def test_an_added_file_fills_the_pool_and_its_labels_come_back_out(workspace, demo, tmp_path):
    rows = [*demo[:20], *(row.without_labels() for row in demo[20:50]), demo[49].without_labels()]
    write_corpus(rows, path := tmp_path / "chat.jsonl")
    with served(workspace, pool={"text_column": "body"}) as page:
        for _ in range(2):
            found = upload(page, "../../chat.jsonl", path.read_bytes()).json()
            page.post("pool", upload=found["upload"])
        assert (found["n_texts"], found["n_distinct"], found["n_labelled"]) == (51, 50, 20)
        assert {q["text"] for q in page.next(n=50)} == {row.text for row in demo[20:50]}
        for format in ("csv", "xlsx", "jsonl", "rasa"):
            content = page.send("GET", "download", params={"format": format}).content
            (path := tmp_path / f"labels.{ENDINGS[format]}").write_bytes(content)
            assert gist(read_corpus(path)) == gist(demo[:20])
    kept = [path.parent.name for path in workspace.root.rglob("chat_*")]
    assert kept == ["uploaded", "uploaded"]
