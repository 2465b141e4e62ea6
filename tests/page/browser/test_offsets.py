"""The page's arithmetic on offsets, against Python's strings. It needs no server."""

import random
from importlib import resources

import pytest
import regex

from viraal_pipeline.corpus.utterance import Span, clean_spans
from viraal_pipeline.runtime.words import split_words

PIECES = [
    "pay",
    "Zoë",
    "Zoe\u0308",
    "👍🏽",
    "👩‍👩‍👧",
    "🇳🇴",
    "𝒜𠮷",
    "上海",
    "دُبي",
    "שלום",
    "20",
    "€",
    "'s",
]
GAPS = ["", " ", " ", "  ", "\n", "\r\n", "\u00a0"]

# Moves and marks as the keys do, and notes each state.
_WALK = """async (cases) => {
  const spans = await import("data:text/javascript," + encodeURIComponent(source));
  return cases.map(({ text, words, moves }) => {
    const units = spans.unitsOf(text, words);
    let [slots, selection] = [[], spans.nextStop(units, null, 1)];
    const states = moves.map(([move, direction], i) => {
      if (move === "step") selection = spans.nextStop(units, selection, direction);
      if (move === "extend") selection = spans.extended(units, selection, direction);
      if (move === "start") selection = spans.withEdgeMoved(units, selection, "start", direction);
      if (move === "mark") slots = spans.withSlot(text, slots, { ...selection, label: `${i}` });
      return { slots, selection, covered: spans.covered(text, selection) };
    });
    return { units, states };
  });
}"""


@pytest.fixture(scope="module")
def walks(browser):
    rng, cases = random.Random(0), []
    for i in range(200):
        text = "".join(rng.choice(GAPS) + rng.choice(PIECES) for _ in range(rng.randint(1, 9)))
        kinds = rng.choices(["step", "extend", "extend", "start", "mark"], k=20)
        moves = [(kind, rng.choice([-1, 1])) for kind in kinds]
        cases.append({"text": text, "words": split_words(text) if i % 2 else None, "moves": moves})
    source = resources.files("viraal_pipeline") / "page/static/core/spans.js"
    page = browser.new_page()
    page.evaluate("(text) => { window.source = text }", source.read_text("utf-8"))
    return [case | walk for case, walk in zip(cases, page.evaluate(_WALK, cases), strict=True)]


def test_letters_are_whole_characters_as_a_reader_sees_them(walks):
    for walk in (walk for walk in walks if not walk["words"]):
        whole = [m.span() for m in regex.finditer(r"\X", walk["text"]) if m[0].strip()]
        assert [(unit["start"], unit["end"]) for unit in walk["units"]] == whole


def test_a_selection_counts_code_points_and_cuts_no_unit(walks):
    for walk in walks:
        for state in walk["states"]:
            start, end = state["selection"]["start"], state["selection"]["end"]
            assert state["covered"] == walk["text"][start:end] != ""
            assert start in [unit["start"] for unit in walk["units"]]
            assert end in [unit["end"] for unit in walk["units"]]


def test_each_character_has_the_slot_that_was_marked_on_it_last(walks):
    for walk in walks:
        text, painted = walk["text"], {}
        for i, ((move, _), state) in enumerate(zip(walk["moves"], walk["states"], strict=True)):
            if move != "mark":
                continue
            selected = range(state["selection"]["start"], state["selection"]["end"])
            painted |= {at: str(i) for at in selected if text[at].strip()}
            slots = tuple(Span(**slot) for slot in state["slots"])
            assert clean_spans(text, slots) == slots
            places = [(at, s.label) for s in slots for at in range(s.start, s.end)]
            assert {at: n for at, n in places if text[at].strip()} == painted
