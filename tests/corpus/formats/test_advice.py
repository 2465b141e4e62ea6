"""Files as other tools write them: each gives its rows, or a refusal whose advice gives them."""

import json
import re
import shlex

import pyarrow.parquet
import pytest
from click.testing import CliRunner

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands.convert import convert
from viraal_pipeline.corpus.formats import read_corpus
from viraal_pipeline.datasets.corpora import SourceDataset
from viraal_pipeline.labelling.exchange.folders import Pool, read_labels
from viraal_pipeline.labelling.round.settings import Labelling

TEXT = "fly to Oslo"
CITY = {"start": 7, "end": 11, "label": "city"}
SLOTS = [("Oslo", "city")]
BOTH, INTENT, ONLY_SLOTS = [(TEXT, "fly", SLOTS)], [(TEXT, "fly", None)], [(TEXT, None, SLOTS)]
RAW = [(TEXT, None, None)]
TAGS = ["O", "O", "B-city"]
FLAGS = re.compile(r"(?: ?--[\w-]+ (?:'[^']*'|\S+) \([\w, ]+\))+")


def seen(utterances):
    return [
        (u.text, u.intent, u.slots and [(u.text[s.start : s.end], s.label) for s in u.slots])
        for u in utterances
    ]


def outcomes(path, out, flags=()):
    """By the flags that it took, the rows that each piece of advice leads to."""
    result = CliRunner().invoke(convert, [str(path), str(out), *flags], catch_exceptions=False)
    if result.exit_code == 0:
        return {" ".join(flags): read_corpus(out)}
    advised = [re.sub(r"\([\w, ]+\)", "", each) for each in FLAGS.findall(result.output)]
    advised = [shlex.split(each) for each in dict.fromkeys(advised) if "NAME" not in each]
    assert advised and len(flags) < 4, result.output
    assert not any(" ".join(each) in " ".join(flags) for each in advised), result.output
    return {k: v for each in advised for k, v in outcomes(path, out, [*flags, *each]).items()}


def one(**record):
    return [{"text": TEXT, **record}]


def doc(value):
    return json.dumps(value, indent=1)


def quoted(cell):
    return '"' + str(cell).replace('"', '""') + '"'


CHAT = [{"role": "user", "content": TEXT}, {"role": "assistant", "content": "When?"}]
LINKS = "see [our page](help/faq),ask\n" * 2 + "hi,greet\n" * 48
RARE = "fly to [Oslo](city),fly\n" + "hi,greet\n" * 99
# A name, its content, the flags that the advice must give, and the first rows.
CASES = [
    # Slots
    ("a.jsonl", one(spans=[CITY]), "", ONLY_SLOTS),
    ("a.jsonl", one(intent="fly", label=[CITY]), "", BOTH),
    ("a.jsonl", one(label=[[7, 11, "city"]], cats=["fly"]), "", BOTH),
    (
        "a.jsonl",
        one(annotations=[{"start_offset": 7, "end_offset": 11, "label": "city"}]),
        "",
        ONLY_SLOTS,
    ),
    ("a.jsonl", one(intents=["fly"], slots={"city": {"span": [7, 11]}}), "", BOTH),
    ("a.jsonl", [[TEXT, {"entities": [[7, 11, "city"]]}]] * 2, "", ONLY_SLOTS),
    (
        "a.jsonl",
        one(entities=[{"entity": "city", "start": 2, "stop": 2, "text": "Oslo"}]),
        "",
        ONLY_SLOTS,
    ),
    ("a.jsonl", one(intent="fly", mentions=[CITY]), "--slots-column mentions", BOTH),
    ("a.jsonl", one(nlu={"found": [CITY]}), "--slots-column nlu.found", ONLY_SLOTS),
    ("a.jsonl", one(slots=[{"b": 7, "e": 11, "t": "city"}]), "--span-keys b,e,t", ONLY_SLOTS),
    (
        "a.jsonl",
        one(slots=[{"offset": 7, "length": 4, "type": "city"}]),
        "--span-keys offset,length,type",
        ONLY_SLOTS,
    ),
    (
        "a.jsonl",
        one(ents=[{"startPos": 7, "endPos": 10, "entity": "city"}]),
        "--slots-column ents --span-keys startPos,endPos,entity",
        ONLY_SLOTS,
    ),
    ("a.jsonl", one(entities={"hashtags": ["x"]}), "--ignore-column entities", RAW),
    ("a.jsonl", one(slot_values={"city": "Oslo"}), "--slots-column slot_values", ONLY_SLOTS),
    (
        "a.csv",
        f"text,intent,marked\n{TEXT},fly,fly to [city : Oslo]",
        "--slots-column marked",
        BOTH,
    ),
    (
        "a.csv",
        "question,answer_annotation\nAsk to fly,fly to [city : Oslo]",
        "--text-column answer_annotation",
        ONLY_SLOTS,
    ),
    ("a.jsonl", one(entities=[{"entity": "city", "value": "oslo"}]), "", ONLY_SLOTS),
    ("a.jsonl", one(slots={"city": "Rome"}), "--ignore-column slots", RAW),
    ("a.jsonl", one(label=[["city", 7, 11]]), "", ONLY_SLOTS),
    ("a.jsonl", one(label=[[7, 11]]), "--ignore-column label", RAW),
    (
        "a.jsonl",
        one(entities=[{"start": 7, "end": 11, "entity": "city", "role": "to"}]),
        "",
        [(TEXT, None, [("Oslo", "@to.city")])],
    ),
    # Tokens and tags
    ("a.jsonl", one(intent=TAGS), "", ONLY_SLOTS),
    ("a.jsonl", [{"tokens": TEXT.split(), "labels": [3, 1, 2]}], "--ignore-column labels", RAW),
    ("a.csv", "text,labels\nhi,O\nhi you,O O", "", [("hi", None, ()), ("hi you", None, ())]),
    ("a.csv", "text,label\nto,O\nOslo,B-city", "--ignore-column label", [("to", None, None)]),
    ("a.jsonl", [{"tokens": TEXT.split(), "ner_tags": TAGS, "intent": "fly"}], "", BOTH),
    ("a.jsonl", [{"words": TEXT.split(), "tags": TAGS}], "", ONLY_SLOTS),
    (
        "a.jsonl",
        [{"text": "hi", "labels": ["O"]}, *one(labels=TAGS)],
        "",
        [("hi", None, ()), *ONLY_SLOTS],
    ),
    (
        "a.jsonl",
        [{"text": "to Oslo!", "tokens": ["to", "Oslo", "!"], "labels": ["O", "B-city", "O"]}],
        "",
        [("to Oslo!", None, SLOTS)],
    ),
    (
        "a.jsonl",
        [{"toks": TEXT.split(), "out": TAGS}],
        "--text-column toks --slots-column out",
        ONLY_SLOTS,
    ),
    ("a.jsonl", [{"tokens": TEXT.split(), "ner_tags": [0, 0, 1]}], "--ignore-column ner_tags", RAW),
    ("a.jsonl", one(labels=[0, 0, 2]), "--ignore-column labels", RAW),
    ("a.csv", f"text,labels\n{TEXT},O O B-city", "", ONLY_SLOTS),
    ("a.csv", f"tokens,ner_tags\n{quoted(TEXT.split())},['O' 'O' 'B-city']", "", ONLY_SLOTS),
    (
        "a.conll",
        "to _ O\nNew York _ B-city\nnow _ O\n",
        "",
        [("to New York now", None, [("New York", "city")])],
    ),
    # Intents
    ("a.jsonl", one(cats={"fly": 1.0, "greet": 0.0}), "", INTENT),
    ("a.jsonl", one(intent={"name": "fly"}), "", INTENT),
    ("a.jsonl", one(label=["e-mail"]), "", [(TEXT, "e-mail", None)]),
    ("a.csv", f"text,labels\n{TEXT},{quoted(['go', 'fly'])}", "", [(TEXT, "fly#go", None)]),
    ("a.jsonl", one(topic="fly"), "--intent-column topic", INTENT),
    ("a.jsonl", one(goldLabel="fly"), "--intent-column goldLabel", INTENT),
    ("a.jsonl", one(meta={"intent": "fly"}), "--intent-column meta.intent", INTENT),
    (
        "a.csv",
        f"text,intent,Corrected intent\n{TEXT},go,fly",
        "--intent-column Corrected intent",
        INTENT,
    ),
    ("a.csv", f"text,intent,label\n{TEXT},,fly", "--intent-column label", INTENT),
    ("a.jsonl", one(cats={"fly": 0.8, "greet": 0.2}), "--ignore-column cats", RAW),
    ("a.jsonl", one(fly=1, greet=0, labels=[1, 0]), "", INTENT),
    ("a.jsonl", one(greet=0, fly=1, labels=["1", "0"]), "", INTENT),
    ("a.csv", f"text,labels\n{TEXT},[0. 1. 0.]", "--one-hot yes", [(TEXT, "1", None)]),
    ("a.jsonl", one(labels=[0, 1, 0]), "--one-hot yes", [(TEXT, "1", None)]),
    ("a.csv", f"text,fly,greet\n{TEXT},1,0\nhi,0,1", "--one-hot yes", INTENT),
    (
        "a.jsonl",
        one(annotations=[{"label": "fly", "user": 1}]),
        "--intent-column annotations",
        INTENT,
    ),
    (
        "a.json",
        doc(one(annotation_id=1, request="fly", label=[CITY])),
        "--intent-column request",
        BOTH,
    ),
    ("a.jsonl", one(detected_intent="fly"), "--intent-column detected_intent", INTENT),
    ("a.jsonl", one(intent="go", correct_intent="fly"), "--intent-column correct_intent", INTENT),
    ("a.csv", f"text,fly,hi,pay\n{TEXT},1,0,0\na,0,1,0\nb,0,0,1\nc,0,0,0", "--one-hot yes", INTENT),
    ("a.csv", f"text,read,late\n{TEXT},1,0\na,1,0\nb,1,1", "", RAW),
    (
        "a.json",
        doc(
            one(annotation_id=1, channel="web", intent="fly") + one(annotation_id=2, channel="web")
        ),
        "",
        INTENT + RAW,
    ),
    ("a.csv", f'text,labels\n{TEXT},"0,1,0"', "--one-hot yes", [(TEXT, "1", None)]),
    ("a.csv", f'text,labels\n{TEXT},"O, O, B-city"', "", ONLY_SLOTS),
    ("a.csv", f"text,intent,gold\n{TEXT},go,fly", "--intent-column gold", INTENT),
    ("a.csv", f"text,intent,correction\n{TEXT},go,fly", "--intent-column correction", INTENT),
    # Nested JSON
    ("a.json", doc({"text": [TEXT, "hi"], "label": ["fly", "greet"]}), "", INTENT),
    ("a.json", doc({"text": {"0": TEXT}, "label": {"0": "fly"}}), "", INTENT),
    ("a.json", doc({"columns": ["text", "label"], "data": [[TEXT, "fly"]]}), "", INTENT),
    (
        "a.json",
        doc([{"data": {"text": TEXT, "label": "fly"}, "annotations": []}]),
        "--intent-column data.label",
        INTENT,
    ),
    ("a.json", doc({"name": "x", "labels": ["fly"], "rows": one(intent="fly")}), "", INTENT),
    ("a.json", doc({"data": {"rows": one(intent="fly")}}), "", INTENT),
    ("a.json", doc({"utterances": [TEXT]}), "", RAW),
    (
        "a.json",
        doc({"messages": [{"text": ["fly to ", {"type": "bold", "text": "Oslo"}]}]}),
        "",
        RAW,
    ),
    ("a.jsonl", [{"message": {"text": TEXT}, "intent": "fly"}], "", INTENT),
    ("a.jsonl", [{"data": {"text": TEXT}, "label": "fly"}], "", INTENT),
    ("a.jsonl", [{"id": 1, "data": TEXT, "label": ["fly"]}], "", INTENT),
    ("a.jsonl", [{"id": "c1", "messages": CHAT}], "--keep role=user", RAW),
    ("a.jsonl", [{"intent": "fly", "turns": one()}], "--intent-column outer.intent", INTENT),
    ("a.jsonl", [{"id": "c1", "said": TEXT}], "--text-column said", RAW),
    (
        "a.jsonl",
        [{"log": [{"event": {"said": TEXT}}]}],
        "--records log --text-column event.said",
        RAW,
    ),
    ("a.json", doc({"message": "ok", "rows": one()}), "--records rows", RAW),
    ("a.json", doc({"train": one(), "test": [{"text": "hi"}]}), "--records train", RAW),
    ("a.json", doc({f"c{n}": {"log": one()} for n in range(9)}), "--records *.log", RAW * 9),
    ("a.json", doc({"train": [[TEXT, "fly"]]}), "--records train --columns text,intent", INTENT),
    (
        "a.json",
        doc({"fly": [TEXT], "greet": ["hi"]}),
        "--records * --intent-column list_name",
        INTENT,
    ),
    (
        "a.json",
        doc([{"tag": "fly", "patterns": [TEXT]}]),
        "--records patterns --intent-column tag",
        INTENT,
    ),
    ("a.json", doc([{"data": {"a": "x", "b": TEXT}, "annotations": []}]), "--text-column b", RAW),
    # No header
    ("a.csv", f"1,{TEXT},fly\n2,to Rome now,fly\n", "--columns _,text,intent", INTENT),
    ("a.csv", f"1,{TEXT},3\n2,tokens,id\n", "--columns _,text,_", RAW),
    ("a.csv", f"{TEXT},fly\nhi,greet\n", "--columns text,intent", [*INTENT, ("hi", "greet", None)]),
    ("a.csv", f"fly;{TEXT}\ngreet;hi, you\n", "--columns intent,text", INTENT),
    ("a.tsv", f"2024-05-01\tu7\t{TEXT}\n", "--columns _,_,text", RAW),
    (
        "a.csv",
        f"{TEXT},fly\nquestion,ask\nhi,greet\n",
        "--columns text,intent",
        [*INTENT, ("question", "ask", None)],
    ),
    (
        "a.csv",
        "question,ask\nhelp me now,ask\n",
        "--columns text,intent",
        [("question", "ask", None)],
    ),
    ("a.csv", f"{TEXT}\nmessage\nhi\n", "--columns text", [*RAW, ("message", None, None)]),
    ("a.csv", f"user,message\nuser,{TEXT}\nbot,yes\n", "", RAW),
    ("a.csv", f"agent,content,Sent at\nagent,{TEXT},9\n", "", RAW),
    ("a.csv", f"From,2024,to 2025\nsender,message,createdAt\nanna,{TEXT},9\n", "", RAW),
    ("a.csv", f"Our chats\nmessage_text\n{TEXT}\n", "", RAW),
    (
        "a.csv",
        "question,agent\nput me through,agent\n",
        "--columns text,intent",
        [("question", "agent", None)],
    ),
    # Rows that a review turned down
    ("a.csv", f"text,intent,Review status\n{TEXT},go,Rejected\n{TEXT},fly,ok", "", RAW + INTENT),
    ("a.csv", f"text,intent,status\nhi,go,rejected\n{TEXT},fly,ok", "--keep status=ok", INTENT),
    ("a.jsonl", one(intent="fly", status="discarded"), "--ignore-column status", INTENT),
    ("a.jsonl", one(status="rejected"), "", RAW),
    ("a.jsonl", one(status=1, greet=0, labels=[1, 0]), "", [(TEXT, "status", None)]),
    # Brackets
    (
        "a.csv",
        "text,intent\n" + "".join(f"[{c}](to city),fly\n" for c in "ABC") + "hi,greet\n" * 99,
        "--brackets slots",
        [("A", "fly", [("A", "to city")])],
    ),
    (
        "a.csv",
        "text,intent\n" + LINKS,
        "--brackets text",
        [("see [our page](help/faq)", "ask", None)],
    ),
    (
        "a.csv",
        "text,intent\n" + LINKS.replace("help/", "example.com/"),
        "",
        [("see [our page](example.com/faq)", "ask", None)],
    ),
    ("a.csv", "text,intent\n" + RARE, "--brackets slots", [*BOTH, ("hi", "greet", ())]),
    (
        "a.csv",
        "text,intent\n" + RARE + "[Rome](city),fly\n[Bern](city),fly\n" + "a,b\n" * 99,
        "",
        BOTH,
    ),
    (
        "a.csv",
        "text,intent\n[Oslo](city) [map](www.a.no),fly",
        "",
        [("Oslo [map](www.a.no)", "fly", SLOTS)],
    ),
    ("a.csv", "text,intent\n" + "fly to [city: Oslo],fly\n" * 2, "--brackets slots", BOTH),
    ("a.csv", "text\nfly to [Oslo](city)\n[Rome](city)", "--brackets slots", ONLY_SLOTS),
    (
        "a.csv",
        "text,intent\n" + quoted('[Oslo]{"entity": "city", "role": "to"}') + ",fly",
        "",
        [("Oslo", "fly", [("Oslo", "@to.city")])],
    ),
    # Offsets
    ("a.jsonl", one(entities=[CITY | {"end": 10, "value": "Oslo"}]), "", ONLY_SLOTS),
    ("a.jsonl", one(entities=[CITY | {"end": 10}]) * 2, "--offsets inclusive", ONLY_SLOTS),
    (
        "a.jsonl",
        [{"text": "😀明天上海天气", "label": [[4, 6, "city"]]}],
        "--offsets utf16",
        [("😀明天上海天气", None, [("上海", "city")])],
    ),
]


@pytest.mark.parametrize(("name", "content", "flags", "rows"), CASES)
def test_a_file_is_read_or_every_piece_of_advice_works(save, tmp_path, name, content, flags, rows):
    found = outcomes(save(name, content), tmp_path / "out.jsonl")

    assert flags in found
    assert seen(found[flags])[: len(rows)] == rows


@pytest.mark.parametrize(("name", "content", "flags", "rows"), [case for case in CASES if case[2]])
def test_the_advice_also_works_as_parameters(save, tmp_path, name, content, flags, rows):
    def loads(corpus):
        try:
            return [seen(SourceDataset(str(tmp_path), corpus=corpus).load().train)[: len(rows)]]
        except Exception as error:
            message = str(error)
        assert "--" not in message and len(corpus) < 4, message
        choices = re.findall(r"(?:[ ,]corpus\.\w+=(?:'[^']*'|[^\s;]*[\w*]|\.))+", message)
        pairs = [re.findall(r"corpus\.(\w+)='?((?<=')[^']*|[^\s,]*)", each) for each in choices]
        advised = [dict(each) for each in pairs if "NAME" not in dict(each).values()]
        return [found for each in advised for found in loads(corpus | each)]

    assert rows in loads({"train": str(save(name, content))})


def test_the_shared_cases_give_their_rows(shared_data, tmp_path):
    names = (
        *("prodigy_", "label_studio_", "tokens_", "text_with", "nlupp", "spacy_", "wrapped_"),
        *("nested_", "telegram_", "doccano_", "watson_headerless", "headerless_", "one_", "conll_"),
    )
    cases = (shared_data.parent / "cases").iterdir()
    paths = [path for path in cases if path.name.startswith(names) and "expected" not in path.name]
    flags = {"nested_chats": "--keep role=user"}
    flags |= dict.fromkeys(
        ("watson_headerless", "headerless_word_as_header"), "--columns text,intent"
    )

    assert len(paths) >= 16
    for path in paths:
        found = outcomes(path, tmp_path / "out.jsonl")[flags.get(path.stem, "")]
        assert seen(found) == seen(read_corpus(path.with_suffix(".expected.jsonl"))), path.name


@pytest.mark.parametrize(
    "metadata",
    [
        {"timestamp": "2024-05-01T10:00:00Z", "user_id": 7, "channel": "web", "tokens": 12},
        {"is_user": 1, "is_bot": 0, "time_slot": "9-12", "entity_id": "e1", "answer": "See [a](b)"},
        {"attachments": [{"width": 1, "height": 2, "type": "png"}], "box": [[1, 2, 3]]},
        {"text_entities": [{"type": "plain", "text": TEXT}], "channel": {"topic": "help"}},
        {"predicted_intent": "go", "prediction": {"intent": "go", "slots": [CITY]}, "tags": []},
        {"intent": "fly", "category": "travel", "label": 3, "intent_confidence": 0.9},
        {"intent": "fly", "intents": ["Fly"], "ranking": [{"intent": "go"}], "in_scope": 1.0},
        {"intent": "fly", "detected_intent": "go", "bot_intent": "go", "previousIntent": "hi"},
        {"intent": "fly", "sentiment_label": "glad", "intent_group": "trips", "label_quality": "A"},
        {"intent": "fly", "intent_correct": "y", "available_slots": "9-12", "labels": {"env": "a"}},
        {"context": {"slots": {"name": "Anna"}, "intent": "hi"}, "config": {"labels": ["a"]}},
        {"intent": "fly", "intents": [{"intent": "go", "confidence": 0.1}]},
        {"slots": [CITY], "tags": TAGS, "chunk_tags": ["B-VP", "B-PP", "B-NP"]},
    ],
)
def test_metadata_is_not_refused(read, metadata):
    assert [row[0] for row in read("a.jsonl", one(**metadata) * 2)] == [TEXT] * 2


@pytest.mark.parametrize(("name", "content", "flags", "_"), CASES)
def test_a_pool_is_never_refused_for_its_labels(rows, name, content, flags, _):
    if not re.search("--records|--text-column|--keep|--columns", flags):
        assert not any(row.utterance.is_labelled for row in rows(name, content, labels=False))


def test_a_file_with_no_label_says_which_columns_it_has(read, notices):
    assert read("a.csv", f"text,Anliegen\n{TEXT},fly") == RAW
    assert notices == {"rows with no label; not read are Anliegen": 1}


def test_ignoring_a_column_of_other_files_leaves_a_sheet_whole(read):
    sheet = f"text,intent,annotated,done,other_view,new intent\n{TEXT},fly,,x,[{TEXT}](a),go"

    assert read("a.csv", sheet, ignore_columns=["intent", "New intent"]) == INTENT


def test_a_given_header_does_not_replace_a_real_one(read):
    assert read("a.csv", f"intent,text\nfly,{TEXT}", columns="text:intent") == INTENT
    assert read("a.txt", "hi, you\nbye\nthanks\n", columns="text,intent")[0][0] == "hi, you"


def test_parquet_has_the_same_mechanisms(tmp_path):
    path = tmp_path / "a.parquet"
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(one(topic="fly", audio=b"\0")), path)
    with pytest.raises(InputError, match="--intent-column topic"):
        read_corpus(path)

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([{"messages": CHAT}]), path)
    assert seen(read_corpus(path, keep_column="role", keep_value="user")) == RAW


def test_numbered_tags_take_their_names_from_hugging_faces_parquet(tmp_path):
    path = tmp_path / "a.parquet"
    table = pyarrow.Table.from_pylist([{"tokens": TEXT.split(), "ner_tags": [0, 0, 1]}])
    tags = {"feature": {"names": ["O", "B-city"], "_type": "ClassLabel"}, "_type": "Sequence"}
    about = json.dumps({"info": {"features": {"ner_tags": tags}}})
    pyarrow.parquet.write_table(table.replace_schema_metadata({"huggingface": about}), path)
    assert seen(read_corpus(path)) == ONLY_SLOTS

    pyarrow.parquet.write_table(table, path)
    with pytest.raises(InputError, match="to_parquet"):
        read_corpus(path)


def test_a_rounds_folders_advise_and_take_their_parameters(save):
    pool = save("pool/a.jsonl", [{"messages": CHAT}]).parent
    save("pool/b.csv", "role,text\nuser,hi\nbot,yes?\n")
    labels = save("labels/a.jsonl", one(intent="fly", mentions=[CITY])).parent
    keep = "labelling.pool.keep_column=role,labelling.pool.keep_value=user"
    told = Labelling(
        pool={"keep_column": "role", "keep_value": "user"}, labels={"slots_column": "mentions"}
    )

    with pytest.raises(InputError, match=keep):
        list(Pool(pool, Labelling().pool))
    with pytest.raises(InputError, match=r"labelling\.labels\.slots_column=mentions"):
        read_labels(labels, Labelling().labels)
    assert list(Pool(pool, told.pool)) == [TEXT, "hi"]
    assert seen(answer.utterance for answer in read_labels(labels, told.labels).answers) == BOTH
