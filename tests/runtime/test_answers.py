import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from tests.support import RELEASED
from viraal_pipeline import load_model, runtime
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands import main
from viraal_pipeline.runtime.answers import Asked, answer
from viraal_pipeline.runtime.chances import Calibration
from viraal_pipeline.runtime.decision import Decider, Decision
from viraal_pipeline.runtime.ridge import Read
from viraal_pipeline.runtime.spelling import spellings
from viraal_pipeline.runtime.values import Values
from viraal_pipeline.runtime.words import split_words

OLD = RELEASED / "v1/fast_model"
CITIES = {"city": {"New York": ["NYC", "the big apple", "York"], "York": [], "Zoë": []}}


@pytest.fixture(scope="module")
def old():
    return load_model(OLD)


def decide(decider, probs, slots_probs=None, top_k=0):
    probs = np.array(probs)
    logits = np.log(probs / (1 - probs) if decider.multi_intent else probs)
    return decider(logits, Read(np.zeros((len(probs), 1))), slots_probs, top_k)


def test_a_copy_of_the_runtime_needs_only_numpy(tmp_path):
    (tmp_path / "copied").symlink_to(Path(runtime.__file__).parent)
    program = (
        "import sys, copied.answers; "
        "assert not {'viraal_pipeline', 'torch', 'scipy', 'regex'} & set(sys.modules)"
    )

    subprocess.run([sys.executable, "-B", "-c", program], cwd=tmp_path, check=True)


def test_with_several_intents_each_name_is_decided_alone():
    decider = Decider(("cancel", "card", "statement"), multi_intent=True)

    both, none = decide(decider, [[0.9, 0.2, 0.6], [0.1, 0.3, 0.2]], np.array([0.5, 1]), top_k=2)

    assert (both.intent, none.intent) == ("cancel#statement", "out_of_scope")
    assert both.confidence == pytest.approx(0.9 * 0.8 * 0.6 * 0.5)
    assert dict(both.ranking) == pytest.approx({"cancel": 0.9, "statement": 0.6})
    assert (both.in_scope, none.in_scope) == pytest.approx((0.9, 0.3))


def test_being_sure_of_out_of_scope_is_not_being_in_scope():
    (decision,) = decide(Decider(("a", "out_of_scope")), [[0.05, 0.95]])

    assert decision[:3] == ("out_of_scope", pytest.approx(0.95), pytest.approx(0.05))


@pytest.mark.parametrize("line", [(0.3, -2), (0.5, 0), (2, 3)])
def test_a_calibrated_ranking_starts_with_the_answer_and_sums_to_at_most_one(line):
    probs = np.random.default_rng(0).dirichlet(np.full(5, 0.3), 200).clip(1e-30)
    decider = Decider(tuple("abcde"), calibration=Calibration(*line))

    for row, decision in zip(probs, decide(decider, probs, top_k=9), strict=True):
        names, confidences = zip(*decision.ranking, strict=True)
        assert (names[0], confidences[0]) == decision[:2]
        assert list(names) == ["abcde"[i] for i in np.argsort(-row)]
        assert sum(confidences) <= 1 + 1e-9


@pytest.mark.parametrize(
    ("value", "label", "canonical"),
    [
        ("nyc", "city", "New York"),
        ("The  Big\u00a0Apple", "city", "New York"),
        ("new york", "city", "New York"),
        ("york", "city", "York"),
        ("ZOE\u0308", "city", "Zoë"),
        ("nyc", "payee", None),
        ("Paris", "city", None),
    ],
)
def test_a_known_value_gains_its_canonical_name_and_keeps_its_text(value, label, canonical):
    slots, decision = [(3, 3 + len(value), label)], Decision("go", 1, 1, ())

    text = f"to {value}"
    (slot,) = answer("1", text, split_words(text), decision, slots, Values(CITIES), Asked())[
        "slots"
    ]

    assert (slot["value"], slot.get("canonical")) == (value, canonical)
    assert ("canonical" in slot) == bool(canonical)


def test_a_saved_model_lists_its_values_and_answers_with_them(old, demo, tmp_path):
    found = next(a for a in old.predict(row.text for row in demo[:30]) if a["slots"])
    slot = found["slots"][0]
    listed = {slot["label"]: {"KNOWN": [slot["value"].upper()]}}
    type(old).of(old.recipe, old.network, old.reader, values=listed).save(tmp_path / "model")

    (again,) = load_model(tmp_path / "model").predict([found["text"]])

    assert again["slots"][0] == slot | {"canonical": "KNOWN"}
    assert json.loads((tmp_path / "model/model.json").read_bytes())["values"] == listed


def test_a_threshold_changes_only_the_intent_of_what_lies_under_it(old, demo):
    texts = [" ", *(row.text for row in demo[:20])]
    plain = old.predict(texts, top_k=2)
    threshold = sorted(each["in_scope"] for each in plain)[10]
    rejected = {"intent": "out_of_scope", "intents": []}

    answers = old.predict(texts, threshold, top_k=2)

    assert answers == [a | rejected if a["in_scope"] < threshold else a for a in plain]
    assert sum(each["intent"] == "out_of_scope" for each in answers) == 10
    assert (plain[0]["in_scope"], plain[0]["intents"], plain[0]["ranking"]) == (0, [], [])
    arguments = ["predict", str(OLD), "--threshold", repr(threshold), "--top-k", "2"]
    printed = CliRunner().invoke(main, arguments, "\n".join(texts)).stdout
    assert [json.loads(line) for line in printed.splitlines()] == answers


@pytest.mark.parametrize(
    ("name", "value"),
    [("threshold", v) for v in (50, -0.1, float("nan"), "high")]
    + [("top_k", v) for v in (-1, 1.5, True)],
)
def test_an_impossible_threshold_or_length_is_refused(old, name, value):
    flag = "--" + name.replace("_", "-")

    with pytest.raises(InputError, match=name):
        old.predict(["pay"], **{name: value})
    result = CliRunner().invoke(main, ["predict", str(OLD), flag, str(value)], "pay")
    assert result.exit_code == 2 and flag in result.stderr


def test_a_spelling_is_its_n_grams_whatever_the_case_the_spacing_and_the_digits():
    texts = ["my pin is 1234", "MY  PIN is 9870 ", "明天", "", "word " * 9 + str(list(range(900)))]

    rows = spellings(texts)

    spaced = " my pin is 0000 "
    grams = {spaced[i : i + n] for n in range(2, 6) for i in range(len(spaced) - n + 1)}
    assert np.count_nonzero(rows, axis=1)[:3].tolist() == [len(grams), len(grams), 6]
    assert (rows[0] == rows[1]).all()
    assert rows[2, :6].tolist() == [25168, 34288, 34532, 34870, 37949, 40271], (
        "saved models depend on the hash"
    )
