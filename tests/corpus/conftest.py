import json
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import strategies as st

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import ReadOptions, iter_rows
from viraal_pipeline.corpus.utterance import Span, Utterance, clean_spans


@pytest.fixture
def save(tmp_path):
    """Save text, bytes, or a list as JSON Lines."""

    def save(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def notices():
    return Counter()


@pytest.fixture
def rows(save, notices):
    def rows(name, content, labels=True, **options):
        options = ReadOptions(**options) if labels else ReadOptions(**options).without_labels()
        return list(iter_rows(save(name, content), options, notices))

    return rows


@pytest.fixture
def read(rows):
    """(text, intent, [(slot value, slot name), ...]) of each row."""

    def read(name, content, **options):
        return [
            (u.text, u.intent, u.slots and [(u.text[s.start : s.end], s.label) for s in u.slots])
            for u in (row.utterance for row in rows(name, content, **options))
        ]

    return read


@pytest.fixture
def refusal(rows):
    def refusal(name, content, **options):
        with pytest.raises(InputError) as error:
            rows(name, content, **options)
        assert name in error.value.message
        return error.value.message

    return refusal


@pytest.fixture(scope="session")
def utterances():
    """A Hypothesis strategy: texts made of what formats give a meaning to, with slots anywhere."""
    pieces = st.sampled_from(
        [
            *"[](){}\\:;,|\"'#=+-@_ \t\n\r\0\x1f\x85\xa0\u2028\ufeff\u0308⟨",
            *("Oslo", "20", "007", "上海", "👍🏽", "O", "B-x", " : ", "_x000D_", "x005F_", "text"),
            *("⟨U+0041⟩", "](city)", "BOS", "-DOCSTART-"),
        ]
    )
    texts = st.lists(pieces, min_size=1, max_size=10).map("".join).filter(str.strip)
    names = st.sampled_from(["city", "from.city", "@to#1.city", "a/b", "a:b", "x(1)", "007"])

    @st.composite
    def build(draw):
        text = draw(texts)
        edges = sorted(draw(st.sets(st.integers(0, len(text)), max_size=5)))
        spans = [
            Span(start, end, draw(names))
            for start, end in pairwise(edges)
            if text[start:end].strip() and draw(st.booleans())
        ]
        slots = draw(st.sampled_from([clean_spans(text, spans)] * 3 + [None]))
        return Utterance("u", text, draw(st.one_of(names, st.just("yes"), st.none())), slots)

    return build()
