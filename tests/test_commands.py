import contextlib
import json
import select
import shutil
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import pytest
from click.testing import CliRunner

from tests.support import BIN, RELEASED
from tests.warm import warmly
from viraal_pipeline import load_model
from viraal_pipeline.commands import main, predict
from viraal_pipeline.corpus.formats import write_corpus

MODEL = RELEASED / "v1/fast_model"
QUICK_MODEL = RELEASED / "v1/paper_model"  # imports no transformers


def viraal(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), **options)


def test_init_never_overwrites(tmp_path):
    (tmp_path / "pyproject.toml").write_text("mine")

    result = viraal("init", tmp_path)

    assert result.exit_code == 1 and "pyproject.toml: exists already" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_workspace_keeps_text_and_credentials_out_of_git(tmp_path):
    assert viraal("init", tmp_path).exit_code == 0
    private = ["data/01_raw/pool/chats.txt", "conf/local/credentials.yml", "mlflow.db"]
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)

    command = ["git", "check-ignore", *private, "conf/base/label_scheme.yml"]

    assert subprocess.check_output(command, cwd=tmp_path, text=True).split() == private


def test_predict_answers_each_line_as_the_library_does():
    texts = ["send 20 euros to Zoë", "", "  ", "\ufffd", "x" * 6000, "明天上海天气"]

    result = viraal("predict", MODEL, input="\n".join(texts))

    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert answers == load_model(MODEL).predict(texts) and not result.stderr
    assert [answer["text"] for answer in answers] == texts
    assert [answer["intent"] is None for answer in answers] == [0, 1, 1, 0, 1, 0]


def test_predict_answers_an_endless_pipe_and_ends_quietly_when_its_reader_does():
    command = f"yes pay Anna | timeout 240 '{BIN}/viraal' predict '{MODEL}' | head -2"

    result = subprocess.run(command, shell=True, capture_output=True, text=True)

    assert [json.loads(line)["id"] for line in result.stdout.splitlines()] == ["1", "2"]
    assert result.stderr == ""


@pytest.mark.parametrize("file", ["-", "/dev/stdin"])
def test_predict_answers_a_caller_that_waits_for_each_answer(file):
    command = warmly(BIN / "viraal", "predict", QUICK_MODEL, file)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for written, expected in [
            (b"pay Anna\nblock my", "pay Anna"),
            (b" card\n", "block my card"),
        ]:
            process.stdin.write(written)
            process.stdin.flush()

            assert select.select([process.stdout], [], [], 120)[0], "no answer came"
            assert json.loads(process.stdout.readline())["text"] == expected


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("jsonl", '{"said": "hi", "role": "bot"}\n{"said": "pay Anna", "role": "user"}\n'),
        ("csv", "said,role\nhi,bot\npay Anna,user\n"),
    ],
)
def test_predict_applies_the_reading_flags_to_standard_input(format, content):
    flags = ["--text-column", "said", "--keep", "role=user"]

    result = viraal("predict", QUICK_MODEL, "--from", format, *flags, input=content)
    refusal = viraal("predict", QUICK_MODEL, *flags, input=content)

    assert json.loads(result.stdout)["text"] == "pay Anna"
    assert refusal.exit_code == 1 and "name the format with --from" in refusal.stderr


def test_predict_warns_of_json_that_it_takes_for_plain_lines():
    line = '{"text": "pay Anna"}'

    assert "add --from jsonl" in viraal("predict", QUICK_MODEL, input=line).stderr
    assert not viraal("predict", QUICK_MODEL, "--from", "lines", input=line).stderr


@pytest.mark.parametrize("name", ["texts.txt", "seq.in"])
def test_predict_numbers_a_files_lines_as_it_does_standard_input(tmp_path, name):
    (tmp_path / name).write_text("a\n\nb\n")

    printed = viraal("predict", QUICK_MODEL, tmp_path / name).stdout

    assert [json.loads(line)["id"] for line in printed.splitlines()] == ["1", "2", "3"]
    assert printed == viraal("predict", QUICK_MODEL, input="a\n\nb\n").stdout


def test_predict_answers_standard_input_up_to_a_bad_byte():
    result = viraal("predict", QUICK_MODEL, input=b"a\rb\r\nc\ncaf\xe9\nd\n")

    assert [json.loads(line)["text"] for line in result.stdout.splitlines()] == ["a", "b", "c"]
    assert result.exit_code == 1 and "standard input: line 4 is not utf-8 text" in result.stderr


@pytest.mark.parametrize(("name", "line"), [("a.txt", "%s\n"), ("a.jsonl", '{"text": "%s"}\n')])
def test_predict_takes_no_more_memory_for_a_longer_file(tmp_path, monkeypatch, name, line):
    monkeypatch.setattr(predict, "_TEXTS_AT_ONCE", 100)

    def peak_bytes(n_texts):
        path = tmp_path / name
        path.write_text("".join(line % (f"{number:04}" * 1000) for number in range(n_texts)))
        tracemalloc.start()
        with (tmp_path / "answers").open("w") as answers, contextlib.redirect_stdout(answers):
            main(["predict", str(QUICK_MODEL), str(path)], standalone_mode=False)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak_bytes(1)  # imports

    assert peak_bytes(1000) < peak_bytes(300) + 500_000  # the further texts take 2,800,000


def test_evaluate_judges_the_confidence_when_asked(tmp_path, demo):
    write_corpus(demo[:50], tmp_path / "test.jsonl")
    write_corpus([replace(demo[0], slots=None)], tmp_path / "intents.jsonl")
    plain = json.loads(viraal("evaluate", MODEL, tmp_path / "test.jsonl").stdout)

    scores = json.loads(viraal("evaluate", MODEL, tmp_path / "test.jsonl", "--calibration").stdout)

    report = scores.pop("calibration")
    everything, *stricter = report["curve"]
    confidences = [a["confidence"] for a in load_model(MODEL).predict(r.text for r in demo[:50])]
    assert scores == plain and (report["calibrated"], report["n_rows"]) == (False, 50)
    assert report["error"] >= abs(sum(confidences) / 50 - plain["frame_accuracy"]) - 1e-9
    assert (everything["coverage"], everything["accuracy"]) == (1, plain["frame_accuracy"])
    assert stricter[0]["coverage"] == sum(c >= stricter[0]["threshold"] for c in confidences) / 50
    refusal = viraal("evaluate", MODEL, tmp_path / "intents.jsonl", "--calibration")
    assert refusal.exit_code == 1 and "needs rows with every label" in refusal.stderr


def test_a_models_own_answers_score_1(tmp_path, demo):
    (tmp_path / "texts.txt").write_text("\n".join(row.text for row in demo[:30]), "utf-8")
    answers = viraal("predict", MODEL, tmp_path / "texts.txt").stdout_bytes
    (tmp_path / "answers.jsonl").write_bytes(answers)

    scores = json.loads(viraal("evaluate", MODEL, tmp_path / "answers.jsonl").stdout)

    assert list(scores.values()) == [1] * 6
    assert "no labelled row" in viraal("evaluate", MODEL, tmp_path / "texts.txt").stderr


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.json", '{"format_version": 99}', "saved by a later release"),
        ("model.json", "{", "is damaged"),
        ("weights.safetensors", "", "is damaged"),
    ],
)
def test_a_model_that_cannot_be_read_is_named(tmp_path, name, content, cause):
    folder = shutil.copytree(MODEL, tmp_path / "model")
    (folder / name).write_text(content)

    result = viraal("predict", folder, input="hello")

    assert result.exit_code == 1 and f"{folder}: " in result.stderr and cause in result.stderr


@pytest.mark.parametrize("arguments", [["--help"], ["convert", "in.txt", "out.jsonl"]])
def test_light_commands_import_no_torch(tmp_path, arguments):
    (tmp_path / "in.txt").write_text("hello")
    code = (
        "import sys; from viraal_pipeline.commands import main;"
        f"main({arguments}, standalone_mode=False); sys.exit('torch' in sys.modules)"
    )

    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0
