import pyarrow.parquet
import pytest
from openpyxl import Workbook

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import read_corpus
from viraal_pipeline.corpus.utterance import Span, Utterance

CLEAN = 'text,intent\n"hi, you",greet\nto [Oslo](city),fly\n'
EXPECTED = [
    Utterance("1", "hi, you", "greet", ()),
    Utterance("2", "to Oslo", "fly", (Span(3, 7, "city"),)),
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("A.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("a.csv", CLEAN.replace("\n", "\r")),
        ("a.csv", "Export, March\n\n" + CLEAN.replace("greet\n", "greet\n,\n\ntext,intent\n")),
        ("a.csv", "sep=;\n INTENT ;Utterance;\ngreet;hi, you;\nfly;to [city : Oslo]\n"),
        ("a.csv", 'intent, text\ngreet, "hi, you"\nfly, to [Oslo](city)'),
        ("a.csv", "annotated|label\nhi, you|greet\nto [Oslo](city)|fly\n"),
        ("a.txt", "text\tintent\nhi, you\tgreet\nto [Oslo](city)\tfly\n"),
        (
            "a.jsonl",
            [
                {"Text": u, "label": i}
                for u, i in [("hi, you", "greet"), ("to [Oslo](city)", "fly")]
            ],
        ),
    ],
)
def test_a_table_as_people_save_it(save, name, content):
    assert read_corpus(save(name, content)) == EXPECTED


def test_a_workbook_with_a_cover_sheet_a_title_and_notes(tmp_path):
    workbook = Workbook()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet()
    for row in [["March"], [], ["ID", "Text", "Intent"], [1.0, "hi, you", "greet", "a note"]]:
        sheet.append(row)
    sheet.append([2, "to [Oslo](city)", "fly"])
    workbook.save(tmp_path / "a.xlsx")

    assert read_corpus(tmp_path / "a.xlsx") == EXPECTED


def test_parquet_with_a_list_of_slots(tmp_path):
    slots = [[], [{"start": 3, "end": 7, "label": "city"}]]
    table = {
        "n": [5, 6],
        "text": ["hi, you", "to Oslo"],
        "intent": ["greet", "fly"],
        "slots": slots,
    }
    pyarrow.parquet.write_table(pyarrow.table(table), tmp_path / "a.parquet")

    assert read_corpus(tmp_path / "a.parquet") == EXPECTED


def test_texts_that_look_like_values_stay_texts(read):
    texts = ["NA", "null", "None", "007", "1e5", "3/4", "'tis", "=1+1", "a, b"]

    assert [text for text, _, _ in read("a.csv", "\n".join(["text", *texts]))] == texts


@pytest.mark.parametrize(("name", "header"), [("a.csv", "text\n"), ("a.txt", "")])
def test_brackets_in_raw_chat_are_text(read, name, header):
    assert read(name, f"{header}see [x](y)\n") == [("see [x](y)", None, None)]


def test_links_do_not_make_a_table_one_with_slots(read):
    texts = ["[help](https://example.org)", "[us](mailto:a@b.de)", "[a](faq.html)", "[10:30] hi"]

    assert read("a.csv", "text,intent\n" + ",a\n".join([*texts, ""])) == [
        (text, "a", None) for text in texts
    ]


def test_a_colon_in_a_slots_name_does_not_hide_it(read):
    dates = "text,intent\n[today](sys:date),a\n[now](sys:date),a\n[soon](sys:date),a\n"

    assert read("a.csv", dates, brackets="slots")[0] == ("today", "a", [("today", "sys:date")])
    with pytest.raises(InputError, match="--brackets"):  # or it is Rasa's old way to give a synonym
        read("a.csv", "text,intent\nto [NYC](city:New York),fly\nhi,greet\n")


def test_a_value_may_repeat_its_heading(read):
    assert read("a.csv", "text,user\nhi,user\n") == [("hi", None, None)]


def test_a_row_without_any_label_stays_open_in_a_table_with_slots(rows):
    assert [row.status for row in rows("a.csv", CLEAN + "later,\n")] == ["done", "done", "open"]


def test_a_pool_drops_markup_and_ignores_bad_labels(read):
    content = "text,intent\nto [city : Oslo],fly\nto [city : Rome,fly\n"

    assert read("a.csv", content, labels=False) == [
        ("to Oslo", None, None),
        ("to [city : Rome", None, None),
    ]


def test_a_tsv_without_quoting_keeps_its_quotes(read):
    content = 'text\tintent\n"hi" she said\ta\n"open\tb\n'

    assert read("a.tsv", content) == [('"hi" she said', "a", None), ('"open', "b", None)]


def test_a_pasted_email_is_skipped_and_counted(read, notices):
    email = "Dear all,\n" * 20_000

    assert read("a.csv", f'id,text\n1,"{email}"\n2, \n3,hi\n') == [("hi", None, None)]
    assert notices == {"texts over 5,000 characters skipped": 1, "blank texts skipped": 1}


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("secret,greet\n", {}, "--text-column"),
        ("ï»¿id,text\n1,secret\n", {}, "open it as UTF-8"),
        ("text,Text\nsecret,b\n", {}, "two columns are named 'text'"),
        ("text\nsecret\n", {"text_column": "said"}, "no column is named 'said'"),
        ("text\nsecret\n", {"intent_column": "topic"}, "no column is named 'topic'"),
        ("text\nsecret\n", {"keep_column": "who", "keep_value": "a"}, "no column is named 'who'"),
        ("text,intent\nhi, secret,greet\n", {}, "row 2: 3 cells under 2 headings"),
        ('text,intent\nhi,a\n"secret,b\nbye,c\n', {}, "row 3: a quote is not closed"),
        ("text,intent\nto [city : secret,fly\n", {}, "row 2: the bracket at character 4"),
        ("text\nsecret für\n".encode("cp1252"), {}, "--encoding"),
    ],
)
def test_an_unclear_table_is_refused_without_quoting_it(refusal, content, options, cause):
    message = refusal("a.csv", content, **options)

    assert cause in message
    assert "secret" not in message
