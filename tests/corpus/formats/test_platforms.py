import json
import shutil
import zipfile

import pytest

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import platforms, read_corpus
from viraal_pipeline.corpus.utterance import Span
from viraal_pipeline.labelling.exchange.folders import files_in

TEXT = "😀 fly to Oslo"  # Oslo is at 9-13 in code points, and at 10-14 in UTF-16 units
FLY = [(TEXT, "fly", [("Oslo", "city")])]
PHRASE = {
    "data": [
        {"text": "😀 fly", "meta": "@sys.ignore"},
        {"text": " to "},
        {"text": "Oslo", "alias": "city", "meta": "@sys.geo-city"},
    ],
    "isTemplate": False,
}
CHUNKS = [{"text": "😀 fly to "}, {"text": "Oslo", "entity": "place", "slot_name": "city"}]


def utterance(*entities, text=TEXT, **others):
    return {"text": text, "intent": "fly", "entities": entities, **others}


def at(name, start, end, **others):
    return {"entity": name, "startPos": start, "endPos": end, **others}


def luis(*utterances, **others):
    return {"luis_schema_version": "7.0.0", "utterances": utterances, **others}


def clu(*utterances, **others):
    return {"projectFileVersion": "2022-05-01", "assets": {"utterances": utterances}, **others}


def watson(*examples, **others):
    return {"intents": [{"intent": "fly", "examples": examples}], **others}


CLU_UTTERANCE = utterance({"category": "city", "offset": 10, "length": 4})
EXPORTS = [
    ("luis", luis(utterance(at("city", 10, 13, children=None)))),
    ("luis", [utterance(at("city", 10, 13))]),
    ("luis", luis(utterance(at("city", 9, 12)))),  # as a Python script counts
    ("clu", clu(CLU_UTTERANCE)),
    ("clu", [CLU_UTTERANCE]),
    ("watson", watson({"text": TEXT, "mentions": [{"entity": "city", "location": [10, 14]}]})),
    ("snips", {"intents": {"fly": {"utterances": [{"data": CHUNKS}]}}}),
    ("snips", {"fly": [{"data": [CHUNKS[0], {"text": "Oslo", "entity": "city"}]}]}),
    ("dialogflow", {"name": "fly", "userSays": [PHRASE]}),
]


@pytest.mark.parametrize(("format", "export"), EXPORTS)
def test_an_export_is_read_with_no_flag_or_by_its_name(read, format, export):
    assert read("a.json", json.dumps(export, indent=1)) == FLY
    assert read("a.json", json.dumps(export)) == FLY
    assert read("piped", json.dumps(export), format=format) == FLY
    assert read("a.json", json.dumps(export), labels=False) == [(TEXT, None, None)]


def test_offsets_that_fit_two_ways_are_refused_with_flags_that_work(read, refusal):
    app = json.dumps(luis(utterance(at("city", 3, 4), text="😀明天上海天气")))

    assert "--offsets utf16 (offsets) or --offsets code_points" in refusal("a.json", app)
    assert read("a.json", app, offsets="utf16")[0][2] == [("天上", "city")]
    assert read("a.json", app, offsets="code_points")[0][2] == [("上海", "city")]


def test_of_nested_entities_the_parts_are_slots(read, notices):
    city = at("city", 10, 13)
    app = luis(
        utterance(at("trip", 3, 13, children=[at("to", 7, 13, children=[city])])),
        utterance(at("order", 10, 13), city | {"role": "to"}, at("verb", 3, 5)),
        composites=[{"name": "order"}],
    )

    assert [slots for _, _, slots in read("a.json", json.dumps(app))] == [
        [("Oslo", "trip.to.city")],
        [("fly", "verb"), ("Oslo", "@to.city")],
    ]
    assert notices == {"entities around another entity left out": 3}


def test_keep_chooses_a_language_or_a_split(rows):
    project = clu(
        utterance(text="a"),
        utterance(text="b", language="fr", dataset="Test"),
        metadata={"language": "en-us"},
    )

    def kept(**options):
        return [row.utterance.text for row in rows("a.json", json.dumps(project), **options)]

    assert kept() == ["a", "b"]
    assert kept(keep_column="language", keep_value="EN-US") == ["a"]
    assert kept(keep_column="dataset", keep_value="test") == ["b"]


def test_watson_without_mentions_says_nothing_of_slots(read, notices):
    workspace = watson(
        *({"text": text} for text in ("to Oslo", "to @city", "mail a@city or @bob")),
        entities=[{"entity": "city"}],
        counterexamples=[{"text": "sing"}],
        actions=[{"title": "Book a flight", "condition": {"intent": "fly"}}],
    )

    assert read("a.json", json.dumps({"type": "action", "workspace": workspace})) == [
        ("to Oslo", "Book a flight", None),
        ("mail a@city or @bob", "Book a flight", None),
        ("sing", "out_of_scope", None),
    ]
    assert notices["templates not used"] == 1


def test_snips_yaml_has_the_name_before_the_value(read, notices):
    content = (
        "type: entity\nname: place\nvalues: [Oslo]\n---\ntype: intent\nname: fly\nutterances:\n"
        "  - 😀 fly to [city:place](Oslo)\n  - fly to [city]\n---\n"
    )

    assert read("a.yaml", content) == FLY
    assert notices["templates not used"] == 1


@pytest.mark.parametrize(
    ("export", "cause"),
    [
        (luis(utterance(at("city", 10, 14))), "utterance 1: slot city (10-15) lies outside"),
        (luis(utterance(at("a", 3, 8), at("b", 7, 13))), "utterance 1: slots a (2-8) and b"),
        (luis(utterance(), {"intent": "a"}), "utterances, item 2, text: field required"),
        (luis(utterance(at("city", "Oslo", 3))), "entities, item 1, startPos: input should be"),
        (luis(utterance(at("city", 3, 3)), luis_schema_version="1.3.0"), "count tokens"),
        (clu(CLU_UTTERANCE, stringIndexType="TextElement_V8"), "stringIndexType"),
        ({"interactionModel": {"languageModel": {}}}, "templates"),
        ([PHRASE], "name it INTENT_usersays_LANGUAGE.json"),
    ],
)
def test_a_bad_export_is_refused_by_its_cause(refusal, export, cause):
    message = refusal("a.json", json.dumps(export))

    assert cause in message and "Oslo" not in message


def folder_of(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return root


@pytest.fixture
def agent(tmp_path):
    template = {"data": [{"text": "to @sys.geo-city:city"}], "isTemplate": True}
    files = {
        "agent.json": {"language": "en"},
        "entities/city_entries_en.json": [{"value": "Oslo"}],
        "intents/fly_.json": {"name": "fly?"},
        "intents/fly__usersays_en.json": [PHRASE, template],
        "intents/fly__usersays_pt-br.json": [{"data": [{"text": "voar"}]}],
        "intents/._fly__usersays_en.json": "\0 what a Mac leaves",
        "intents/fallback.json": {"name": "fallback", "auto": True, "responses": []},
    }
    return folder_of(tmp_path / "agent", files)


@pytest.fixture
def project(tmp_path):
    nlu = "nlu:\n- intent: a\n  examples: |\n    - %s\n"
    files = {
        "config.yml": "pipeline: []",
        "tests/test_nlu.yml": nlu % "a test",
        "data/.old/nlu.yml": nlu % "hidden",
        "data/a/nlu.yml": nlu % "yaml",
        "data/b.md": "## intent:a\n- markdown\n",
        "data/c.json": {"rasa_nlu_data": {"common_examples": [{"text": "json", "intent": "a"}]}},
        "data/rules.yml": "rules:\n- rule: a\n",
    }
    return folder_of(tmp_path / "project", files)


def zips_of(folder):
    """As the platform makes it, and as a person does, with the folder inside."""
    yield shutil.make_archive(folder.with_name("flat"), "zip", folder)
    yield shutil.make_archive(folder.with_name("nested"), "zip", folder.parent, folder.name)


def test_a_dialogflow_agent_reads_the_same_as_folder_zip_and_files(agent):
    first, second = corpus = read_corpus(agent)

    assert (first.text, first.intent, first.slots) == (TEXT, "fly?", (Span(9, 13, "city"),))
    assert (second.id, second.text, second.slots) == ("2", "voar", ())
    assert [read_corpus(path) for path in zips_of(agent)] == [corpus, corpus]
    singly = [
        u for path in files_in(agent.parent) if agent in path.parents for u in read_corpus(path)
    ]
    assert [(u.text, u.intent) for u in singly] == [(u.text, u.intent) for u in corpus]
    kept = read_corpus(agent, keep_column="language", keep_value="pt-br")
    assert [u.text for u in kept] == ["voar"]


def test_a_rasa_project_gives_its_training_data_alone(project):
    corpus = read_corpus(project)

    assert [(u.id, u.text) for u in corpus] == [("1", "yaml"), ("2", "markdown"), ("3", "json")]
    assert [read_corpus(path) for path in (project / "data", *zips_of(project))] == [corpus] * 3
    assert [path.name for path in platforms.example_files(project)] == ["nlu.yml", "b.md", "c.json"]


def test_a_linked_folder_of_examples_is_read_once(project, tmp_path):
    shared = folder_of(tmp_path / "shared", {"nlu.md": "## intent:a\n- linked\n"})
    (project / "common").symlink_to(shared)
    (project / "data/shared").symlink_to(shared)
    (shared / "circle").symlink_to(shared)

    assert [u.text for u in read_corpus(project)] == ["yaml", "markdown", "json", "linked"]


def test_a_fault_in_a_zip_names_its_file(agent):
    (agent / "intents/fly__usersays_en.json").write_text('[\n{"data": ')

    with pytest.raises(InputError, match=r"flat.zip/intents/fly__usersays_en.json: line 2: not v"):
        read_corpus(next(zips_of(agent)))


def test_a_zip_that_is_no_export_or_too_large_is_refused(refusal, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "made", "w") as archive:
        archive.writestr("chats.csv", "text\nhi\n")
    content = (tmp_path / "made").read_bytes()

    assert "Dialogflow ES agent; unpack it and name a file in it" in refusal("a.zip", content)
    assert "is damaged" in refusal("a.zip", content[:40])
    monkeypatch.setattr(platforms.bundle, "MAX_WHOLE_SIZE", 0)
    assert "over the limit" in refusal("a.zip", content)


@pytest.mark.parametrize(
    "name",
    [
        *("rasa_folder", "rasa_markdown.md", "dialogflow_agent", "book_repair_usersays_en.json"),
        *("luis_app.json", "clu_project.json", "watson_workspace.json", "snips_dataset.json"),
    ],
)
def test_the_shared_cases_give_their_rows(shared_data, name):
    path = shared_data.parent / "cases" / name

    def labels(path):
        return sorted((u.text, u.intent, u.slots) for u in read_corpus(path))

    assert labels(path) == labels(path.with_suffix(".expected.jsonl"))
