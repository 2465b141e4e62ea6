"""Where a JSON file has its messages: taken if one place fits, and else advised."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from viraal_pipeline.corpus.formats import columns, native, nested, tagged, texts, unread
from viraal_pipeline.corpus.formats.advice import flag, keep_flag
from viraal_pipeline.corpus.formats.columns import plain_name
from viraal_pipeline.corpus.formats.nested import Items, Steps, as_record, at, steps_of, walk
from viraal_pipeline.corpus.formats.records import Table
from viraal_pipeline.corpus.formats.rows import ReadOptions, Row
from viraal_pipeline.corpus.formats.slots import are_slots
from viraal_pipeline.corpus.formats.source import NoTextColumn, Source

Spot = tuple[Steps, Steps]  # the path to a list of records, and the keys from one to its text

_SAMPLE = 200  # values of a file, or of a list, that show its layout
_LISTS_OF_TEXTS = {"messages", "utterances", "texts", "sentences", "examples", "queries"}
_SPEAKERS = ("role", "from", "sender", "speaker", "author")
_CUSTOMERS = ("user", "human", "customer")


def read(source: Source, items: Items) -> Iterator[Row]:
    if sample := list(islice(items(replace(source, faults=[])), _SAMPLE)):
        source.options = _located(source, sample)
    return Table(source, partial(nested.records, items=items)).rows()


def _located(source: Source, sample: list[tuple[str, Any]]) -> ReadOptions:
    """The options with the path to the records, if only one fits. Else refuse, and advise."""
    options, given = source.options, steps_of(source.options.records)
    values = [value for _, value in islice(walk(sample, given), _SAMPLE)]
    if not values and given:
        bare = replace(source, options=options.model_copy(update={"records": None}))
        advice = _advice(bare, [value for _, value in sample])
        raise source.refusal(f"has nothing at {options.records!r}; {advice}")
    records = [record for value in values if (record := as_record(value, options)) is not None]
    if values and not records and all(isinstance(value, list) for value in values):
        header = flag("columns", columns.likely_header(values))
        raise source.refusal(f"its rows are lists; name their cells with {header}")
    is_wrapper = sample[0][0] == nested.DOCUMENT and not options.records
    if not records or (not is_wrapper and any(_text_key(record, options) for record in records)):
        return options
    found = (spot for record in records for spot in _spots(record, options, (), (), is_wrapper))
    spots = list(dict.fromkeys(found))
    if len(spots) > 1:
        choices = " or ".join(_flags(given, spot) for spot in _summarised(spots))
        raise source.refusal(f"holds texts in several places; choose with {choices}")
    if not spots:
        name = repr(options.text_column) if options.text_column else "text, message or the like"
        cause = f"no key is named {name}; {_advice(source, records)}"
        keys_of_texts = (key for key, cell in records[0].items() if isinstance(cell, str))
        raise NoTextColumn(f"{source.path}: {cause}", keys_of_texts)
    path, keys = spots[0]
    if path and not options.keep_column:
        _refuse_both_sides(source, sample, (*given, *path))
    text_column = ".".join(keys) if len(keys) > 1 or (keys and options.text_column) else None
    return options.model_copy(
        update={"records": ".".join((*given, *path)), "text_column": text_column}
    )


def _text_key(record: dict[str, Any], options: ReadOptions) -> str | None:
    if options.text_column and any(map(texts.is_text, at(record, steps_of(options.text_column)))):
        return options.text_column
    distinct = {plain_name(key): key for key in record}  # two alike are refused when they are read
    found = columns.find_columns(list(distinct.values()), options)
    for position in (found.text, found.annotated, found.tokens):
        if position is not None:
            cell = record[key := found.header[position]]
            is_count = position == found.tokens and native.is_offset(cell)
            return key if texts.is_text(cell) and not is_count else None
    return None


def _spots(
    value: Any, options: ReadOptions, path: Steps, keys: Steps, go_on: bool = False
) -> Iterator[Spot]:
    """Where there are texts under a name that we know. `go_on`: also in lists beside a text."""
    wanted = [plain_name(step) for step in steps_of(options.text_column)]
    if isinstance(value, list):
        for each in value[:_SAMPLE]:
            if not isinstance(each, str):
                yield from _spots(each, options, (*path, *keys), ())
            elif keys and plain_name(keys[-1]) in (wanted[-1:] or _LISTS_OF_TEXTS):
                yield (*path, *keys), ()
    elif isinstance(value, dict):
        key = _text_key(value, options.model_copy(update={"text_column": "".join(wanted[-1:])}))
        steps = [plain_name(step) for step in (*path, *keys, key)]
        if key and (not wanted or steps[-len(wanted) :] == wanted):
            yield path, (*keys, key)
        for name, inner in islice(value.items(), _SAMPLE) if go_on or not key else ():
            is_part = name in (key, unread.OUTER, "tokens", "options") or are_slots(inner)
            if not is_part and (not key or isinstance(inner, list)):
                yield from _spots(inner, options, path, (*keys, name))


def _summarised(spots: Sequence[Spot]) -> list[Spot]:
    """The first few, and `*` for the one step in which they all differ."""
    paths = [path for path, _ in spots]
    if len(set(map(len, paths))) == 1 and len({keys for _, keys in spots}) == 1:
        common = tuple(step[0] if len({*step}) == 1 else "*" for step in zip(*paths, strict=True))
        if common.count("*") == 1:
            return [*(spots if len(spots) < 5 else ()), (common, spots[0][1])]
    return list(spots[:5])


def _flags(given: Steps, spot: Spot) -> str:
    path, keys = spot
    flags = [flag("records", ".".join((*given, *path)) or ".")] if path or len(keys) < 2 else []
    if len(keys) > 1 or (keys and plain_name(keys[0]) not in (*columns.TEXT_NAMES, "tokens")):
        flags = [*flags[: bool(path)], flag("text_column", ".".join(keys))]
    return " ".join(flags)


def _advice(source: Source, values: list[Any]) -> str:
    """No name that we know holds texts, so point at the wordiest field."""
    options = source.options
    words: Counter[Spot] = Counter()
    for value in values:
        for spot, text in _strings(value, (), ()):
            words[spot] += 100 * text.count(" ") + len(text)
    is_named_plain = source.path.suffix.lower() in ("", ".txt", ".log")
    hint = "; for a message a line, set --from (format) to lines" if is_named_plain else ""
    spots = [spot for spot, _ in words.most_common()]
    lists = [spot for spot in spots if not spot[1]]
    likely = _summarised(lists) if len(lists) > 1 and spots[0] in lists else spots[:1]
    choices = " or ".join(_flags(steps_of(options.records), spot) for spot in likely)
    return f"say where the messages are, as with {choices or flag('text_column', 'NAME')}{hint}"


def _strings(value: Any, path: Steps, keys: Steps) -> Iterator[tuple[Spot, str]]:
    if isinstance(value, str):
        yield (path, keys), value
    elif isinstance(value, list) and _are_words(value):
        yield (path, keys), "" if tagged.are_tags(value) else " ".join(value)
    elif isinstance(value, list):
        for each in value[:_SAMPLE]:
            yield from _strings(each, (*path, *keys), ())
    elif isinstance(value, dict):
        for key, inner in islice(value.items(), _SAMPLE):
            if key != unread.OUTER and key.count(" ") < 2:  # a sentence is not to be quoted
                yield from _strings(inner, path, (*keys, key))


def _are_words(items: list[Any]) -> bool:
    return len(items) > 1 and all(isinstance(item, str) and " " not in item for item in items)


def _refuse_both_sides(source: Source, sample: list[tuple[str, Any]], path: Steps) -> None:
    """A conversation also holds the bot's answers, which are seldom what is wanted."""
    speakers = defaultdict(set)
    for _, record in islice(walk(sample, path), _SAMPLE):
        for key in _SPEAKERS if isinstance(record, dict) else ():
            if isinstance(record.get(key), str):
                speakers[key].add(record[key].casefold())
    for key, names in speakers.items():
        for customer in names.intersection(_CUSTOMERS) if len(names) > 1 else ():
            raise source.refusal(
                f"holds both sides of conversations; read one with {keep_flag(key, customer)}, "
                f"or all with {flag('records', '.'.join(path))}"
            )
