"""Rasa's YAML training data."""

import re
from collections.abc import Iterator
from itertools import count

from yaml import Node, ScalarNode, SequenceNode

from viraal_pipeline.corpus.formats.platforms import rasa_entities, yaml_nodes
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Source

_UNUSED_BLOCKS = {"synonym": "synonyms", "regex": "regexes", "lookup": "lookup tables"}
_SECTIONS = {"nlu", "stories", "rules", "responses"}


def recognises(text: str) -> bool:
    return re.search(r"""^[ \t]*["']?nlu["']?[ \t]*:""", text, re.M | re.I) is not None


def read(source: Source, documents: list[Node]) -> Iterator[Row]:
    ids = map(str, count(1))
    for block in _nlu_blocks(source, documents):
        fields = yaml_nodes.fields(block)
        if "intent" not in fields:
            kind = next((_UNUSED_BLOCKS[key] for key in fields if key in _UNUSED_BLOCKS), None)
            if kind:
                source.notices[f"{kind} not used"] += 1
            else:
                source.fault(
                    yaml_nodes.place(block), "expected an intent, synonym, regex or lookup"
                )
            continue
        intent = fields["intent"].value
        if not isinstance(intent, str):
            source.fault(yaml_nodes.place(block), "an intent's name must be a text")
            continue
        for place, example in _examples(source, fields):
            yield from rasa_entities.row(source, place, next(ids), intent, example)


def _nlu_blocks(source: Source, documents: list[Node]) -> Iterator[Node]:
    sections = [section for document in documents for section in yaml_nodes.pairs(document)]
    if documents and not any(name in _SECTIONS for name, _ in sections):
        raise source.refusal("has no `nlu` section, so it is neither Rasa nor Snips training data")
    for name, section in sections:
        if name == "nlu" and isinstance(section, SequenceNode):
            yield from section.value
        elif name == "nlu" and section.value:
            source.fault(yaml_nodes.place(section), "`nlu` must be a list of `- intent:` blocks")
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
            if "metadata" in yaml_nodes.fields(item):
                source.notices["metadata blocks not used"] += 1
            text = yaml_nodes.fields(item).get("text", item)
            if isinstance(text, ScalarNode):
                yield (
                    yaml_nodes.place(text),
                    text.value.strip() if text.style in ("|", ">") else text.value,
                )
            else:
                source.fault(
                    yaml_nodes.place(item), "expected a text; is the `|` after `examples:` missing?"
                )
    elif examples is not None:
        source.fault(
            yaml_nodes.place(examples), "`examples` must be a block of lines that start with a dash"
        )
