import shutil
from dataclasses import replace

import pytest

from tests.experiments.in_process import InProcess
from tests.support import CPU
from viraal_pipeline.experiments import runner
from viraal_pipeline.experiments.lab import Lab
from viraal_pipeline.experiments.trial import Trial
from viraal_pipeline.labelling.store.records import text_key
from viraal_pipeline.learning.compute import Compute, Workbench
from viraal_pipeline.learning.feature_cache import FeatureCache
from viraal_pipeline.learning.recipes import ModelSettings
from viraal_pipeline.learning.recipes.fast import FastRecipe
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.provenance import erase_made_from


def entries(cache):
    return {path.relative_to(cache) for path in cache.rglob("*.safetensors")}


@pytest.fixture(scope="module")
def filled(tmp_path_factory, tiny_encoder, demo):
    """A cache of two corpora's trials and two rounds: each set of texts, and what it went into."""
    cache = tmp_path_factory.mktemp("cache")
    rows = [replace(row, text=f"{row.text} {number}") for number, row in enumerate(demo[:60])]
    settings = ModelSettings(encoder=str(tiny_encoder), fast=FastRecipe(steps=2, hidden_size=4))
    made = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "LocalWorkers", InProcess)
        for name, pool, test in [("a", rows[:10], rows[10:20]), ("b", rows[20:30], rows[30:40])]:
            before = entries(cache)
            lab = Lab(pool, "fast", settings, Compute(device="cpu"), Workbench(cache, cache))
            lab.take_labels(pool)
            trial = Trial(0, "joint", "ce", "random", "5", 0, 5, 0, 10, [[r.id for r in pool[:5]]])
            keys = list(lab.train([trial])["model_key"])
            trained = entries(cache)
            list(lab.predict(keys, test))
            made[f"pool {name}"] = pool, entries(cache) - before
            made[f"test {name}"] = test, entries(cache) - trained
    before = entries(cache)
    for texts in (rows[40:50], rows[50:]):
        FeatureCache(Encoder(str(tiny_encoder), CPU), texts, cache).rolling_features("labelling")
    made["earlier round"] = rows[40:50], set()
    made["round"] = rows[50:], entries(cache) - before
    return cache, made


@pytest.mark.parametrize("which", ["pool a", "test a", "pool b", "earlier round", "round"])
def test_only_what_a_text_went_into_is_erased(filled, tmp_path, which):
    cache = shutil.copytree(filled[0], tmp_path / "cache")
    texts, made = filled[1][which]
    if which.startswith("pool"):  # the features of test texts and names owe nothing to the pool
        made = {p for p in made if p.parent.name != "features" or p.name.startswith("pool-")}
    before = entries(cache)

    n_erased = erase_made_from(cache, [text_key(f" {texts[-1].text.upper()}")])

    assert before - entries(cache) == made and n_erased == len(made)
    assert erase_made_from(cache, [text_key(texts[-1].text)]) == 0


def test_entries_without_a_record_are_erased(filled, tmp_path):
    cache = shutil.copytree(filled[0], tmp_path / "cache", ignore=shutil.ignore_patterns("sources"))

    erase_made_from(cache, [text_key("a text that was never seen")])

    assert not entries(cache)
