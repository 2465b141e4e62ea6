"""Changes to the label scheme's file, which keep its comments and its order."""

import io
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.resolver import VersionedResolver

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.files import write_whole
from viraal_pipeline.corpus.intents import JOINER, OUT_OF_SCOPE
from viraal_pipeline.corpus.names import same_name
from viraal_pipeline.corpus.utterance import clean_name
from viraal_pipeline.corpus.values import Values, each_value, gathered
from viraal_pipeline.labelling.store.scheme import Kind, Scheme

_ONE_AT_A_TIME = threading.Lock()


class _AllText(VersionedResolver):
    """`no` and `007` are names. Only an empty value is anything but text."""

    @property
    def versioned_resolver(self) -> dict[str, Any]:
        return {"": [("tag:yaml.org,2002:null", re.compile("^$"))]}


@dataclass(frozen=True)
class SchemeFile:
    """A change that would leave no valid scheme raises InputError, and writes nothing."""

    path: Path

    def describe(self, kind: Kind, name: str, description: str | None = None) -> None:
        """Lists the name if it is new. With no description, it keeps the one that it has."""
        name = _checked(kind, name)
        with self._edited() as (scheme, document):
            if same_name(present := scheme.present_name(kind, name)) != same_name(name):
                raise InputError(f"{name!r} was renamed to {present!r}")
            if kind == "intents" and name in scheme.retired:
                raise InputError(f"{name!r} was split into {', '.join(scheme.splits[name])}")
            names = _section(document, kind)
            key = _key(names, name)
            if description is not None or key not in names:
                names[key] = clean_name(description or "") or None

    def rename(self, kind: Kind, old: str, new: str) -> None:
        """To a name in use, this merges the two. Back to an earlier name, it undoes that step."""
        old, new = clean_name(old), _checked(kind, new)
        if kind == "intents" and old == OUT_OF_SCOPE:
            raise InputError(f"{OUT_OF_SCOPE} keeps its name")
        with self._edited() as (scheme, document):
            renamings = _section(document, f"rename_{kind}")
            if same_name(scheme.present_name(kind, new)) == same_name(old):
                renamings.pop(_key(renamings, new), None)
            renamings[_key(renamings, old)] = new

    def split(self, old: str, parts: Iterable[str]) -> None:
        """The old name is retired, unless it is one of the parts."""
        old, parts = clean_name(old), [_checked("intents", part) for part in parts]
        with self._edited() as (_, document):
            splits = _section(document, "split_intents")
            splits[_key(splits, old)] = list(dict.fromkeys(parts))

    def add_values(self, values: Values) -> None:
        """Those that it has come first."""
        with self._edited() as (scheme, document):
            section = _section(document, "values")
            merged = gathered([*each_value(scheme.values), *each_value(values)])
            for slot, of_slot in merged.items():
                listed, before = _section(section, slot), scheme.values.get(slot, {})
                for value, synonyms in of_slot.items():
                    if before.get(value) != synonyms:
                        listed[value if value not in before else _key(listed, value)] = synonyms

    @contextmanager
    def _edited(self) -> Iterator[tuple[Scheme, CommentedMap]]:
        yaml = YAML()
        yaml.Resolver, yaml.preserve_quotes, yaml.width = _AllText, True, 10_000
        yaml.indent(sequence=4, offset=2)
        with _ONE_AT_A_TIME:
            scheme = Scheme.read(self.path)
            try:
                before = self.path.read_text("utf-8-sig") if self.path.exists() else ""
                loaded = yaml.load(before)
            except (YAMLError, UnicodeError) as error:
                raise InputError(f"{self.path}: {error}") from None
            document = CommentedMap() if loaded is None else loaded
            yield scheme, document
            yaml.dump(document, out := io.StringIO())
            # A comment hangs on an entry. Those left with none go to the top.
            comments = [line for line in before.splitlines() if line.lstrip().startswith("#")]
            kept = set(out.getvalue().splitlines())
            lost = "".join(f"{line}\n" for line in comments if line not in kept)
            content = (lost + out.getvalue()).encode()
            Scheme.from_yaml(content, self.path)
            write_whole(self.path.resolve(), content)


def _checked(kind: Kind, name: str) -> str:
    if not (name := clean_name(name)):
        raise InputError("A name cannot be empty")
    if kind == "intents" and JOINER in name:
        raise InputError(f"An intent's name cannot hold {JOINER}, which stands between two intents")
    return name


def _key(names: CommentedMap, name: str) -> str:
    return next((key for key in names if same_name(key) == same_name(name)), name)


def _section(document: CommentedMap, key: str) -> CommentedMap:
    """As a mapping, though it was written as a list."""
    if not isinstance(section := document.get(key), dict):
        items = ({item: None} if isinstance(item, str) else item for item in section or ())
        document[key] = CommentedMap(pair for item in items for pair in item.items())
    return document[key]
