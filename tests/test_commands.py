import json
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from tests.support import RELEASED
from viraal_pipeline import load_model
from viraal_pipeline.commands import main

MODEL = RELEASED / "v1/fast_model"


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


def test_a_models_own_answers_score_1(tmp_path, demo):
    (tmp_path / "texts.txt").write_text("\n".join(row.text for row in demo[:30]), "utf-8")
    answers = viraal("predict", MODEL, tmp_path / "texts.txt").stdout_bytes
    (tmp_path / "answers.jsonl").write_bytes(answers)

    scores = json.loads(viraal("evaluate", MODEL, tmp_path / "answers.jsonl").stdout)

    assert list(scores.values()) == [1, 1, 1, 1]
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
