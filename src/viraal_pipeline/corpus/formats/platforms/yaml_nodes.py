"""YAML as nodes, which know their lines, and leave an intent named `yes` or `007` a text."""

import yaml
from yaml import MappingNode, Node

from viraal_pipeline.corpus.formats.source import MAX_YAML_SIZE, Source


def documents(source: Source) -> list[Node]:
    try:
        return list(yaml.compose_all(source.whole("YAML", MAX_YAML_SIZE), yaml.SafeLoader))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise source.refusal(f"line {line}: not valid YAML ({error.problem})") from None
    except yaml.YAMLError:
        raise source.refusal("holds a control character, which YAML forbids") from None


def pairs(node: Node) -> list[tuple[str, Node]]:
    found = node.value if isinstance(node, MappingNode) else []
    return [(str(key.value).strip().lower(), value) for key, value in found]


def fields(node: Node) -> dict[str, Node]:
    return dict(pairs(node))


def place(node: Node) -> str:
    return f"line {node.start_mark.line + 1}"
