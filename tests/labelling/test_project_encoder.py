import json
import shutil

import pytest
import safetensors.torch
import torch

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.round import project_encoder as choosing
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.models import languages
from viraal_pipeline.models.languages import ENGLISH, MULTILINGUAL
from viraal_pipeline.models.threads import torch_threads
from viraal_pipeline.project.config import ConfigLoader
from viraal_pipeline.training.loop import Trainer

GERMAN = [Utterance("", f"ich möchte meine Rechnung Nummer {n} bezahlen") for n in range(20)]
RELEASED = "model:\n  encoder: intfloat/e5-small-v2 # a name on Hugging Face, or a folder\n"


@pytest.fixture
def desk(store, tmp_path, monkeypatch):
    monkeypatch.setattr(choosing, "locate", lambda name: None)
    return Desk(store, *(tmp_path / name for name in ("rounds", "model", "label", "review")))


def test_the_first_choice_is_kept_until_an_encoder_is_named(desk, demo):
    assert choosing.project_encoder("auto", desk, GERMAN) == MULTILINGUAL
    assert choosing.project_encoder("auto", desk, demo) == MULTILINGUAL
    assert choosing.project_encoder("my/own", desk, demo) == "my/own"


@pytest.mark.parametrize(
    ("content", "cause"),
    [("{", "is damaged; delete it"), ('{"format_version": 99, "encoder": "x"}', "later release")],
)
def test_a_record_that_cannot_be_read_is_not_chosen_over(desk, content, cause):
    desk.round_models.mkdir()
    (desk.round_models / "encoder.json").write_text(content)

    with pytest.raises(InputError, match=f"encoder.json: .*{cause}"):
        choosing.project_encoder("auto", desk, GERMAN)


@pytest.mark.parametrize(
    ("base", "local", "expected"),
    [
        (RELEASED, "", "auto"),
        (RELEASED.replace("\n", "\r\n"), "model: {fast: {steps: 3}}", "auto"),
        (RELEASED, f"model: {{encoder: {ENGLISH}}}", ENGLISH),
        (RELEASED.replace(ENGLISH, "my/own"), "", "my/own"),
        (f"model: {{encoder: {ENGLISH}}}", "", ENGLISH),
    ],
)
def test_only_the_untouched_line_of_an_old_workspace_means_auto(tmp_path, base, local, expected):
    for env, content in [("base", base), ("local", local)]:
        (tmp_path / env).mkdir()
        (tmp_path / env / "parameters.yml").write_bytes(content.encode())
    options = {"base_env": "base", "default_run_env": "local"}
    options["merge_strategy"] = {"parameters": "soft"}

    loader = ConfigLoader(str(tmp_path), **options)
    given = ConfigLoader(str(tmp_path), runtime_params={"model": {"encoder": ENGLISH}}, **options)

    assert loader["parameters"]["model"]["encoder"] == expected
    assert given["parameters"]["model"]["encoder"] == ENGLISH


def test_a_project_under_way_goes_over_to_auto_and_notices_a_replaced_encoder(
    team, tiny_encoder, tmp_path, monkeypatch
):
    chosen = shutil.copytree(tiny_encoder, tmp_path / "chosen")
    monkeypatch.setattr(languages, "ENGLISH", str(chosen))
    auto = {"encoder": "auto"}
    team.round()
    team.fill(next(team.to_label.glob("*.xlsx")))
    team.round(query_size=0)
    labels = team.ledger.labels

    team.round(auto, query_size=0)
    team.round(auto, query_size=0)

    about = json.loads((team.workspace.newest("06_models/model") / "model.json").read_bytes())
    assert about["about"]["features"] == str(chosen)
    assert len(team.ledger.rounds) == 2 and team.ledger.labels == labels

    weights = safetensors.torch.load((chosen / "model.safetensors").read_bytes())
    safetensors.torch.save_file(
        {n: 2 * w for n, w in weights.items()}, chosen / "model.safetensors"
    )
    team.round(auto, query_size=0)

    assert len(team.ledger.rounds) == 3


@pytest.mark.parametrize(("threads", "expected"), [(None, 1), (2, 2)])
def test_a_round_trains_on_one_thread_unless_told_otherwise(
    team, demo, monkeypatch, threads, expected
):
    write_corpus(demo[:12], team.labels / "labels.jsonl")
    seen, run = [], Trainer.run

    def counting(*arguments):
        seen.append(torch.get_num_threads())
        with torch_threads(1):  # or this test would crawl beside the others
            return run(*arguments)

    monkeypatch.setattr(Trainer, "run", counting)
    groups = {"labelling": {"query_size": 0}, "model": {"fast": {"steps": 3}}}
    with torch_threads(3):
        team.workspace.run("label_round", compute={"threads": threads}, **groups)
        assert torch.get_num_threads() == 3

    assert len(seen) > 1 and set(seen) == {expected}  # the folds too
