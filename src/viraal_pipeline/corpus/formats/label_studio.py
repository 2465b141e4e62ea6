"""Label Studio's tasks, from its JSON export or its API."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from viraal_pipeline.corpus.formats import columns, intents, native, offsets, overlaps, unread
from viraal_pipeline.corpus.formats.advice import flag, read_or_ignore
from viraal_pipeline.corpus.formats.cells import as_text
from viraal_pipeline.corpus.formats.rows import ReadOptions, Routine, Row
from viraal_pipeline.corpus.formats.source import Source, is_usable
from viraal_pipeline.corpus.utterance import Overlap, Span, Utterance, clean_name


def task_rows(task: dict[str, Any], notices: Counter[str]) -> list[Row]:
    """A row for each annotation, oldest first, or one open row. Raise ValueError on a bad task."""
    try:
        return _rows(task, 1, ReadOptions(), notices)
    except Overlap as error:  # a server's tasks take no option, and are mended there
        raise ValueError(f"{error.__cause__}; remove one") from None


def is_task(item: Any) -> bool:
    has_data = isinstance(item, dict) and isinstance(item.get("data"), dict)
    return has_data and item.keys().isdisjoint(columns.TEXT_NAMES)


def is_export(first: Any) -> bool:
    """Other JSON has a `data` too, and its labels are not under `annotations`."""
    if not is_task(first):
        return False
    annotations = first.get("annotations", first.get("completions"))
    if isinstance(annotations, list) or "predictions" in first:
        return all(isinstance(a, dict) and "result" in a for a in first.get("annotations") or ())
    is_flat = not any(isinstance(value, list | dict) for value in first["data"].values())
    return is_flat and not any(map(unread.is_label_name, [*first, *first["data"]]))


def read(source: Source, tasks: Iterable[tuple[str, Any]]) -> Iterator[Row]:
    for number, (_, task) in enumerate(tasks, 1):
        try:
            yield from _rows(task, number, source.options, source.notices)
        except ValueError as error:
            source.fault(f"task {task.get('id', number) if is_task(task) else number}", error)


def _rows(task: Any, number: int, options: ReadOptions, notices: Counter[str]) -> list[Row]:
    if not is_task(task):
        raise ValueError("a task needs `data`, with the text in it")
    text, task_id = _text(task["data"], options), as_text(task.get("id")) or str(number)
    unlabelled = Utterance(as_text(task["data"].get("id")) or task_id, text)
    place, rows = f"task {task_id}", []
    if not (options.labels and is_usable(text)):
        return [Row(unlabelled, place, "open")]
    try:
        for unused in ("predictions", "drafts"):
            if task.get(unused):
                notices[Routine(f"{unused} not taken as labels")] += len(task[unused])
        # Releases before 1.0 say `completions`.
        annotations = task.get("annotations") or task.get("completions") or []
        for annotation in sorted(annotations, key=lambda a: time_of(a) or ""):
            who, when = _annotator(annotation), time_of(annotation)
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                rows.append(Row(unlabelled, place, "skipped", who, when))
                continue
            intent, slots = _labels(text, annotation.get("result") or [], options, notices)
            labelled = Utterance(unlabelled.id, text, intent, slots)
            rows.append(Row(labelled, place, "done", who, when))
    except (AttributeError, LookupError, TypeError, OverflowError):
        raise ValueError("its annotations do not have the shape of a JSON export") from None
    ignored = [columns.plain_name(name) for name in options.ignore_columns]
    for key in () if rows else filter(unread.is_intent_name, task["data"]):
        if task["data"][key] and columns.plain_name(name := f"data.{key}") not in ignored:
            advice = read_or_ignore(name, flag("intent_column", name))
            raise ValueError(f"has no annotation, but `{name}` looks like an intent; {advice}")
    return rows or [Row(unlabelled, place, "open")]


def _text(data: dict[str, Any], options: ReadOptions) -> str:
    values = list(data.values())
    if (position := columns.find_columns(list(data), options).text) is not None:
        return as_text(values[position])
    if len(values) == 1 and not options.text_column:
        return as_text(values[0])
    longest = max(data, key=lambda key: len(str(data[key]).split()), default="NAME")
    raise ValueError(f"in `data`, {columns.no_text_column(options, longest)}")


def time_of(annotation: dict[str, Any]) -> str | None:
    """In UTC, so that these strings sort by time."""
    stamp = annotation.get("updated_at") or annotation.get("created_at")
    if not stamp:
        return None
    if not isinstance(stamp, str):
        return datetime.fromtimestamp(stamp, UTC).isoformat()
    time = datetime.fromisoformat(stamp)
    return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat()


def _annotator(annotation: dict[str, Any]) -> str | None:
    user = annotation.get("completed_by")
    if isinstance(user, dict):
        user = user.get("email") or user.get("id")
    # The API gives a number, and beside it "First Last name@example.com, 7".
    names = (annotation.get("created_username") or "").rpartition(",")[0].split()
    return names[-1] if names else as_text(user) or None


def _labels(
    text: str, results: list[dict[str, Any]], options: ReadOptions, notices: Counter[str]
) -> tuple[str | None, tuple[Span, ...]]:
    spans, chosen, typed, added = [], {}, [], []
    for result in results:
        value, field = result.get("value") or {}, columns.plain_name(result.get("from_name"))
        if "labels" in value or ("start" in value and "taxonomy" in value):
            spans.append(_span(text, value))
        elif "start" not in value and value.keys() & {"choices", "taxonomy"}:
            chosen[field] = intents.names_in(value.get("choices", value.get("taxonomy")))
        elif result.get("type") == "textarea" and field == columns.ANOTHER_INTENT:
            added = value["text"]
        elif result.get("type") == "textarea" and "intent" in field:
            typed = [name for name in value["text"] if name.strip()]  # one that the list lacks
        else:
            notices["results that are neither an intent nor a slot"] += 1
    field = columns.plain_name(options.intent_column or "intent")
    if field not in chosen and len(chosen) > 1:
        choices = " or ".join(flag("intent_column", name) for name in chosen)
        raise ValueError(f"which field is the intent? Say so with {choices}")
    if field not in chosen and not options.intent_column:
        field = next(iter(chosen), field)
    if others := len(chosen.keys() - {field}):
        notices["results that are neither an intent nor a slot"] += others
    intent = intents.joined([*(typed or chosen.get(field, [])), *added], notices)
    return clean_name(intent) or None, overlaps.settled(text, spans, options, notices)


def _span(text: str, value: dict[str, Any]) -> Span:
    """The editor counts code points. Older releases count UTF-16 units, or CRLF as one."""
    if "taxonomy" in value:
        value = value | {"labels": intents.names_in(value["taxonomy"])}
    span, quote = native.read_span(value), value.get("text")
    return offsets.covering(text, span, quote) if isinstance(quote, str) else span
