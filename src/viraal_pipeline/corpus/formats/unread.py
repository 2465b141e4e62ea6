"""Fields that look like labels and are not read. A file that has any is refused."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import brackets, intents, markup, native, slots
from viraal_pipeline.corpus.formats.advice import flag, read_or_ignore
from viraal_pipeline.corpus.formats.columns import plain_name
from viraal_pipeline.corpus.formats.source import Source
from viraal_pipeline.corpus.formats.spans import Unreadable
from viraal_pipeline.corpus.names import same_name
from viraal_pipeline.corpus.utterance import Overlap, Span, Utterance, clean_spans, same_text

OUTER = "outer"  # the key under which a nested record has the fields around it
Fields = Iterable[tuple[str, Any]]
Kind = Literal["intent", "topic", "slots", "about"]
# Whole names that are the label where a row has no other, and metadata beside an intent.
_TOPIC = re.compile(
    r"(?:class|categor(?:y|ie)|cat|tag|topic|target|classification|choice"
    r"|accept|y|list_name)e?s?(?:_name)?|(?:intent|label|class)_id[sx]?"
    r"|(?:bot|model|auto|detected|matched|recogni[sz]ed|previous|prev|last|next|old|original"
    r"|sentiment|emotion|priority|language|lang)_(?:intent|label)s?(?:_name)?"
    r"|(?:intent|label)_(?:group|category|type|domain)"
)
_SLOTS = re.compile(
    r"(?:.*_)?(?:slots|entities|ents|spans|annotations|ner|iob|bio_tags)"
    r"|(?:slot|entity|annotation)(?:_(?:value|name|type|tag|label)s?)?"
)
_INTENT = re.compile(r"(?:.*_)?(?:intent|label)s?(?:_.*|\d+)?|gold|(?:ground_)?truth|correction")
# Guesses, what is said about a label, other layers of tags, and the review sheet's own column.
_ABOUT = re.compile(
    r"(?:.*_)?(?:pred|predict\w*|suggest\w*|guess\w*|rank\w*|scores?|confidences?|prob\w*|count|ids?"
    r"|at|by|date|time|version|source|method|status|notes?|comments?|description|url|is|has|n|num"
    r"|pos|upos|xpos|chunk|shipping|button|assigned|batch|agreement|available|quality|reviewed)"
    r"(?:_.*)?|text_entities|caption_entities|other_view|context|config"
)
_MAX_DEPTH = 4


@lru_cache(maxsize=4096)
def _kind(name: str) -> Kind | None:
    name = plain_name(re.sub(r"(?<=[a-z])(?=[A-Z])|\.", "_", name))
    kinds: tuple[tuple[Kind, re.Pattern[str]], ...]
    kinds = (("topic", _TOPIC), ("about", _ABOUT), ("slots", _SLOTS), ("intent", _INTENT))
    return next((kind for kind, pattern in kinds if pattern.fullmatch(name)), None)


def is_intent_name(name: str) -> bool:
    return _kind(name) == "intent"


def is_label_name(name: str) -> bool:
    return _kind(name) not in (None, "about")


@dataclass
class Unread:
    source: Source
    read_slots: Callable[[slots.Cell], Iterable[Span] | None]
    _found: dict[str, str] = field(default_factory=dict)  # by field, its line of the refusal
    _beside_intent: set[str] = field(default_factory=set)

    def look(self, place: str, row: Utterance, fields: Fields, any_name: bool = False) -> None:
        """`row` has what was read, and `fields` the rest. `any_name`: each text may be a label."""
        for name, kind, cell in self._filled(fields, "", any_name):
            if name in self._found and kind != "topic":
                continue
            if kind == "slots":
                self._slots(place, row, name, cell)
            elif kind == "topic" and row.intent:
                self._beside_intent.add(name)
            elif not self.source.options.intent_column and name not in self._found:
                self._intent(place, row, name, native.decoded(cell))

    def refuse(self) -> None:
        lines = [line for name, line in self._found.items() if name not in self._beside_intent]
        if lines:
            raise InputError("\n".join(lines))

    def _filled(
        self, fields: Fields, prefix: str, any_name: bool = False
    ) -> Iterator[tuple[str, Kind, Any]]:
        for key, cell in fields:
            if not ((kind := _kind(key)) or any_name or _may_hold_more(cell)):
                continue
            if cell is None or cell != cell or cell in ("", "[]", "{}", [], {}):
                continue
            name = prefix + key
            may_be_a_name = any_name and isinstance(cell, str | list | dict)
            if may_be_a_name and not kind and not native.is_offset(cell):
                kind = "topic"
            if kind == "about" or (prefix and self._is_ignored(name)):
                continue
            may_be_markup = isinstance(cell, str) and "[" in cell and not kind
            if slots.are_slots(cell, beyond_doubt=True) or may_be_markup:
                yield name, "slots", cell
            elif kind and (kind != "topic" or prefix.rpartition(".")[0] in ("", OUTER)):
                if not isinstance(cell, str) or cell.strip():
                    yield name, kind, cell
            elif isinstance(cell, dict) and name.count(".") < _MAX_DEPTH:
                yield from self._filled(((str(k), v) for k, v in cell.items()), f"{name}.")

    def _is_ignored(self, name: str) -> bool:
        return plain_name(name) in map(plain_name, self.source.options.ignore_columns)

    def _intent(self, place: str, row: Utterance, name: str, cell: Any) -> None:
        if row.intent and _is_ranking(cell):
            return
        try:
            intent = intents.joined(intents.names_in(cell), Counter())
        except ValueError:
            if not row.intent:  # else it is likely to be their scores, or a cloud's own labels
                self._note(place, name, "an intent")
            return
        is_code = row.intent and re.fullmatch(r"(?i)[\d#.-]+|true|false|y|n|ok", intent)
        unread = {*same_name(intent).split("#")} - {*same_name(row.intent or "").split("#")}
        if intent and unread and not is_code:
            self._note(place, name, "an intent", flag("intent_column", name))

    def _slots(self, place: str, row: Utterance, name: str, cell: Any) -> None:
        if self.source.options.slots_column or isinstance(cell, int | float):
            return
        is_named = is_label_name(name.rpartition(".")[2])
        if not (is_named or slots.are_slots(cell, beyond_doubt=True) or _marks(cell, row.text)):
            return
        reading = flag("slots_column", name)
        try:
            found = self.read_slots(slots.Cell(name, cell, row.text, row.tokens))
            if not {*clean_spans(row.text, found or ())} <= {*(row.slots or ())}:
                self._note(place, name, "slots", reading)
        except (InputError, Overlap):  # about its offsets, which is said when it is read
            self._note(place, name, "slots", reading)
        except ValueError as error:
            flags = error.flags if isinstance(error, Unreadable) else ()
            if "annotation" in name.lower() and not flags and not slots.are_slots(cell):
                if not self.source.options.intent_column:
                    self._intent(place, row, name, native.decoded(cell))
            elif not row.slots:  # else it is likely to repeat them, as their values
                self._note(place, name, "slots", *((reading, *flags) if flags else ()))

    def _note(self, place: str, name: str, what: str, *flags: str) -> None:
        cause = f"`{name}` looks like {what}, and is not read; {read_or_ignore(name, *flags)}"
        self._found.setdefault(name, f"{self.source.path}, {place}: {cause}")


def _is_ranking(cell: Any) -> bool:
    """A model's guesses, each with its score."""
    return isinstance(cell, list) and all(
        isinstance(each, dict) and each.keys() & {"confidence", "score"} for each in cell
    )


def _may_hold_more(cell: Any) -> bool:
    """Than a plain value: a quick test, since most fields are ids and times."""
    return "[" in cell or "B-" in cell if isinstance(cell, str) else isinstance(cell, list | dict)


def _marks(cell: Any, text: str) -> bool:
    """Whether the cell is the row's own text with markup, and not, say, the bot's reply."""
    try:
        has_signs = isinstance(cell, str) and any(brackets.signs(cell))
        return has_signs and same_text(markup.parse(cell)[0]) == same_text(text)
    except ValueError:
        return False
