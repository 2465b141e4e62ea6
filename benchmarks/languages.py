"""The English encoder beside the multilingual one: python -m benchmarks.languages XSID_FOLDER

Trains with CE on a language's validation file, since xSID has no training file but in English.
"""

import sys
from dataclasses import replace
from pathlib import Path

import torch

from benchmarks.common import publish
from viraal_pipeline import Learner, read_corpus
from viraal_pipeline.corpus.utterance import same_text
from viraal_pipeline.evaluation.metrics import score
from viraal_pipeline.learning.quick.names import name_features
from viraal_pipeline.learning.recipes.fast import FastRecipe
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.languages import ENGLISH, MULTILINGUAL

CPU = torch.device("cpu")


def measure(
    folder: Path, language: str, encoder: Encoder, recipe: FastRecipe, n_seeds: int
) -> list[dict]:
    train, test = (
        [replace(row, tokens=None) for row in read_corpus(folder / f"{language}.{split}.conll")]
        for split in ("valid", "test")
    )
    tested = {same_text(row.text) for row in test}
    train = [row for row in train if same_text(row.text) not in tested]
    features, test_features = encoder.encode(train), encoder.encode(test)
    learner = Learner(recipe, features, "cpu")
    learner.teach(dict(enumerate(train)))
    learner.describe(name_features(encoder, dict.fromkeys(row.intent for row in train)))
    about = {"language": language, "encoder": encoder.name, "unread": encoder.unread_share(train)}
    rows = []
    for seed in range(n_seeds):
        learner.train("ce", seed)
        guesses = learner.guess(test_features)
        predicted = [best.applied_to(row) for best, row in zip(guesses, test, strict=True)]
        rows.append({**about, "seed": seed, "n_labelled": len(train), **score(test, predicted)})
    return rows


def main(folder: str) -> None:
    rows = []
    for name in (ENGLISH, MULTILINGUAL):
        encoder = Encoder(name, CPU)
        for language in ("de", "ar", "zh"):
            rows += measure(Path(folder), language, encoder, FastRecipe(), n_seeds=3)
    publish("languages", rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
