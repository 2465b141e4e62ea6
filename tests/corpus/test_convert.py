import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from tests.support import RELEASED, labelled
from viraal_pipeline.commands.convert import convert
from viraal_pipeline.corpus.formats import read_corpus
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.records import Answer
from viraal_pipeline.labelling.store.scheme import Scheme


def run(*arguments):
    return CliRunner().invoke(convert, [str(argument) for argument in arguments])


def test_a_chat_export_is_converted_and_counted(save, tmp_path):
    content = "Who;Said;Topic\ncustomer;to [Köln](city);fly\nagent;sure;\ncustomer;;\n"
    chat, out = save("chat.dat", content.encode("cp1252")), tmp_path / "out.dat"
    options = "--from csv --to jsonl --text-column said --intent-column topic --encoding cp1252"

    result = run(chat, out, *options.split(), "--keep", "who=Customer")

    assert result.output.splitlines() == [
        f"Read {chat}: 1 utterance, 1 with an intent (1 name), 1 slot (1 name)",
        "  rows with another who left out: 1",
        "  blank texts skipped: 1",
        f"Wrote {out}",
    ]
    assert [u.text for u in read_corpus(out, format="jsonl")] == ["to Köln"]


def test_the_input_is_never_overwritten(save, tmp_path):
    source = save("a.csv", "text\nhi\n")
    (tmp_path / "link.csv").symlink_to(source)

    assert "would overwrite" in run(source, tmp_path / "link.csv").output
    assert source.read_text() == "text\nhi\n"
    words, intents = save("dev/seq.in", "hi\n"), save("dev/label", "greet\n")
    assert "would overwrite" in run(words.parent, intents, "--to", "csv").output


@pytest.mark.parametrize("name", ["out.jsonl", "out.xlsx"])
def test_a_bad_row_leaves_the_old_output(save, tmp_path, name):
    result = run(save("a.iob", "hi\tO greet\nhi you\tO greet\n"), save(name, "old"))

    assert result.exit_code == 1
    assert "a.iob, line 2: 2 words but 1 tags" in result.output
    assert (tmp_path / name).read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["out.parquet"], "with --to"),
        (["out.csv", "--from", "conl"], "did you mean 'conll'"),
        (["out.csv", "--keep", "role"], "COLUMN=VALUE"),
        (["out.csv", "--encoding", "nope"], "unknown encoding"),
        (["a.txt/out.csv"], "cannot be written"),
    ],
)
def test_bad_arguments_are_named(save, tmp_path, arguments, cause):
    result = run(save("a.txt", "hi\n"), tmp_path / arguments[0], *arguments[1:])

    assert result.exit_code != 0
    assert cause in result.output


@pytest.fixture
def store(save, tmp_path):
    """In a workspace, after a round that renamed `send` to `pay`."""
    for workspace in ("ours", "theirs"):
        (tmp_path / workspace / "conf").mkdir(parents=True)
    scheme = Scheme.read(save("ours/conf/base/label_scheme.yml", "rename_intents: {send: pay}"))
    store = LabelStore(tmp_path / "ours/data/03_primary/labels.sqlite")
    store.create()
    store.add_answers([Answer(labelled("hi", "send"), None, "a.csv", "row 2")], scheme=scheme)
    return store


def exported(source, *options):
    before, target = source.read_bytes(), source.with_name("out.jsonl")
    result = run(source, target, *options)
    assert source.read_bytes() == before
    return result.output if result.exit_code else {row.intent for row in read_corpus(target)}


@pytest.mark.parametrize("name", ["monday.sqlite", "labels.bak", "theirs/labels.sqlite"])
def test_a_backup_is_exported_with_its_own_renamings(store, save, tmp_path, name):
    save("theirs/conf/base/label_scheme.yml", "rename_intents: {send: other}")
    LabelStore(tmp_path / "theirs/data/03_primary/labels.sqlite").create()
    backup = shutil.copy(store.path, tmp_path / name)

    assert exported(backup) == {"pay"}
    assert exported(backup, "--no-renamings") == {"send"}


def test_in_its_workspace_a_store_follows_the_scheme_as_it_is_now(store, save, tmp_path):
    save("ours/conf/base/label_scheme.yml", "rename_intents: {send: transfer}")
    backup = shutil.copy(store.path, tmp_path / "ours/monday.sqlite")

    assert exported(store.path) == exported(backup) == {"transfer"}


def test_a_backup_that_has_no_record_of_its_renamings_is_refused_with_a_way_on(save, tmp_path):
    backup = shutil.copy(RELEASED / "v1/labels.sqlite", tmp_path / "labels.sqlite")
    scheme = save("scheme.yml", "rename_intents: {transfer_money: pay}")

    refusal = exported(backup)

    assert "--scheme" in refusal and "--no-renamings" in refusal
    assert not (tmp_path / "out.jsonl").exists()
    renamed, plain = exported(backup, "--scheme", scheme), exported(backup, "--no-renamings")
    assert (renamed - plain, plain - renamed) == ({"pay"}, {"transfer_money"})


@pytest.mark.parametrize("name", ["labels.sqlite", "backup.jsonl", "backup", "link.csv"])
def test_a_store_is_never_overwritten(store, save, tmp_path, name):
    target, before = tmp_path / name, store.path.read_bytes()
    target.symlink_to(store.path) if name == "link.csv" else shutil.copy(store.path, target)

    result = run(save("a.txt", "hi\n"), target, "--to", "jsonl")

    assert result.exit_code == 1 and "OUT is a label store" in result.output
    assert target.read_bytes() == before


def test_converting_loads_no_heavy_library():
    code = "import sys, viraal_pipeline.commands.convert; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"torch", "kedro", "mlflow"} & set(loaded)
