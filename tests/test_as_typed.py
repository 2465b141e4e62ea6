import pytest
from click.testing import CliRunner
from kedro.framework.cli.utils import find_run_command

from viraal_pipeline.commands.convert import convert
from viraal_pipeline.corpus.formats import read_corpus
from viraal_pipeline.project.config import ConfigLoader
from viraal_pipeline.settings import CONFIG_LOADER_ARGS

VALUES = ["no", "On", "007", "010", "1e3", "1.50", "0x1F", "12:30", "customer"]


def loaded(conf, base, local="", **runtime_params):
    for env, content in {"base": base, "local": local}.items():
        (conf / env).mkdir()
        (conf / env / "parameters.yml").write_text(content)
    return ConfigLoader(str(conf), runtime_params=runtime_params, **CONFIG_LOADER_ARGS)[
        "parameters"
    ]


@pytest.mark.parametrize("value", VALUES)
def test_a_parameters_file_keeps_the_text(tmp_path, value):
    base = f"corpus: {{keep_value: 8}}\nlabelling:\n  seed: 7\n  pool:\n    keep_value: {value}\n"

    parameters = loaded(tmp_path, base, f"corpus:\n  keep_value: {value}\n")

    assert parameters["corpus"] == {"keep_value": value}
    assert parameters["labelling"] == {"seed": 7, "pool": {"keep_value": value}}


def test_a_value_given_at_run_time_is_not_replaced_by_the_files(tmp_path):
    assert loaded(tmp_path, "corpus: {keep_value: no}", corpus={"keep_value": 0})["corpus"] == {
        "keep_value": 0
    }


@pytest.mark.parametrize("value", VALUES)
def test_params_keeps_the_text(value):
    params = f"labelling.seed=7, labelling.labels.keep_value={value}"

    context = find_run_command("viraal_pipeline").make_context("run", ["--params", params])

    assert context.params["params"] == {"labelling": {"seed": 7, "labels": {"keep_value": value}}}


@pytest.mark.parametrize("value", ["no", "False", "007", "7", "010", "8"])
def test_rows_are_kept_by_that_text(tmp_path, value):
    table, out = tmp_path / "a.csv", tmp_path / "out.jsonl"
    table.write_text(
        "text,flag\n" + "".join(f"{x},{x}\n" for x in ("no", "False", "007", 7, "010", 8))
    )

    CliRunner().invoke(convert, [str(table), str(out), "--keep", f"flag={value}"])

    assert [row.text for row in read_corpus(out)] == [value]
