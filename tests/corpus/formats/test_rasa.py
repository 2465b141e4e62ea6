import json

import pytest

from viraal_pipeline.corpus.formats import read_corpus, write_corpus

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
        "synonym values",
        "example lines without a dash skipped, as Rasa does",
        *("synonyms", "regexes", "metadata blocks", "stories"),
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
