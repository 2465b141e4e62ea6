import json
import shutil
from collections import Counter

import pytest
from click.testing import CliRunner

from viraal_pipeline.commands.convert import convert
from viraal_pipeline.corpus.formats import ReadOptions, iter_utterances
from viraal_pipeline.corpus.utterance import text_key
from viraal_pipeline.corpus.values import ValueLists
from viraal_pipeline.labelling.exchange.folders import read_labels
from viraal_pipeline.labelling.store.scheme import Scheme

NEW_YORK = {"New York": ["NYC"], "Oslo": []}
LISTED = [{"value": "New York", "synonyms": ["New York", "NYC"]}, {"value": "Oslo"}]
RASA = """nlu:
- intent: fly
  examples: |
    - from [nyc]{"entity": "city", "role": "from"} to [Rome](city) on [Mon](day:Monday)
- intent: nlu_fallback
  examples: |
    - sing
"""
RASA_LISTS = """nlu:
- lookup: city
  examples: |
    - NYC
    - Oslo
- synonym: New York
  examples: |
    - NYC
"""
RASA_JSON = {
    "common_examples": [{"text": "sing", "intent": "nlu_fallback"}],
    "entity_synonyms": [{"value": "New York", "synonyms": ["NYC"]}],
    "lookup_tables": [
        {"name": "city", "elements": ["NYC", "Oslo"]},
        {"name": "b", "elements": "b.txt"},
    ],
}
LUIS = {
    "luis_schema_version": "7.0.0",
    "utterances": [{"text": "sing", "intent": "None"}],
    "entities": [
        {"name": "trip", "children": [{"name": "to", "features": [{"modelName": "city"}]}]}
    ],
    "closedLists": [
        {
            "name": "city",
            "subLists": [{"canonicalForm": "New York", "list": ["NYC"]}, {"canonicalForm": "Oslo"}],
        }
    ],
}
SUBLISTS = [{"listKey": "New York", "synonyms": [{"values": ["NYC"]}]}, {"listKey": "Oslo"}]
CLU = {
    "utterances": [{"text": "sing", "intent": "None"}],
    "entities": [{"category": "city", "list": {"sublists": SUBLISTS}}, {"category": "day"}],
}
WATSON = {
    "intents": [],
    "counterexamples": [{"text": "sing"}],
    "entities": [
        {"entity": "city", "values": LISTED},
        {"entity": "code", "values": [{"value": "zip", "patterns": ["[0-9]{5}"]}]},
    ],
}
CHUNK = {"text": "Oslo", "entity": "place", "slot_name": "city"}
SNIPS = {
    "intents": {"out_of_scope": {"utterances": [{"data": [{"text": "sing"}]}, {"data": [CHUNK]}]}},
    "entities": {"place": {"data": LISTED}, "snips/number": {}},
}
MARKED = [{"text": "Oslo", "alias": "city", "meta": "@place"}, {"text": "7", "meta": "@code"}]
DIALOGFLOW = {
    "agent.json": {},
    "entities/place.json": {"name": "place"},
    "entities/place_entries_en.json": [*LISTED, {"value": "@sys.geo-city:town"}],
    "entities/code.json": {"isRegexp": True},
    "entities/code_entries_en.json": [{"value": "[0-9]+"}],
    "intents/fly_usersays_en.json": [{"data": MARKED}],
    "intents/Default.json": {"name": "Default", "fallbackIntent": True},
    "intents/Default_usersays_en.json": [{"data": [{"text": "sing"}]}],
}
MARKDOWN = (
    "## intent:nlu_fallback\n- sing\n## lookup:city\n- NYC\n- Oslo\n## synonym: New York\n- NYC"
)


def export_in(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder / next(iter(files)) if len(files) == 1 else folder


@pytest.mark.parametrize(
    ("files", "others"),
    [
        (
            {"config.yml": "", "data/a.yml": RASA_LISTS, "data/b.yml": RASA},
            {"@from.city": NEW_YORK, "day": {"Monday": ["Mon"]}},
        ),
        ({"a.md": MARKDOWN}, {}),
        ({"a.json": {"rasa_nlu_data": RASA_JSON}}, {}),
        (DIALOGFLOW, {}),
        ({"a.json": LUIS}, {"trip.to": NEW_YORK}),
        ({"a.json": {"projectFileVersion": "1", "assets": CLU}}, {}),
        ({"a.json": WATSON}, {}),
        ({"a.json": SNIPS}, {}),
    ],
)
def test_an_export_brings_its_values_and_its_out_of_scope(tmp_path, files, others):
    export = export_in(tmp_path / "labels/export", files)
    zipped = (
        [tmp_path / shutil.make_archive(tmp_path / "a", "zip", export)] if export.is_dir() else []
    )
    expected = {"city": NEW_YORK, **others}

    for path in (export, *zipped):
        rows = list(iter_utterances(path, ReadOptions(), Counter(), values=(lists := ValueLists())))
        assert lists.by_slot() == expected
        assert [row.intent for row in rows if row.text == "sing"] == ["out_of_scope"]
    handed_in = read_labels(tmp_path / "labels", ReadOptions())
    assert handed_in.lists.by_slot() == expected
    assert not [warning for warning in handed_in.warnings if "holds no label" in warning]


def test_a_synonym_that_no_entity_has_serves_all_as_in_rasa(tmp_path):
    export_in(tmp_path, {"a.yml": RASA + "- synonym: large\n  examples: |\n    - XL\n"})

    values = read_labels(tmp_path, ReadOptions()).lists.by_slot()

    assert [slot for slot in values if values[slot]["large"] == ["XL"]] == [
        "@from.city",
        "city",
        "day",
    ]


def test_convert_says_that_values_stay_behind_and_how_to_keep_them(tmp_path):
    export, scheme = export_in(tmp_path, {"a.json": WATSON}), tmp_path / "scheme.yml"
    scheme.write_text("# ours\nvalues:\n  city: [new york, 007]  # by hand\n")
    command = [str(export), str(tmp_path / "out.jsonl")]

    assert "keep them with --values" in CliRunner().invoke(convert, command).output
    for _ in range(2):
        printed = CliRunner().invoke(convert, [*command, "--values", str(scheme)]).output
        assert "Wrote 2 known values" in printed
    assert Scheme.read(scheme).values == {"city": {"new york": ["NYC"], "007": [], "Oslo": []}}
    assert "# ours" in scheme.read_text() and "# by hand" in scheme.read_text()

    before = export.read_bytes()
    assert CliRunner().invoke(convert, [*command, "--values", str(export)]).exit_code == 1
    assert export.read_bytes() == before


def test_a_message_keeps_its_numbers_and_takes_its_values_with_it(tmp_path):
    examples = ["ring [555 123 4567](phone:5551234567)", "I am [Xav](name:Xaver)", "[NYC](city:NY)"]
    lines = "".join(f"    - {example}\n" for example in examples)
    (tmp_path / "nlu.yml").write_text(f"nlu:\n- intent: tell\n  examples: |\n{lines}")

    lists = read_labels(tmp_path, ReadOptions()).lists

    assert lists.by_slot() == {"name": {"Xaver": ["Xav"]}, "city": {"NY": ["NYC"]}}
    assert lists.by_slot({text_key("I am Xav")}) == {"city": {"NY": ["NYC"]}}
