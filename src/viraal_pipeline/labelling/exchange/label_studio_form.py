"""A Label Studio project's labelling config: which tags hold the text, the intent and the slots.

A team may have made it in Label Studio's own interface, with any names, so the tags are found by
their kind. Names are only ever added: the server refuses to drop one that is in use.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from viraal_pipeline.corpus.formats.columns import ANOTHER_INTENT
from viraal_pipeline.corpus.intents import JOINER
from viraal_pipeline.corpus.names import same_name
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.store.scheme import Scheme

_MARK = "viraal"  # viraal="intent" on a tag settles which one holds the intent
_NEW_INTENT = "new_intent"
_BOXES = {
    _NEW_INTENT: {"maxSubmissions": "1", "placeholder": "A new intent"},
    ANOTHER_INTENT: {"placeholder": "A new intent, beside those that are ticked"},
}
# Their offsets are not a plain text's, and HyperText would show a message as markup.
_PLAIN_FOR = {
    "Paragraphs": "Text",
    "HyperText": "Text",
    "ParagraphLabels": "Labels",
    "HyperTextLabels": "Labels",
}


class Form:
    """Raises ValueError on a config that cannot be used."""

    def __init__(self, config: str | None = None, has_tasks: bool = False) -> None:
        parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
        self._view = ElementTree.fromstring(config or "<View/>", parser)
        if not has_tasks:
            self._make_plain()
        self._text = self._find_text()
        self._text_key = self._text.attrib["value"].removeprefix("$")
        controls = [
            tag
            for tag in self._view.iter()
            if tag.get("toName") == self._text.get("name") and tag.get("perRegion") != "true"
        ]
        self._slots = [t for t in controls if t.tag == "Labels" or t.get("labeling") == "true"]
        self._intent = self._find_intent(
            [t for t in controls if t.tag in ("Choices", "Taxonomy") and t not in self._slots]
        )

    @property
    def config(self) -> str:
        ElementTree.indent(self._view)
        return ElementTree.tostring(self._view, encoding="unicode")

    @property
    def has_slots(self) -> bool:
        return bool(self._slots)

    def offer(self, names: Scheme) -> None:
        """The server refuses an empty list, so that of slots is made with its first name."""
        if names.slots and not self._slots:
            self._slots = [self._control("Labels", "slots", showInline="true")]
            self._view.insert(0, self._slots[0])
        for name, meaning in names.slots.items():
            _offer(self._slots, name, meaning)
        box = ANOTHER_INTENT if names.multi_intent else _NEW_INTENT
        if not self._is_named(box):
            if self._intent is None and not self._is_ours:
                self._view.append(Element("Header", value="Intent"))
            self._view.append(self._control("TextArea", box, **_BOXES[box]))
        if self._intent is None:
            self._intent = self._control("Choices", "intent", showInline="true")
            self._view.insert(-1, self._intent)
        self._intent.set(_MARK, "intent")
        if names.multi_intent and self._intent.tag == "Choices":
            self._intent.set("choice", "multiple")
        elif names.multi_intent and self._intent.get("maxUsages") == "1":
            del self._intent.attrib["maxUsages"]
        for name, meaning in names.choices.items():
            for part in self._parts(name):
                _offer([self._intent], part, meaning if part == name else "")

    def data_of(self, row: Utterance) -> dict[str, Any]:
        return {"id": row.id, "text": row.text, self._text_key: row.text}

    def results_of(self, row: Utterance) -> list[dict[str, Any]]:
        """A guess, less any name that is not on offer, for which a server may refuse it."""
        values: list[tuple[Element, dict[str, Any]]] = []
        for span in row.slots or ():
            if found := _find(self._slots, span.label):
                control, path, _ = found
                words = row.text[span.start : span.end]
                place = {"start": span.start, "end": span.end, "text": words}
                values.append((control, place | _picked(control, [path])))
        if row.intent is not None and self._intent is not None:
            options = (_find([self._intent], part) for part in self._parts(row.intent))
            if paths := [option[1] for option in options if option]:
                values.append((self._intent, _picked(self._intent, paths)))
        return [
            {
                "id": f"guess{i}",
                "from_name": control.get("name"),
                "to_name": self._text.get("name"),
                "type": control.tag.lower(),
                "value": value,
            }
            for i, (control, value) in enumerate(values)
        ]

    def in_our_names(self, task: dict[str, Any], unread: Counter[str]) -> dict[str, Any]:
        """The task as a project that we made would hold it. `unread` counts the other answers."""
        data = task["data"]
        # A task that was imported from a text file before the project had a config has one key.
        keys = [key for key in (self._text_key, "text") if key in data]
        if keys:
            data = {"id": data.get("id"), "text": data[keys[0]]}
        annotations = []
        for annotation in task.get("annotations") or []:
            results = list(self._read(annotation.get("result") or [], unread))
            if results or not annotation.get("result") or annotation.get("was_cancelled"):
                annotations.append(annotation | {"result": results})
        return task | {"data": data, "annotations": annotations}

    def _read(
        self, results: list[dict[str, Any]], unread: Counter[str]
    ) -> Iterator[dict[str, Any]]:
        for result in results:
            name, value = result.get("from_name"), result.get("value") or {}
            picks = value.get("labels") or value.get("choices") or value.get("taxonomy") or []
            names = [pick if isinstance(pick, str) else "/".join(pick) for pick in picks]
            if result.get("to_name") != self._text.get("name"):
                unread[str(name or result.get("type"))] += 1
            elif "labels" in value or any(name == control.get("name") for control in self._slots):
                place = {key: value[key] for key in ("start", "end", "text") if key in value}
                yield {"from_name": "slots", "type": "labels", "value": place | {"labels": names}}
            elif name == ("intent" if self._intent is None else self._intent.get("name")):
                yield {"from_name": "intent", "type": "choices", "value": {"choices": names}}
            elif result.get("type") == "textarea" and "intent" in str(name).casefold():
                yield result
            else:
                unread[str(name or result.get("type"))] += 1

    def _make_plain(self) -> None:
        """Label Studio's own template for intents and slots shows a dialogue."""
        if self._view.find(".//Text") is None:
            for tag in self._view.iter():
                if tag.tag in _PLAIN_FOR:
                    tag.tag = _PLAIN_FOR[tag.tag]
                    if tag.tag == "Text":
                        tag.attrib = {"name": tag.attrib["name"], "value": "$text"}

    def _find_text(self) -> Element:
        labelled = {tag.get("toName") for tag in self._view.iter()}
        shown = [
            tag
            for tag in self._view.iter()
            if tag.get("name") and not tag.get("toName") and tag.get("value", "").startswith("$")
        ]
        texts = [tag for tag in shown if tag.tag == "Text" and tag.get("valueType") != "url"]
        if texts:
            return max(texts, key=lambda t: (t.get("name") in labelled, t.get("value") == "$text"))
        if shown:
            raise ValueError(f'it shows <{shown[0].tag}>, and messages need a <Text value="$text">')
        self._view.insert(0, Element("Text", name=self._free("text"), value="$text"))
        return self._view[0]

    def _find_intent(self, lists: list[Element]) -> Element | None:
        """Once the form is ours, a list that the team adds is for something else."""
        candidates = (
            [tag for tag in lists if tag.get(_MARK) == "intent"]
            or [tag for tag in lists if tag.attrib["name"].casefold() == "intent"]
            or [tag for tag in lists if "intent" in tag.attrib["name"].casefold()]
            or ([] if self._is_ours else lists)
        )
        if len(candidates) > 1:
            names = ", ".join(tag.attrib["name"] for tag in candidates)
            raise ValueError(
                f'which of {names} is the intent? Give that tag alone {_MARK}="intent"'
            )
        return candidates[0] if candidates else None

    def _parts(self, intent: str) -> list[str]:
        control = self._intent
        takes_several = control is not None and (
            control.get("choice") == "multiple"
            or (control.tag == "Taxonomy" and control.get("maxUsages") != "1")
        )
        return intent.split(JOINER) if takes_several else [intent]

    def _control(self, kind: str, name: str, **attributes: str) -> Element:
        names = {"name": self._free(name), "toName": self._text.attrib["name"]}
        return Element(kind, names | attributes)

    @property
    def _is_ours(self) -> bool:
        return any(map(self._is_named, _BOXES))

    def _is_named(self, name: str) -> bool:
        return any(tag.get("name") == name for tag in self._view.iter())

    def _free(self, name: str) -> str:
        return self._free(f"{name}_") if self._is_named(name) else name


def _options(parent: Element, above: tuple[str, ...] = ()) -> Iterator[tuple[list[str], Element]]:
    """Each with its path, as an answer gives it: by alias where there is one."""
    for tag in parent:
        is_option = tag.tag in ("Choice", "Label")
        path = (*above, tag.get("alias") or tag.get("value", "")) if is_option else above
        if is_option:
            yield list(path), tag
        yield from _options(tag, path)


def _find(controls: Sequence[Element], name: str) -> tuple[Element, list[str], Element] | None:
    for control in controls:
        for path, option in _options(control):
            if same_name("/".join(path)) == same_name(name):
                return control, path, option
    return None


def _offer(controls: Sequence[Element], name: str, meaning: str) -> None:
    if found := _find(controls, name):
        option = found[2]
    else:
        kind = "Label" if controls[0].tag == "Labels" else "Choice"
        parent, value = _branch_for(controls[0], name)
        option = ElementTree.SubElement(parent, kind, value=value)
    if meaning:
        option.set("hint", meaning)


def _branch_for(control: Element, name: str) -> tuple[Element, str]:
    """The deepest branch of a taxonomy that starts the name, and the rest of the name."""
    parent, rest = control, name
    for path, option in _options(control) if control.tag == "Taxonomy" else ():
        start = "/".join(path) + "/"
        if len(option) and name.startswith(start) and name != start:
            parent, rest = option, name.removeprefix(start)
    return parent, rest


def _picked(control: Element, paths: list[list[str]]) -> dict[str, Any]:
    """Only a taxonomy takes paths in a guess."""
    picks = paths if control.tag == "Taxonomy" else [path[-1] for path in paths]
    return {control.tag.lower(): picks}
