"""The words of an intent's name and description, which say what it is before any label does."""

from collections.abc import Mapping

import regex

from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models.features import Features, Reader

_GAPS = regex.compile(r"[\W_]+|(?<=\p{Ll})(?=\p{Lu})")


def name_texts(descriptions: Mapping[str, str | None]) -> list[Utterance]:
    """Each under its intent as id. `out_of_scope` has none, since its texts are not about scope."""
    rows = [
        Utterance(name, f"{_GAPS.sub(' ', name).lower()} {descriptions[name] or ''}".strip())
        for name in sorted(descriptions.keys() - {OUT_OF_SCOPE})
    ]
    return [row for row in rows if row.words]


def name_features(reader: Reader, descriptions: Mapping[str, str | None]) -> dict[str, Features]:
    """For `Learner.describe`."""
    if not (rows := name_texts(descriptions)):
        return {}
    features = reader.encode_guided(rows)
    return {row.id: features.take([position]) for position, row in enumerate(rows)}
