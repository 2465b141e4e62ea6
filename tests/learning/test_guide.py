import shutil

import numpy as np
import pytest

from tests.support import CPU
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.utterance import text_key
from viraal_pipeline.learning.feature_cache import FeatureCache, encoded_pool
from viraal_pipeline.learning.recipes import ModelSettings, base
from viraal_pipeline.learning.recipes.base import Sources
from viraal_pipeline.learning.recipes.fast import FastRecipe
from viraal_pipeline.models import encoder
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.languages import ENGLISH, ENGLISH_GUIDE, MULTILINGUAL
from viraal_pipeline.models.provenance import erase_made_from


@pytest.fixture(scope="module")
def reader(tiny_encoder, demo):
    return FastRecipe().reader(demo, Sources(str(tiny_encoder), "cpu", guide=str(tiny_encoder)))


def test_every_way_to_encode_gives_the_guides_vectors_of_whole_texts(reader, demo, tmp_path):
    pool = demo[:12]
    FeatureCache(reader, demo[8:20], tmp_path).rolling_features("round")
    cache = FeatureCache(reader, pool, tmp_path)
    halves = [reader.encode_guided(half) for half in (pool[:5], pool[5:])]

    for features in (
        cache.pool_features(),
        cache.pool_features(),
        cache.features(pool, guided=True),
        cache.rolling_features("round"),
        encoded_pool(reader, pool),
        Features.from_arrays(Features.concatenated(halves).arrays()),
        reader.encode_guided(demo[:20]).first(12),
    ):
        assert features.meanings is features.guide and not features.pretrained
        np.testing.assert_allclose(features.guide, features.sentences, atol=0.01)
        assert features.lengths.tolist() == [len(row.words) for row in pool]
    assert cache.features(pool).guide is None


def test_a_guide_changes_the_pools_key_but_spares_its_entry_and_is_forgotten_too(
    reader, tiny_encoder, demo, tmp_path
):
    plain = FeatureCache(encoder.Encoder(str(tiny_encoder), CPU), demo[:5], tmp_path)
    guided = FeatureCache(reader, demo[:5], tmp_path)

    assert plain.pool_features().guide is None and guided.pool_features().guide is not None
    assert plain.pool_key != guided.pool_key
    assert erase_made_from(tmp_path, [text_key("a text of another pool")]) == 0
    assert erase_made_from(tmp_path, [text_key(demo[0].text)]) == 2


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (Sources("auto", chosen=ENGLISH), ENGLISH_GUIDE),
        (Sources("auto", chosen=ENGLISH, guide="none"), None),
        (Sources("auto", chosen=MULTILINGUAL), None),
        (Sources(ENGLISH), None),
        (Sources(MULTILINGUAL, guide="mine"), "mine"),
    ],
)
def test_only_the_english_default_brings_a_guide_unasked(
    sources, expected, tiny_encoder, monkeypatch
):
    monkeypatch.setattr(encoder, "locate", lambda name: tiny_encoder)

    guide = FastRecipe().reader([], sources).guide

    assert (guide and guide.name) == expected


def test_a_guide_that_cannot_be_had_stops_only_those_who_named_it(
    tiny_encoder, tmp_path, monkeypatch, caplog
):
    broken = shutil.copytree(tiny_encoder, tmp_path / "guide", ignore=lambda *_: ["config.json"])
    monkeypatch.setattr(base, "ENGLISH", str(tiny_encoder))
    monkeypatch.setattr(base, "ENGLISH_GUIDE", str(broken))

    assert FastRecipe().reader([], Sources("auto", chosen=str(tiny_encoder))).guide is None
    assert "Going on without the guide" in caplog.text
    with pytest.raises(InputError, match="lacks some of its files"):
        FastRecipe().reader([], Sources(str(tiny_encoder), guide=str(broken)))


def test_shared_settings_reach_the_recipe_and_count_as_changes():
    settings = ModelSettings(multi_intent=True, guide="none")

    assert settings.recipe("paper").multi_intent and not ModelSettings().recipe().multi_intent
    assert settings.changes() == {"guide": "none", "multi_intent": True}
    assert ModelSettings().changes() == {}
    assert ModelSettings.parse(settings.model_dump()).recipe() == settings.recipe()
