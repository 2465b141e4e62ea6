import pytest
from click.testing import CliRunner

from viraal_pipeline.commands import main
from viraal_pipeline.learning.learner import Learner
from viraal_pipeline.learning.model import Model
from viraal_pipeline.learning.recipes import ModelSettings
from viraal_pipeline.runtime.chances import Calibration

HARD = [
    "👍🏽 send 5€ to Zoe\u0308",
    "明天上海天气",
    "pay Okafor's bill",
    "20eur to Oslo.",
    "",
    " \t",
    "\u200b",
    "007",
    "=1+1",
    "<img src=x onerror=alert(1)> {{7*7}}",
    "أرسل 20 إلى Anna",
    "send it to Anna and zqxjkvbw " * 30,  # in several windows, with words across their edges
    "x" * 5001,
]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def assert_alike(answers, expected, within=0.01):
    def loosely(value):
        if isinstance(value, dict):
            return {key: loosely(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(loosely, value))
        return pytest.approx(value, abs=within) if isinstance(value, float) else value

    assert answers == loosely(expected)


@pytest.fixture(scope="session")
def save_model(tmp_path_factory, tiny_encoder, demo):
    def save(rows, encoder=tiny_encoder, steps=5, multi_intent=False, values=None):
        learner = Learner.of(rows, encoder=encoder, device="cpu")
        settings = {"multi_intent": multi_intent, "fast": {"steps": steps}}
        learner.recipe = ModelSettings.parse(settings, "model").recipe()
        learner.teach(dict(enumerate(rows)))
        learner.train("ce")
        parts = learner.recipe, learner.network, learner.reader
        model = Model.of(*parts, {}, rows, Calibration(0.8, 0.1), values)
        model.save(folder := tmp_path_factory.mktemp("saved") / "model")
        return folder

    return save


@pytest.fixture(scope="session")
def known_slot(demo):
    """A row, and one of its slots, whose value has the canonical form `known`."""
    return next((row, row.slots[0]) for row in demo if row.slots)


@pytest.fixture(scope="session")
def saved(save_model, demo, known_slot):
    row, slot = known_slot
    values = {slot.label: {"known": [row.text[slot.start : slot.end]]}}
    return save_model(demo[:150], steps=120, values=values)


@pytest.fixture(scope="session")
def exported(saved):
    result = run("export", saved, saved.with_name("my export"), "--float32")
    assert result.exit_code == 0, result.output
    return saved.with_name("my export")
