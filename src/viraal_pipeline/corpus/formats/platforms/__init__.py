"""What other platforms export, and which one's a file is. `docs/platforms.md` describes each."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from viraal_pipeline.corpus.formats import native
from viraal_pipeline.corpus.formats.platforms import (
    bundle,
    clu,
    dialogflow,
    examples,
    luis,
    rasa_folder,
    rasa_json,
    rasa_markdown,
    rasa_yaml,
    snips,
    watson,
    yaml_nodes,
)
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import MAX_WHOLE_SIZE, Source

_JSON_READERS = {
    "dialogflow": dialogflow,
    "luis": luis,
    "clu": clu,
    "watson": watson,
    "snips": snips,
}
NAMES = ("rasa", *_JSON_READERS)
_ZIP_START = b"PK\x03\x04"


def recognises(path: Path) -> bool:
    """By its name. A JSON file is known by its keys, in `read_json`."""
    return path.is_dir() or path.suffix.lower() in (".zip", ".md")


def read(source: Source) -> Iterator[Row]:
    if source.path.is_dir() or source.path.suffix.lower() == ".zip" or _is_zip(source):
        return _read_bundle(source)
    return _read_file(source)


def read_json(source: Source, first: Any, items: Iterable[tuple[str, Any]]) -> Iterator[Row] | None:
    """The rows, if the first of a JSON file's `items` shows it to be a platform's export."""
    if not isinstance(first, dict):
        return None
    if rasa_json.KEY in first:
        return rasa_json.read(source, first[rasa_json.KEY])
    if "interactionModel" in first or "languageModel" in first:
        raise source.refusal(
            "is an Alexa model, whose samples are templates such as `fly to {city}`, "
            "not utterances; use what people said to the skill instead"
        )
    if dialogflow.is_phrase(source, first):
        return examples.rows(source, dialogflow.examples(source, [item for _, item in items]))
    if first.keys() >= {"text", "intent"} and source.text(1000).lstrip().startswith("["):
        utterances = [item for _, item in items]
        reader = _maker_of(utterances)
        return reader and examples.rows(source, reader.examples(source, utterances))
    for reader in _JSON_READERS.values():
        if "text" not in first and reader.recognises(first):
            wholes = (item for _, item in items)
            return examples.rows(source, (e for w in wholes for e in reader.examples(source, w)))
    return None


def files_in(folder: Path) -> list[Path]:
    """Every file of a folder that may hold an export's examples."""
    files = bundle.Bundle(folder)
    return dialogflow.files(files) or rasa_folder.files(files)


def example_files(folder: Path) -> list[Path] | None:
    """If the folder is a Dialogflow agent or a Rasa project, its files that hold examples.

    Each can be read alone.
    """
    if (folder / "agent.json").is_file() and (folder / "intents").is_dir():
        return dialogflow.files(bundle.Bundle(folder))
    if not rasa_folder.is_project(folder):
        return None
    return [
        path
        for path in rasa_folder.files(bundle.Bundle(folder))
        if rasa_folder.holds_examples(path, path.read_text("utf-8-sig", "replace"))
    ]


def _maker_of(utterances: list[Any]) -> Any:
    """A bare list of utterances shows its maker by the keys of an entity."""
    for utterance in utterances:
        match utterance:
            case {"entities": [{"entity": _, "startPos": _, "endPos": _}, *_]}:
                return luis
            case {"entities": [{"category": _, "offset": _, "length": _}, *_]}:
                return clu
    return None


def _is_zip(source: Source) -> bool:
    with source.open() as file:
        return file.read(len(_ZIP_START)) == _ZIP_START


def _read_file(source: Source) -> Iterator[Row]:
    name, ending = (source.options.format or "").lower(), source.path.suffix.lower()
    top = "" if ending in (".yml", ".yaml", ".md") else source.text(10**6).lstrip()
    if ending == ".json" or top.startswith(("{", "[")):
        content = native.document(source)
        if name in _JSON_READERS:
            return examples.rows(source, _JSON_READERS[name].examples(source, content))
        if not (isinstance(content, dict) and rasa_json.KEY in content):
            raise source.refusal(f"has no `{rasa_json.KEY}`; leave out --from (format)")
        return rasa_json.read(source, content[rasa_json.KEY])
    if ending == ".md" or (rasa_markdown.recognises(top) and not rasa_yaml.recognises(top)):
        return rasa_markdown.read(source)
    documents = yaml_nodes.documents(source)
    if snips.recognises_yaml(documents):
        return examples.rows(source, snips.yaml_examples(source, documents))
    return rasa_yaml.read(source, documents)


def _read_bundle(source: Source) -> Iterator[Row]:
    ids, n_read = map(str, count(1)), 0
    with bundle.opened(source) as files:
        for part, rows in _parts(source, files):
            n_read += 1
            for row in rows:
                place = f"{part.path.relative_to(files.root).as_posix()}, {row.place}"
                yield replace(row, utterance=replace(row.utterance, id=next(ids)), place=place)
            source.has_columns |= part.has_columns
    if not n_read:
        advice = ("" if source.path.is_dir() else "unpack it and ") + "name a file in it"
        raise source.refusal(
            f"holds no `seq.in`, Rasa training data or Dialogflow ES agent; {advice}"
        )


def _parts(source: Source, files: bundle.Bundle) -> Iterator[tuple[Source, Iterator[Row]]]:
    if paths := dialogflow.files(files):
        for path in paths:
            part = files.part(source, path)
            phrases = dialogflow.examples(part, native.document(part), files)
            yield part, examples.rows(part, phrases)
        return
    n_others = len(files.paths)
    for path in rasa_folder.files(files):
        part = files.part(source, path)
        part.limit_size(MAX_WHOLE_SIZE)
        if rasa_folder.holds_examples(path, part.text()):
            n_others -= 1
            yield part, _read_file(part)
    source.count_unused("other files", n_others)
