"""Rasa's YAML training data."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from viraal_pipeline.corpus.formats import rasa_entities
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import MAX_YAML_SIZE, Labels, Source
from viraal_pipeline.corpus.utterance import Utterance

_UNUSED_BLOCKS = {"synonym": "synonyms", "regex": "regexes", "lookup": "lookup tables"}
_SECTIONS = {"nlu", "stories", "rules", "responses"}


def read(source: Source) -> Iterator[Row]:
    ids = map(str, count(1))
    for block in _nlu_blocks(source):
        fields = _fields(block)
        if "intent" not in fields:
            kind = next((_UNUSED_BLOCKS[key] for key in fields if key in _UNUSED_BLOCKS), None)
            if kind:
                source.notices[f"{kind} not used"] += 1
            else:
                source.fault(_place(block), "expected an intent, synonym, regex or lookup")
            continue
        intent = fields["intent"].value
        if not isinstance(intent, str):
            source.fault(_place(block), "an intent's name must be a text")
            continue
        for place, example in _examples(source, fields):
            text = rasa_entities.without_annotations(example)
            try:
                yield source.row(place, next(ids), text, partial(_labels, source, intent, example))
            except ValueError as error:
                source.fault(place, error)


def _labels(source: Source, intent: str, example: str) -> Labels:
    return intent, rasa_entities.parse(example, source.notices)[1]


def _nlu_blocks(source: Source) -> Iterator[Node]:
    source.limit_size(MAX_YAML_SIZE, what="the YAML file, which is read whole,")
    try:
        # Nodes know their lines, and leave an intent named `yes` or `007` a text.
        documents = list(yaml.compose_all("".join(source.lines()), yaml.SafeLoader))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise source.refusal(f"line {line}: not valid YAML ({error.problem})") from None
    except yaml.YAMLError:
        raise source.refusal("holds a control character, which YAML forbids") from None
    sections = [section for document in documents for section in _pairs(document)]
    if documents and not any(name in _SECTIONS for name, _ in sections):
        raise source.refusal("has no `nlu` section, so it is not Rasa training data")
    for name, section in sections:
        if name == "nlu" and isinstance(section, SequenceNode):
            yield from section.value
        elif name == "nlu" and section.value:
            source.fault(_place(section), "`nlu` must be a list of `- intent:` blocks")
        elif not isinstance(section, ScalarNode) and section.value:
            source.notices[f"{name} not used"] += len(section.value)


def _examples(source: Source, fields: dict[str, Node]) -> Iterator[tuple[str, str]]:
    examples = fields.get("examples")
    if "metadata" in fields:
        source.notices["metadata blocks not used"] += 1
    if isinstance(examples, ScalarNode):
        first_line = examples.start_mark.line + 1 + (examples.style == "|")
        for number, line in enumerate(examples.value.split("\n"), first_line):
            if line.lstrip().startswith("-"):
                yield f"line {number}", line.lstrip()[1:].strip()
            elif line.strip():
                source.notices["example lines without a dash skipped, as Rasa does"] += 1
    elif isinstance(examples, SequenceNode):
        for item in examples.value:
            if "metadata" in _fields(item):
                source.notices["metadata blocks not used"] += 1
            text = _fields(item).get("text", item)
            if isinstance(text, ScalarNode):
                yield _place(text), text.value.strip() if text.style in ("|", ">") else text.value
            else:
                source.fault(_place(item), "expected a text; is the `|` after `examples:` missing?")
    elif examples is not None:
        source.fault(_place(examples), "`examples` must be a block of lines that start with a dash")


def _pairs(node: Node) -> list[tuple[str, Node]]:
    pairs = node.value if isinstance(node, MappingNode) else []
    return [(str(key.value).strip().lower(), value) for key, value in pairs]


def _fields(node: Node) -> dict[str, Node]:
    return dict(_pairs(node))


def _place(node: Node) -> str:
    return f"line {node.start_mark.line + 1}"


class _Block(str):
    """Lines that are written after a `|`."""


class _Quoted(str):
    """A text whose line breaks and outer spaces must survive."""


class _Dumper(yaml.SafeDumper):
    """Keeps our two styles out of PyYAML's global dumper."""


_STR = "tag:yaml.org,2002:str"
_Dumper.add_representer(_Block, lambda _, text: ScalarNode(_STR, str(text), style="|"))
_Dumper.add_representer(_Quoted, lambda _, text: ScalarNode(_STR, str(text), style='"'))


def write(utterances: Iterable[Utterance], path: Path, notices: Counter[str]) -> None:
    by_intent = defaultdict(list)
    for number, utterance in enumerate(utterances, 1):
        example = rasa_entities.render(utterance)
        if utterance.intent is None:
            notices["utterances without an intent left out"] += 1
        elif not _reads_back(example, utterance):
            notices["utterances left out, as Rasa cannot escape their brackets"] += 1
        else:
            by_intent[utterance.intent].append(example)
            notices["ids not written"] += utterance.id != str(number)
            notices["unlabelled slots written as no slots"] += utterance.slots is None
            notices["texts written without their tokens"] += utterance.tokens is not None
    blocks = [{"intent": name, "examples": _listed(texts)} for name, texts in by_intent.items()]
    with path.open("w", encoding="utf-8", newline="\n") as file:
        content = {"version": "3.1", "nlu": blocks}
        yaml.dump(content, file, _Dumper, allow_unicode=True, sort_keys=False, width=2**30)


def _listed(examples: list[str]) -> _Block | list[dict[str, _Quoted]]:
    if all(example.strip().splitlines() == [example] for example in examples):
        return _Block("".join(f"- {example}\n" for example in examples))
    return [{"text": _Quoted(example)} for example in examples]


def _reads_back(example: str, utterance: Utterance) -> bool:
    with suppress(ValueError):
        return rasa_entities.parse(example, Counter()) == (
            utterance.text,
            list(utterance.slots or ()),
        )
    return False
