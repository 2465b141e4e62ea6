import json
import shutil
from dataclasses import replace

import pytest
import torch

from tests.export.conftest import HARD, assert_alike, run
from tests.support import RELEASED
from viraal_pipeline import load_model
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands.export import _texts_in
from viraal_pipeline.corpus.formats import ReadOptions, write_corpus
from viraal_pipeline.corpus.utterance import text_key
from viraal_pipeline.export import choices, student
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.models.fast_network import FastNetwork


@pytest.fixture(autouse=True)
def brief_checks(monkeypatch):
    monkeypatch.setattr(choices, "N_CHECKED", 60)


def export(model, out, *options):
    result = run("export", model, out, *options)
    assert result.exit_code == 0, result.output
    return json.loads((out / "model.json").read_bytes())["export"]


def assert_answers_as(out, model, texts):
    assert_alike(*(load_model(each).predict(texts, 0.3, top_k=1) for each in (out, model)))


def test_an_export_answers_as_its_model_does(saved, exported, demo, known_slot):
    assert_answers_as(exported, saved, [*HARD, "half \ud83d", *(row.text for row in demo[:60])])
    (answer,) = load_model(exported).predict([known_slot[0].text])
    assert answer["slots"][0]["canonical"] == "known"


@pytest.mark.parametrize("task", ["intent", "slot", "several intents"])
def test_every_task_is_exported(task, save_model, demo, tmp_path):
    changes = {
        "intent": lambda row: replace(row, slots=None),
        "slot": lambda row: replace(row, intent=None),
        "several intents": lambda row: replace(row, intent=f"{row.intent}#{len(row.text) % 2}"),
    }
    model = save_model(list(map(changes[task], demo[:40])), multi_intent="several" in task)

    export(model, tmp_path / "out", "--float32")

    assert_answers_as(tmp_path / "out", model, [*HARD, *(row.text for row in demo[40:60])])


@pytest.mark.parametrize("name", ["v1/fast_model", "v1/calibrated_model", "v3/fast_model"])
def test_a_released_model_is_exported(name, tmp_path):
    export(RELEASED / name, tmp_path / "out", "--float32")

    assert_answers_as(tmp_path / "out", RELEASED / name, HARD)


@pytest.mark.parametrize("kind", ["DistilBert", "Roberta", "MPNet", "GPT2"])
def test_other_encoders_are_exported_or_refused(kind, tiny_encoder, save_model, demo, tmp_path):
    import transformers

    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    bare = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer.backend_tokenizer)
    bare.save_pretrained(folder)
    architecture = getattr(transformers, f"{kind}Model")
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 16, "hidden_dim": 16, "initializer_range": 0.3}
    torch.manual_seed(0)
    config = architecture.config_class(vocab_size=len(tokenizer), pad_token_id=0, **sizes)
    architecture(config).save_pretrained(folder)
    model = save_model(demo[:30], folder)

    if kind == "GPT2":
        assert "kind gpt2 cannot be exported" in run("export", model, tmp_path / "out").output
    else:
        export(model, tmp_path / "out", "--float32")
        assert_answers_as(tmp_path / "out", model, [row.text for row in demo[30:50]])


def test_in_8_bits_a_text_owes_nothing_to_its_batch(saved, demo, tmp_path):
    texts = [row.text for row in demo[200:230]]

    about = export(saved, tmp_path / "out")

    model = load_model(tmp_path / "out")
    alone = [model.predict([text])[0] | {"id": str(n)} for n, text in enumerate(texts, 1)]
    assert (about["precision"], about["cost"] < 0.2) == ("int8", True)
    assert_alike(model.predict(texts), alone, within=0.002)


def test_8_bits_are_given_up_where_they_cost_too_much(saved, tmp_path, monkeypatch):
    from viraal_pipeline.export import encoder_graph

    fine = encoder_graph._in_8_bits
    monkeypatch.setattr(encoder_graph, "_in_8_bits", lambda rows: fine(rows.sign() * 0.05))

    about = export(saved, tmp_path / "out")

    assert (about["precision"], about["same"]) == ("float32", 1)
    assert about["int8"]["cost"] > 0.2


def test_an_export_that_disagrees_is_not_written(saved, tmp_path, monkeypatch):
    def swapped(self, graph, words, sentences, mask, draw=FastNetwork.draw):
        return draw(self, graph, graph("Neg", words), sentences, mask)

    monkeypatch.setattr(FastNetwork, "draw", swapped)

    result = run("export", saved, tmp_path / "out")

    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert "its export disagrees with it" in result.output


def test_refusals_name_their_cause_and_touch_nothing(saved, exported, tmp_path):
    (tmp_path / "mine.txt").write_text("hello")
    out, few = tmp_path / "out", ("--student", "--texts", tmp_path / "mine.txt")
    refusals = {
        "the recipe paper cannot be exported": (RELEASED / "v1/paper_model", out),
        "is exported already": (exported, out),
        "is not an empty folder": (saved, tmp_path),
        "would hide later versions": (saved, saved / "onnx"),
        "add --texts": (saved, out, "--student"),
        "needs 1,000 distinct texts, not 1": (saved, out, *few),
        "a student needs fewer": (saved, out, *few, "--layers", 3),
    }

    for cause, arguments in refusals.items():
        result = run("export", *arguments)

        assert result.exit_code and cause in result.output
        assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_the_folder_holds_no_text(saved, demo, tmp_path):
    texts = ["I am Xaver Quirin", *(row.text for row in demo[:150] if len(row.text) > 25)]
    (tmp_path / "pool.txt").write_text("\n".join(texts), encoding="utf-8")

    export(saved, tmp_path / "out", "--texts", tmp_path / "pool.txt")

    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    content = b"".join(path.read_bytes() for path in files)
    assert not [text for text in texts if text.encode() in content]


def test_an_empty_folder_is_filled_where_it_is(saved, tmp_path):
    before = tmp_path.stat().st_ino

    export(saved, tmp_path)

    assert tmp_path.stat().st_ino == before and not list(tmp_path.glob(".*"))
    assert load_model(tmp_path).predict(["hello"])[0]["intent"]


def test_a_workspace_gives_no_forgotten_text(workspace):
    (pool := workspace.root / "data/01_raw/pool").mkdir(exist_ok=True)
    (pool / "chat.txt").write_text("hello\nI am Xaver Quirin\n")
    (store := LabelStore(workspace.root / "data/03_primary/labels.sqlite")).create()
    store.forget([text_key("I am Xaver Quirin")])

    assert _texts_in(pool, ReadOptions()) == {"hello"}


def test_a_damaged_export_is_refused(exported, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "copy")
    (folder / "model.onnx").write_bytes((exported / "model.onnx").read_bytes()[:-9])

    with pytest.raises(InputError, match=r"model\.onnx is not as it was saved"):
        load_model(folder)


def test_evaluate_and_compare_take_an_export(saved, exported, demo, tmp_path):
    write_corpus(demo[100:250], file := tmp_path / "labelled.jsonl")

    own, theirs = (json.loads(run("evaluate", each, file).stdout) for each in (exported, saved))

    assert_alike(own, theirs, within=0.02)
    assert run("compare", saved, exported, file).exit_code == 0


def test_a_student_is_kept_only_if_it_keeps_the_score(saved, demo, tmp_path, monkeypatch):
    monkeypatch.setattr(choices, "FEWEST_LESSONS", 100)
    monkeypatch.setattr(choices, "FEWEST_JUDGED", 20)
    write_corpus(demo[:150], tmp_path / "learnt.jsonl")
    write_corpus(demo[:700], tmp_path / "pool.jsonl")
    write_corpus(demo[700:740], tmp_path / "gold.jsonl")
    options = "--student", "--texts", tmp_path / "pool.jsonl"

    about = export(saved, tmp_path / "out", *options, "--labelled", tmp_path / "gold.jsonl")

    assert about["student"]["layers"] == 1
    assert max(about["student"]["losses"].values()) <= 0.5
    assert about["same"] > 0.8
    learnt = run(
        "export", saved, tmp_path / "bad", *options, "--labelled", tmp_path / "learnt.jsonl"
    )
    assert "never learnt, of intents that it knows, and has 0" in learnt.output
    monkeypatch.setattr(student, "_LEARNING_RATE", 3.0)
    monkeypatch.setattr(student, "_MOST_STEPS", 3)
    assert "The student loses" in run("export", saved, tmp_path / "bad", *options).output
    assert not (tmp_path / "bad").exists()


def test_a_student_is_judged_under_the_present_names(saved, demo, tmp_path, monkeypatch):
    monkeypatch.setattr(choices, "FEWEST_LESSONS", 100)
    monkeypatch.setattr(choices, "FEWEST_JUDGED", 40)
    monkeypatch.setattr(student, "_LEARNING_RATE", 3.0)
    monkeypatch.setattr(student, "_MOST_STEPS", 3)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "conf/base").mkdir(parents=True)
    renamings = {row.intent: f"new_{row.intent}" for row in demo}
    (tmp_path / "conf/base/label_scheme.yml").write_text(json.dumps({"rename_intents": renamings}))
    gold = [replace(row, intent=renamings[row.intent], slots=None) for row in demo[700:760]]
    write_corpus(gold, tmp_path / "gold.jsonl")
    write_corpus(demo[:200], tmp_path / "pool.jsonl")

    options = "--student", "--texts", "pool.jsonl", "--labelled", "gold.jsonl"
    refusal = run("export", saved, "bad", *options).output

    assert "points on the labelled rows" in refusal
