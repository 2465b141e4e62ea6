import json
import os
import re
import shutil
import socket
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from tests.support import RELEASED
from viraal_pipeline import Learner, load_model
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands import main
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.labelling.round.round_models import RoundModel
from viraal_pipeline.learning.recipes.fast import FastRecipe
from viraal_pipeline.learning.recipes.paper import PaperRecipe
from viraal_pipeline.models.versions import has_whole_model
from viraal_pipeline.runtime.chances import Calibration


@pytest.mark.parametrize(
    "recipe",
    [FastRecipe(steps=10, hidden_size=8), PaperRecipe(epochs=2, hidden_size=8)],
    ids=["fast", "paper"],
)
def test_alone_and_offline_it_answers_exactly_as_in_evaluation(
    recipe, tiny_encoder, demo, tmp_path, monkeypatch
):
    pool, test, scratch = demo[:40], demo[40:100], tmp_path / "scratch"
    encoder = shutil.copytree(tiny_encoder, scratch / "encoder")
    learner = Learner.of(pool, recipe.name, encoder, "cpu", scratch, **recipe.model_dump())
    learner.teach(dict(enumerate(pool)))
    learner.train("ce")
    evaluated = learner.guess(learner.reader.encode(test))
    learner.model().save(tmp_path / "model")
    shutil.rmtree(scratch)
    attempts = []

    def no_network(*arguments, **options):
        attempts.append(arguments)
        raise OSError("the network is off")

    monkeypatch.setattr(socket, "getaddrinfo", no_network)
    monkeypatch.setattr(socket.socket, "connect", no_network)

    assert load_model(tmp_path / "model", "cpu").guess(test) == evaluated and not attempts


@pytest.mark.parametrize("name", ["fast_model", "paper_model"])
def test_a_saved_calibration_changes_the_confidence_alone(name, tmp_path):
    model, texts = load_model(RELEASED / "v1" / name), ["pay Anna 20 euros", "hello", " "]
    expected = model.predict(texts)
    model.save(tmp_path / "plain")
    model.calibration = Calibration(0.5, 0.0)
    model.save(tmp_path / "calibrated")

    plain, calibrated = load_model(tmp_path / "plain"), load_model(tmp_path / "calibrated")

    assert (plain.about["calibrated"], calibrated.about["calibrated"]) == (False, True)
    assert plain.predict(texts) == expected
    for answer in expected[:2]:  # a blank text keeps its 0
        odds = ((answer["confidence"] + 1e-6) / (1 - answer["confidence"] + 1e-6)) ** 0.5
        answer["confidence"] = pytest.approx(odds / (1 + odds))
    assert calibrated.predict(texts) == expected


@pytest.mark.parametrize("calibration", [{"slope": -1, "intercept": 0}, {"slope": 1}, "yes"])
def test_a_damaged_calibration_is_refused(calibration, tmp_path):
    header = shutil.copytree(RELEASED / "v1/paper_model", tmp_path / "model") / "model.json"
    header.write_text(json.dumps(json.loads(header.read_text()) | {"calibration": calibration}))

    with pytest.raises(InputError, match="the model is damaged"):
        load_model(header.parent)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("encoder", shutil.rmtree),
        ("encoder/model.safetensors", lambda path: path.unlink()),
        ("encoder/model.safetensors", lambda path: path.write_bytes(path.read_bytes()[:9000])),
        ("encoder/tokenizer.json", lambda path: path.write_text("{")),
        (
            "weights.safetensors",
            partial(shutil.copy, RELEASED / "v1/paper_model/weights.safetensors"),
        ),
    ],
    ids=["no encoder", "missing", "truncated", "tokenizer", "another model's"],
)
def test_a_damaged_model_says_so_in_a_line(name, damage, tmp_path):
    folder = shutil.copytree(RELEASED / "v1/fast_model", tmp_path / "model")
    damage(folder / name)

    with pytest.raises(InputError) as refusal:
        load_model(folder).predict(["pay Anna"])

    assert refusal.value.message.startswith(f"{folder}: the model is damaged")
    assert "\n" not in refusal.value.message and "--params" not in refusal.value.message


@pytest.fixture(scope="module", params=["calibrated_model", "paper_model"])
def saved_today(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("today") / "model"
    load_model(RELEASED / "v1" / request.param).save(folder)
    return folder


def lay_out(folder, *models):
    """As Kedro does, oldest first."""
    return [
        shutil.copytree(model, folder / f"2026-01-0{day}T10.00.00.000Z/model")
        for day, model in enumerate(models, start=1)
    ]


def zero_the_second_half(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))


def change_one_digit(path):
    """Or one letter: the file stays well-formed."""
    content = bytearray(path.read_bytes())
    content[list(re.finditer(rb"[2-9]|[b-y]", content))[-1].start()] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("damage", [zero_the_second_half, change_one_digit, Path.unlink])
def test_damage_to_any_file_is_refused_and_the_last_whole_version_is_named(
    saved_today, damage, tmp_path
):
    _, whole, broken, newest = lay_out(tmp_path, *[saved_today] * 4)
    zero_the_second_half(broken / "weights.safetensors")
    names = [path.relative_to(newest) for path in newest.rglob("*") if path.is_file()]
    assert len(names) >= 3 and has_whole_model(tmp_path)

    for name in names:
        damage(newest / name)
        for path in (tmp_path, newest.parent, newest):
            with pytest.raises(InputError) as refusal:
                load_model(path)
            assert refusal.value.message.startswith(f"{newest}: the model is damaged ({name} is")
            assert refusal.value.message.endswith(f"The last whole version is {whole}")
        assert not has_whole_model(tmp_path)
        shutil.copy(saved_today / name, newest / name)

    assert load_model(whole).network.labels == load_model(tmp_path).network.labels


def save_versions(folder, days):
    model = load_model(RELEASED / "v1/fast_model")
    versions = [folder / f"2026-01-0{day}T10.00.00.000Z/model" for day in days]
    for version in versions:
        model.save(version)
    return versions


def n_copies(folder, name="encoder/model.safetensors"):
    return len({path.stat().st_ino for path in folder.glob(f"*/model/{name}")})


def test_versions_share_one_encoder_and_each_stands_alone(tmp_path):
    first, second, third = save_versions(tmp_path / "model", [1, 2, 3])
    answers = load_model(RELEASED / "v1/fast_model").predict(["pay Anna"])
    assert n_copies(tmp_path / "model") == 1
    assert n_copies(tmp_path / "model", "weights.safetensors") == 3

    shutil.rmtree(first.parent)
    assert has_whole_model(second) and has_whole_model(third)

    copy = shutil.copytree(third, tmp_path / "elsewhere", symlinks=True)
    shutil.rmtree(tmp_path / "model")
    assert load_model(copy).predict(["pay Anna"]) == answers


def test_a_damaged_shared_encoder_leaves_no_version_whole_until_the_next_save(tmp_path):
    first, second = save_versions(tmp_path / "model", [1, 2])
    in_mlflow = shutil.copytree(first, tmp_path / "logged", copy_function=os.link)
    zero_the_second_half(first / "encoder/model.safetensors")
    with (first / "encoder/config.json").open("a") as grown:
        grown.write(" ")

    with pytest.raises(InputError, match=f"^{re.escape(str(second))}.* train it anew$"):
        load_model(tmp_path / "model")

    (third,) = save_versions(tmp_path / "model", [3])
    assert all(map(has_whole_model, [first, second, third, in_mlflow]))
    assert n_copies(tmp_path / "model") == 1


@pytest.mark.parametrize("obstacle", ["no links", "a lost file", "a symbolic link"])
def test_a_version_that_cannot_share_has_its_own_copy(obstacle, tmp_path, monkeypatch):
    def refuse(*arguments):
        raise PermissionError

    (first,), own = save_versions(tmp_path / "model", [1]), tmp_path / "own"
    own.write_text("the user's")
    if obstacle == "no links":
        monkeypatch.setattr(os, "link", refuse)
    else:
        (first / "encoder/model.safetensors").unlink()
    if obstacle == "a symbolic link":
        (first / "encoder/model.safetensors").symlink_to(own)

    (second,) = save_versions(tmp_path / "model", [2])

    assert has_whole_model(second) and own.read_text() == "the user's"
    assert (second / "encoder/model.safetensors").stat().st_nlink == 1


def test_a_renamed_intent_in_the_description_is_damage(saved_today, tmp_path):
    header = shutil.copytree(saved_today, tmp_path / "model") / "model.json"
    content = json.loads(header.read_text())
    content["network"]["intents"].reverse()
    header.write_text(json.dumps(content))

    with pytest.raises(InputError, match=r"damaged \(model.json is not as it was saved"):
        load_model(header.parent)


@pytest.mark.parametrize("lost", ["model.json", "encoder/model.safetensors", "*"])
def test_an_incomplete_version_of_the_first_release_is_not_passed_over(lost, tmp_path):
    whole, newest = lay_out(tmp_path, *[RELEASED / "v1/fast_model"] * 2)
    for path in filter(Path.is_file, list(newest.rglob(lost))):
        path.unlink()

    with pytest.raises(InputError, match=f"is missing.*version is {re.escape(str(whole))}$"):
        load_model(tmp_path)
    assert has_whole_model(whole) and not has_whole_model(tmp_path)


def test_an_unfinished_save_a_stray_file_and_another_layout_of_json_do_no_harm(
    saved_today, tmp_path
):
    whole, unfinished = lay_out(tmp_path, saved_today, RELEASED / "v1/fast_model")
    unfinished.rename(unfinished.with_name(".partial-1"))
    for folder in (tmp_path, unfinished.parent, whole, whole / "encoder"):
        (folder / "Thumbs.db").touch()
    header = whole / "model.json"
    header.write_text(json.dumps(json.loads(header.read_text()), sort_keys=True))

    assert load_model(tmp_path).about == load_model(saved_today).about


@pytest.mark.parametrize(
    "damage",
    [
        zero_the_second_half,
        lambda path: path.write_bytes(path.read_bytes()[:-9]),
        lambda path: path.write_bytes((old := path.read_bytes())[:9000] + bytes(99) + old[9099:]),
        lambda path: path.write_bytes(path.read_bytes().replace(b'ed": 39', b'ed": 38')),
    ],
    ids=["half zeroed", "cut short", "some weights zeroed", "description"],
)
def test_a_rounds_damaged_network_is_not_used(damage, tmp_path, caplog):
    model, path = load_model(RELEASED / "v1/fast_model"), tmp_path / "round_001.safetensors"
    RoundModel(model.network, 39).save(path, model.reader)
    assert RoundModel.load(path, model.reader).n_labelled == 39 and RoundModel.is_whole(path)

    damage(path)

    assert RoundModel.load(path, model.reader) is None and not RoundModel.is_whole(path)
    assert f"{path}: this round's network is damaged" in caplog.text


@pytest.mark.parametrize("device", ["gpu", "cuda:x", "", None])
def test_an_unknown_device_is_refused_with_the_choices(device):
    with pytest.raises(InputError, match=r"^The device .* is unknown; use auto, cpu, cuda"):
        load_model(RELEASED / "v1/paper_model", device)


@pytest.mark.parametrize("name", ["fast_model", "paper_model"])
def test_half_an_emoji_is_replaced_and_shifts_no_slot(name):
    model = load_model(RELEASED / "v1" / name)
    text = "\ud83d I want to send some money to Anna on the 15th"

    answers = model.predict([text, "pay"])

    assert answers == model.predict(["\ufffd" + text[1:], "pay"]) and answers[0]["slots"]
    assert all(text[slot["start"] : slot["end"]] == slot["value"] for slot in answers[0]["slots"])


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (pd.DataFrame({"text": ["pay"]}), "not DataFrame: pass one column"),
        ({"text": "pay"}, "not dict"),
        (None, "not NoneType"),
        ("pay", "a list of texts"),
        (["pay", None], "text 2 .* is NoneType"),
        (pd.Series(["pay", "hi", float("nan")]), "text 3 .* is float"),
        ([b"pay"], "text 1 .* is bytes"),
    ],
)
def test_predict_refuses_what_is_not_texts(texts, cause):
    with pytest.raises(InputError, match=cause):
        load_model(RELEASED / "v1/paper_model").predict(texts)


def test_predict_takes_a_column():
    model, column = load_model(RELEASED / "v1/paper_model"), pd.Series(["pay Anna", "hi"], [7, 3])

    assert model.predict(column) == model.predict(column.to_numpy(str)) == model.predict([*column])


def test_a_rounds_model_knows_what_it_learnt_and_is_replaced_once_damaged(workspace, demo):
    model, scheme = workspace.root / "data/06_models/model", "conf/base/label_scheme.yml"
    write_corpus(demo[:40], workspace.root / "data/01_raw/labels/first.jsonl")
    write_corpus(demo[:70], exported := workspace.root / "all.jsonl")
    (workspace.root / scheme).write_text(f"rename_intents: {{{demo[0].intent}: other}}")

    def play():
        workspace.run("label_round", labelling={"query_size": 0, "review_size": 0})
        return load_model(model).about["round"]

    assert play() == 1
    copy = shutil.copytree(model, workspace.root.with_name("copied model"))
    scores, of_copy = (
        json.loads(CliRunner().invoke(main, ["evaluate", str(path), str(exported)]).stdout)
        for path in (model, copy)
    )
    assert (scores["n_rows"], scores["learnt"]["n_rows"]) == (30, 40) and of_copy == scores
    assert scores["learnt"]["intent_accuracy"] > max(0.9, scores["intent_accuracy"])

    zero_the_second_half(workspace.newest("06_models/model") / "weights.safetensors")
    assert play() == 2
    zero_the_second_half(workspace.root / "data/06_models/rounds/round_002.safetensors")
    assert play() == 3
