import json

import pytest
import yaml

from viraal_pipeline.corpus.formats import read_corpus, write_corpus
from viraal_pipeline.corpus.utterance import Span, Utterance

PROJECT = """\
version: "3.1"
nlu:
- intent: yes
  examples: |
    - to [NYC](city:New York)
    no dash
- synonym: New York
  examples: |
    - NYC
- regex: zip
  examples: |
    - \\d{5}
- intent: fly
  examples:
  - text: |
      from [Oslo][{"entity": "city", "role": "from"}]
    metadata: {mood: calm}
stories:
- story: one
  steps:
  - intent: fly
"""


def test_examples_are_read_and_the_rest_is_counted(read, notices):
    assert read("a.yml", PROJECT) == [
        ("to NYC", "yes", [("NYC", "city")]),
        ("from Oslo", "fly", [("Oslo", "@from.city")]),
    ]
    assert [notice.split(" not used")[0] for notice in notices] == [
        "example lines without a dash skipped, as Rasa does",
        *("regexes", "metadata blocks", "stories", "known values of slots"),
    ]


@pytest.mark.parametrize(
    "annotation",
    [
        '{"entity": "city", "role": "from"}',
        '{"entity": "city", "group": "1"}',
        '{"entity": "sys.city", "role": "a.b", "group": "#2"}',
        "(fromloc.city_name)",
        '{"entity": "geo:city"}',
    ],
)
def test_roles_groups_and_names_survive_a_round_trip(save, tmp_path, annotation):
    content = f"version: '3.1'\nnlu:\n- intent: fly\n  examples: |\n    - 👍 [Oslo]{annotation}\n"
    path = save("a.yml", content)
    for name in ("b.jsonl", "c.csv", "d.yml"):
        write_corpus(read_corpus(path), path := tmp_path / name)

    assert path.read_text(encoding="utf-8") == content


def test_json_trusts_offsets_over_values(read):
    entity = {"start": 3, "end": 6, "value": "New York", "entity": "city", "role": "to"}
    examples = [
        {"text": "to NYC", "intent": "fly", "entities": [entity]},
        {"text": "hi", "intent": "a"},
    ]

    assert read("a.json", json.dumps({"rasa_nlu_data": {"common_examples": examples}})) == [
        ("to NYC", "fly", [("NYC", "@to.city")]),
        ("hi", "a", ()),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("nlu:\n- intent: a\n  examples: |\n    - hi\n    - [Oslo]{city}\n", "line 5: the entity"),
        ("nlu:\n- intent: a\n  examples:\n    - [Oslo](city)\n", "line 4: not valid YAML"),
        ("nlu:\n- intnet: a\n", "line 2: expected an intent"),
        ("pipeline: []\n", "no `nlu` section"),
    ],
)
def test_bad_yaml_is_refused(refusal, content, cause):
    message = refusal("a.yml", content)

    assert cause in message
    assert "Oslo" not in message


def written(tmp_path, text="hi", intent="a", slots=(), name="a.yml"):
    utterance = Utterance("1", text, intent, slots)
    losses = write_corpus([utterance], tmp_path / name, "rasa")
    return utterance, (tmp_path / name).read_text(encoding="utf-8"), list(losses)


@pytest.mark.parametrize(
    ("text", "slots"),
    [
        ("[EXT][Ticket 42] hello", ()),  # Rasa would drop the second pair
        ("sad :-[ fly to Oslo", (Span(15, 19, "city"),)),  # its entity would start at the smiley
        ("see [a](b(c)", ()),
        ("[a]{b{c}", ()),
        ("to Oslo", (Span(3, 7, "a:{b}"),)),
    ],
)
def test_brackets_that_rasa_would_misread_fit_only_its_json(tmp_path, text, slots):
    _, content, losses = written(tmp_path, text, slots=slots)
    utterance, _, json_losses = written(tmp_path, text, slots=slots, name="a.json")

    assert yaml.safe_load(content)["nlu"] == [] and "left out" in losses[0]
    assert read_corpus(tmp_path / "a.json") == [utterance] and not json_losses


def test_harmless_brackets_are_written(tmp_path):
    utterance, _, losses = written(tmp_path, "[EXT] to Oslo :-[", slots=(Span(9, 13, "city"),))

    assert read_corpus(tmp_path / "a.yml") == [utterance] and not losses


@pytest.mark.parametrize("text", ["C:\\Users\\bob", "\\u0041"])
def test_a_backslash_is_kept_from_the_unescaping_that_rasa_gives_ascii_files(tmp_path, text):
    utterance, content, _ = written(tmp_path, text)

    assert not content.isascii() and read_corpus(tmp_path / "a.yml") == [utterance]


@pytest.mark.parametrize(
    ("intent", "spelt"),
    [
        ("faq/hours", "faq/hours"),
        ("a/b/c", "a/b%2Fc"),
        ("a/", "a%2F"),
        ("/a", '"%2Fa"'),
        ("b#a", "b+a"),
        ("a+b", "a%2Bb"),
        ("c++#a", "c%2B%2B+a"),
        ("c++", "c++"),
        ("c#", "c#"),
        ("1e5", '"1e5"'),
        ("${HOME}", '"${HOME}"'),
    ],
)
def test_an_intent_is_spelt_so_that_rasa_keeps_it(tmp_path, intent, spelt):
    utterance, content, losses = written(tmp_path, intent=intent)

    assert f"- intent: {spelt}\n" in content and len(losses) == ("%" in spelt)
    assert read_corpus(tmp_path / "a.yml") == [utterance]


MARKDOWN = """\
<!-- ## intent:old
- gone -->
## intent: fly
- to [NYC](city:New York) <!-- a note -->
* from [Oslo]{"entity": "city", "role": "from"}

## lookup:city
data/cities.txt
- Bergen

##intent:faq/hours
  + open <!-- when
"""


@pytest.mark.parametrize(("name", "format"), [("nlu.md", None), ("piped", "rasa")])
def test_markdown(read, notices, name, format):
    assert read(name, MARKDOWN.replace("\n", "\r\n"), format=format) == [
        ("to NYC", "fly", [("NYC", "city")]),
        ("from Oslo", "fly", [("Oslo", "@from.city")]),
        ("open <!-- when", "faq/hours", ()),
    ]
    assert +notices == {
        "lines that are no examples skipped, as Rasa does": 1,
        "known values of slots not used": 2,
    }


def test_other_markdown_is_not_taken_for_examples(read, refusal):
    assert "line 11: expected an" in refusal("a.md", MARKDOWN.replace("##intent", "## intnet"))
    assert "--from (format) to lines" in refusal("a.md", "# Notes\n- buy milk\n")
    assert read("stories.md", "## happy path\n* greet\n  - utter_greet\n") == []
