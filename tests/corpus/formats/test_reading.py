import csv
import tracemalloc
import zipfile
from collections import Counter

import pytest

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import (
    ReadOptions,
    iter_rows,
    iter_utterances,
    read_corpus,
    xlsx,
)


def test_every_public_file_reads_to_its_count(shared_data):
    with (shared_data / "MANIFEST.tsv").open(encoding="utf-8") as file:
        manifest = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    corpora = {}
    for entry in manifest:
        utterances = iter_utterances(shared_data / entry["path"], ReadOptions(), Counter())
        if entry["path"].endswith(".vec"):
            with pytest.raises(InputError, match="not that of a supported format"):
                next(utterances)
        else:
            corpora[entry["path"]] = list(utterances)
            assert len(corpora[entry["path"]]) == int(entry["utterances"]), entry["path"]

    assert sum(len(u.slots) for u in corpora["hwu64/train.csv"]) == 8011
    assert {u.slots for u in corpora["banking77/train.csv"]} == {None}
    assert corpora["formats/seqio/seq.in"] == corpora["snips/valid.w-intent.iob"]
    massive = corpora["formats/massive/de-DE_dev.first300.jsonl"][2]
    assert [massive.text[span.start : span.end] for span in massive.slots] == ["raum"]


def test_plain_lines_are_kept_as_they_came_and_notices_are_logged(save, caplog):
    corpus = read_corpus(save("a.txt", "\ufefftext\r\n \r\n a\u2028b, c\r\n"))

    assert [(u.id, u.text) for u in corpus] == [("1", "text"), ("2", " a\u2028b, c")]
    assert "blank texts skipped: 1" in caplog.text


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl", "a.json", "a.yml", "a.conll"])
def test_an_empty_file_has_no_rows(rows, name):
    assert rows(name, "\n") == []


@pytest.mark.parametrize(
    ("name", "line"), [("a.txt", "{}"), ("a.csv", "{},a"), ("a.jsonl", '{{"text": "{}"}}')]
)
def test_a_pool_is_streamed(save, name, line):
    path = save(name, "text,intent\n" * (name == "a.csv") + f"{line.format('a' * 4000)}\n" * 2500)
    tracemalloc.start()
    count = sum(1 for _ in iter_rows(path, ReadOptions().without_labels(), Counter()))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert count == 2500
    assert peak < path.stat().st_size / 2


@pytest.mark.parametrize(("name", "megabytes"), [("a.txt", 4000), ("a.json", 250), ("a.yml", 25)])
def test_a_file_over_its_limit_is_refused(save, name, megabytes):
    path = save(name, "[\n")
    with path.open("r+b") as file:
        file.truncate(megabytes * 10**6 + 1)

    with pytest.raises(InputError, match=f"over the limit of {megabytes:,} MB"):
        read_corpus(path)


def test_a_workbook_is_limited_by_its_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_UNPACKED_XLSX_SIZE", 1)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 2 * 10**6)

    with pytest.raises(InputError, match="unpacked, the workbook has 2 MB"):
        read_corpus(tmp_path / "a.xlsx")


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_a_damaged_file_is_refused(refusal, name):
    assert "damaged" in refusal(name, "text\nhi\n")


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a\.csv: cannot be read \(No such file"):
        read_corpus(tmp_path / "a.csv")


def test_names_that_differ_only_in_case_or_encoding_are_one(save, caplog):
    rows = "[a](X),Café Bar\n[b](x), cafe\u0301\xa0bar\n[c](x),café bar\n"
    corpus = read_corpus(save("a.csv", "text,intent\n" + rows))

    assert {(u.intent, u.slots[0].label) for u in corpus} == {("café bar", "x")}
    assert "given its usual spelling: 1" in caplog.text


def test_keep_says_when_it_does_not_apply(rows, notices):
    assert len(rows("a.txt", "hi\n", keep_column="who", keep_value="customer")) == 1
    assert notices == {"files kept whole, having no column who": 1}


def test_two_stray_quotes_in_a_tsv_merge_no_rows(tmp_path):
    (tmp_path / "a.tsv").write_text('text\tintent\n"hello\ta\nbye\tb\nsize 5"\tc\n')

    assert [row.text for row in read_corpus(tmp_path / "a.tsv")] == ['"hello', "bye", 'size 5"']


def test_half_a_character_is_mended_in_every_field(tmp_path):
    (tmp_path / "a.jsonl").write_text(r'{"id": "\ud83d", "text": "\ud83d", "intent": "\ud83d"}')

    (row,) = read_corpus(tmp_path / "a.jsonl")

    assert row.id == row.text == row.intent == "\ufffd"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"one\ntwo\nf\xfcr\n", "line 3 is not utf-8"),
        ("a.txt", b'{"order": 12}\n', "format.* to lines"),
        ("a.ods", b"PK", "save the sheet as xlsx"),
    ],
)
def test_a_refusal_says_what_to_do(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)

    with pytest.raises(InputError, match=cause):
        read_corpus(tmp_path / name)
