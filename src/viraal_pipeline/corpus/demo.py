"""The demo corpus: a bank's assistant, synthetic and model-labelled. Claim nothing from it."""

import random
import re
from pathlib import Path
from typing import Any

import yaml

from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.corpus.utterance import Span, Utterance

_SIZES = {"train": 1600, "test": 400}
_COURTESY = 0.3  # how often an opener, and how often a closer, is added


def write_demo(folder: Path) -> None:
    for split in _SIZES:
        write_corpus(generate(split), folder / f"{split}.jsonl")


def generate(split: str) -> list[Utterance]:
    """Distinct texts. The test set shares no phrasing and no slot value with the pool."""
    grammar = yaml.safe_load(Path(__file__).with_suffix(".yml").read_bytes())
    rng = random.Random(split)

    def pick(options: list[Any]) -> Any:
        return rng.choice([x for i, x in enumerate(options) if (i % 3 == 2) == (split == "test")])

    def sometimes(options: list[str]) -> str:
        return pick(options) if rng.random() < _COURTESY else ""

    intents = grammar["intents"]
    rows: dict[str, Utterance] = {}
    while len(rows) < _SIZES[split]:
        (intent,) = rng.choices(list(intents), [each["share"] for each in intents.values()])
        text, slots = sometimes(grammar["openers"]), []
        for words, slot in re.findall(r"([^{]*)(?:{(\w+)})?", pick(intents[intent]["phrasings"])):
            text += words
            if slot:
                value = pick(grammar["values"][slot])
                slots.append(Span(len(text), len(text) + len(value), slot))
                text += value
        text += sometimes(grammar["closers"])
        rows.setdefault(text, Utterance(f"{split}-{len(rows) + 1}", text, intent, tuple(slots)))
    return list(rows.values())
