import subprocess
import sys

import pytest
from click.testing import CliRunner

from viraal_pipeline.commands.convert import convert
from viraal_pipeline.corpus.formats import read_corpus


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


def test_converting_loads_no_heavy_library():
    code = "import sys, viraal_pipeline.commands.convert; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"torch", "kedro", "mlflow"} & set(loaded)
