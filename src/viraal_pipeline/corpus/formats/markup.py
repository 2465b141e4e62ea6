"""Slots inside a text: `[Oslo](city)`, or `[city : Oslo]`. A backslash escapes a bracket."""

import re
import unicodedata
from bisect import bisect_left

from viraal_pipeline.corpus.formats.platforms import rasa_entities
from viraal_pipeline.corpus.utterance import Span, Utterance, clean_spans
from viraal_pipeline.corpus.values import ValueLists

_VALUE = r"(?:\\.|[^\[\]\\])*"
_PIECE = re.compile(
    r"\\(?P<escaped>[\\\[\]])"
    rf"|\[(?P<value>{_VALUE})\]\((?P<name>(?:\\.|[^\[\]()\\])*)\)"
    rf"|\[(?P<first_name>[^\W\d][^\s\[\]:]*) ?: ?(?P<last_value>{_VALUE})\](?!\()"
    rf'|\[(?P<rasa_value>{_VALUE})\](?P<entity>\{{[^{{}}]*"entity"[^{{}}]*\}})'
    r"|(?P<stray>[\[\]])",
    re.DOTALL,
)
# A link's address, which is never a slot's name.
_ADDRESS = re.compile(
    r"\w+://|mailto:|tel:|www\.|[/#.]|\S*[?=%&]|[\w.-]+\.[a-z]{2}/|\w[\w.-]*@"
    r"|[\w./-]+\.(?:com|org|net|edu|gov|html?|php|aspx?|pdf|png|jpe?g|gif|md|docx?)(?:[/#]|$)",
    re.IGNORECASE,
)
# What a spreadsheet's autocorrect does to a cell that is being edited.
_AUTOCORRECTED = str.maketrans("‘’‚“”„«»–—", '\'\'\'"""""--')


def render(utterance: Utterance) -> str:
    text, pieces, position = utterance.text, [], 0
    for span in utterance.slots or ():
        before, value = _escape(text[position : span.start]), _escape(text[span.start : span.end])
        name = re.sub(r"[\\\[\]()]", r"\\\g<0>", span.label)
        pieces.append(f"{before}[{value}]({name})")
        position = span.end
    return "".join(pieces) + _escape(text[position:])


def parse(annotated: str) -> tuple[str, tuple[Span, ...]]:
    """The text without its markup, and the slots. Raise ValueError on bad markup."""
    text, spans, stray = _scan(annotated, keep_links=True)
    if stray is not None:
        raise ValueError(_stray_bracket(stray))
    return text, clean_spans(text, spans)


def is_address(name: str) -> bool:
    return _ADDRESS.match(name) is not None


def slots_in(text: str, annotated: str) -> tuple[Span, ...]:
    """The slots of `annotated` as spans of `text`, which may differ in spacing, case and quotes."""
    if annotated == text:
        return ()
    marked, spans, stray = _scan(annotated)
    slots = clean_spans(marked, spans)
    if marked == text:
        return slots
    (letters, origins), (text_letters, text_origins) = _skeleton(marked), _skeleton(text)
    if letters != text_letters:
        if _skeleton(annotated)[0] == text_letters:
            return ()
        raise ValueError(
            "`annotated` without its markup differs from `text`"
            if stray is None
            else f"in `annotated`, {_stray_bracket(stray)}"
        )
    return tuple(
        Span(
            text_origins[bisect_left(origins, span.start)],
            text_origins[bisect_left(origins, span.end) - 1] + 1,
            span.label,
        )
        for span in slots
    )


def _scan(annotated: str, keep_links: bool = False) -> tuple[str, list[Span], int | None]:
    """The text, its slots, and where the first bracket is that belongs to no slot."""
    text, spans, position, stray = "", [], 0, None
    for piece in _PIECE.finditer(annotated):
        text += annotated[position : piece.start()]
        position = piece.end()
        if piece["stray"] and stray is None:
            stray = piece.start()
        is_link = keep_links and _is_link(piece)
        if literal := piece[0] if is_link else piece["escaped"] or piece["stray"]:
            text += literal
            continue
        escaped_value = piece["value"] or piece["last_value"] or piece["rasa_value"] or ""
        value = re.sub(r"\\([\\\[\]])", r"\1", escaped_value)
        name = re.sub(r"\\([\\\[\]()])", r"\1", piece["name"] or piece["first_name"] or "")
        if piece["entity"]:
            name = rasa_entities.parse(f"[-]{piece['entity']}", ValueLists())[1][0].label
        if not value:
            raise ValueError(f"the slot at character {piece.start() + 1} is empty")
        spans.append(Span(len(text), len(text) + len(value), name))
        text += value
    return text + annotated[position:], spans, stray


def _is_link(piece: re.Match[str]) -> bool:
    return is_address(piece["name"] or "") or (piece["last_value"] or "").startswith("//")


def _stray_bracket(position: int) -> str:
    return (
        f"the bracket at character {position + 1} is not part of a slot; "
        "write [value](name), or \\[ and \\] for plain brackets"
    )


def _escape(text: str) -> str:
    return re.sub(r"[\\\[\]]", r"\\\g<0>", text)


def _skeleton(text: str) -> tuple[list[str], list[int]]:
    """What stays when a text is retyped, and the position that each piece of it comes from."""
    pieces = [
        (piece, position)
        for position, character in enumerate(text.translate(_AUTOCORRECTED))
        for piece in unicodedata.normalize("NFKD", character.casefold())  # ë to e¨, … to ...
        if not piece.isspace()
    ]
    return [piece for piece, _ in pieces], [position for _, position in pieces]
