"""Rasa's YAML training data."""

import re
from collections.abc import Iterator
from itertools import count

from yaml import Node, ScalarNode, SequenceNode

from viraal_pipeline.corpus.formats.platforms import yaml_nodes
from viraal_pipeline.corpus.formats.platforms.rasa_entities import BLOCKS, row, take_block
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Source

_SECTIONS = {"nlu", "stories", "rules", "responses"}


def recognises(text: str) -> bool:
    return re.search(r"""^[ \t]*["']?nlu["']?[ \t]*:""", text, re.M | re.I) is not None


def read(source: Source, documents: list[Node]) -> Iterator[Row]:
    ids = map(str, count(1))
    for block in _nlu_blocks(source, documents):
        fields = yaml_nodes.fields(block)
        if "intent" in fields and isinstance(intent := fields["intent"].value, str):
            for place, example in _examples(source, fields):
                yield from row(source, place, next(ids), intent, example)
        elif "intent" in fields:
            source.fault(yaml_nodes.place(block), "an intent's name must be a text")
        elif kind := next((key for key in fields if key in BLOCKS), None):
            items = [item for _, item in _examples(source, fields)] if kind != "regex" else []
            name = fields[kind].value
            take_block(source, kind, name if isinstance(name, str) else "", items)
        else:
            source.fault(yaml_nodes.place(block), "expected an intent, synonym, regex or lookup")


def _nlu_blocks(source: Source, documents: list[Node]) -> Iterator[Node]:
    sections = [section for document in documents for section in yaml_nodes.pairs(document)]
    if documents and not any(name in _SECTIONS for name, _ in sections):
        raise source.refusal("has no `nlu` section, so it is neither Rasa nor Snips training data")
    for name, section in sections:
        if name == "nlu" and isinstance(section, SequenceNode):
            yield from section.value
        elif name == "nlu" and section.value:
            source.fault(yaml_nodes.place(section), "`nlu` must be a list of `- intent:` blocks")
        elif not isinstance(section, ScalarNode):
            source.count_unused(name, len(section.value))


def _examples(source: Source, fields: dict[str, Node]) -> Iterator[tuple[str, str]]:
    examples = fields.get("examples")
    if "metadata" in fields:
        source.count_unused("metadata blocks")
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
                source.count_unused("metadata blocks")
            text = yaml_nodes.fields(item).get("text", item)
            if isinstance(text, ScalarNode):
                is_block = text.style in ("|", ">")
                yield yaml_nodes.place(text), text.value.strip() if is_block else text.value
            else:
                cause = "expected a text; is the `|` after `examples:` missing?"
                source.fault(yaml_nodes.place(item), cause)
    elif examples is not None:
        cause = "`examples` must be a block of lines that start with a dash"
        source.fault(yaml_nodes.place(examples), cause)
