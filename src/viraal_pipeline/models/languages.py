"""Which encoder a pool's language calls for, and whether a given one can read it."""

import logging
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.utterance import Utterance

if TYPE_CHECKING:
    from viraal_pipeline.models.encoder import Encoder

logger = logging.getLogger(__name__)

AUTO, NONE = "auto", "none"
ENGLISH = "intfloat/e5-small-v2"
ENGLISH_GUIDE = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_SAMPLE, _CHARACTERS = 1000, 300
_ODDS = 8  # a word or two fit many languages, so English has the benefit of the doubt
_MOST_FOREIGN = 0.15
_A_FEW = 10  # so many may be names and addresses, unless fewer still look English
_MOST_UNREAD = 1 / 8  # an English encoder knows the kana, and so misses only a fifth of Japanese
_ADVICE = (
    f"Set model.encoder to one that knows the language, such as {MULTILINGUAL}. "
    f"With `{AUTO}`, an experiment or a new project chooses by itself."
)


def encoder_for(setting: str, pool: Sequence[Utterance]) -> str:
    """The name or folder that `model.encoder` stands for."""
    if setting != AUTO:
        return setting
    return MULTILINGUAL if foreign_share(pool) > _MOST_FOREIGN else ENGLISH


def check_readable(encoder: "Encoder", pool: Sequence[Utterance]) -> None:
    """Codes and rare names are spelt out in any language, so an English pool always passes."""
    unread = encoder.unread_share(_sample(pool))
    is_suspect = unread > _MOST_UNREAD or encoder.name == ENGLISH
    if not is_suspect or (foreign := foreign_share(pool)) <= _MOST_FOREIGN:
        return
    if unread <= _MOST_UNREAD:
        fault = f"knows only English, and {foreign:.0%} of the pool's texts are in other languages"
        logger.warning("The encoder %s %s. %s", encoder.name, fault, _ADVICE)
    elif encoder.name == MULTILINGUAL:  # there is no better one to advise
        logger.warning("The encoder %s cannot read %.0f%% of the words", encoder.name, 100 * unread)
    else:
        fault = f"cannot read {unread:.0%} of the pool's words"
        raise InputError(f"The encoder {encoder.name} {fault}. {_ADVICE}")


def foreign_share(pool: Sequence[Utterance]) -> float:
    """Of the distinct texts that have letters, the share clearly not English; 0 if only a few."""
    return _foreign_share(tuple(each.text[:_CHARACTERS].lower() for each in _sample(pool)))


def _sample(pool: Sequence[Utterance]) -> list[Utterance]:
    """The same in whatever order the pool comes."""
    distinct = {each.text: each for each in pool if any(map(str.isalpha, each.text))}
    return [distinct[text] for text in sorted(distinct)[:: len(distinct) // _SAMPLE + 1]]


@lru_cache(maxsize=2)  # each stage of a run asks
def _foreign_share(texts: tuple[str, ...]) -> float:
    n_foreign = n_english = 0
    for text in texts:
        probability = dict(_identifier().rank(text))
        # Terse English passes for Nigerian Pidgin, and zxx is no language: codes and markup.
        english = max(probability["en"] + probability["pcm"], probability["zxx"])
        n_foreign += max(probability.values()) > _ODDS * english
        n_english += max(probability.values()) <= english
    return n_foreign / len(texts) if n_foreign > min(_A_FEW, n_english) else 0.0


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
