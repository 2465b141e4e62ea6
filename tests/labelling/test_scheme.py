import pytest

from tests.support import labelled
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.labelling.store.scheme import Scheme
from viraal_pipeline.labelling.store.scheme_file import SchemeFile


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "scheme.yml").write_text(content, encoding="utf-8-sig")
        return Scheme.read(tmp_path / "scheme.yml")

    return read


@pytest.mark.parametrize("names", ["[yes, 007]", "{yes: , 007: }", "\n- yes:\n- 007"])
def test_names_stay_text_in_any_layout(read, names):
    assert read(f"intents: {names}\nslots:").intents == {"yes": "", "007": ""}


def test_renamings_chain_and_merge(read):
    scheme = read("rename_intents: {a: b, b: c, d: c}\nrename_slots: {town: city}")

    assert scheme.renamed(labelled("[Oslo](town)", "a")) == labelled("[Oslo](city)", "c")
    assert scheme.renamed(labelled("Oslo", "d")).intent == "c"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("rename_intents: {a: b, b: a}", "in a circle"),
        ("rename_slots: {a: }", "to nothing"),
        ("intent: [a]", "did you mean 'intents'"),
        ("intents: [a", "line 1"),
        ("values: {city: {Paris: [home], Oslo: [Home]}}", "'Home' stands for 'Paris' and for"),
        ("multi_intent: true", "unknown parameter"),
        ("just words", "valid dictionary"),
    ],
)
def test_a_bad_scheme_is_named(read, content, cause):
    with pytest.raises(InputError, match=rf"(?s)scheme\.yml.*{cause}"):
        read(content)


@pytest.mark.parametrize(
    ("name", "is_pointed_out"),
    [
        *[(name, True) for name in ("Pay_Bill", "pay bill", "pay_bil", "pay_blil", "pay_bills")],
        *[(name, False) for name in ("pay_bill", "pay_rent", "bill", "on")],
    ],
)
def test_a_name_one_slip_from_a_known_one_is_pointed_out(name, is_pointed_out):
    rows = [labelled("a", intent) for intent in ("pay_bill", "pay_bill", "no", "no", name)]
    assert bool(list(Scheme().likely_typos(rows))) == is_pointed_out


@pytest.mark.parametrize(
    ("name", "is_pointed_out"),
    [
        ("intent_3", False),
        ("intent_19", False),
        ("intent", False),
        ("intent9", True),
        ("intnet_9", True),
    ],
)
def test_names_that_differ_by_a_number_are_no_typos(name, is_pointed_out):
    rows = [labelled("a", intent) for intent in ("intent_9", "intent_9", name)]
    assert bool(list(Scheme().likely_typos(rows))) == is_pointed_out


@pytest.mark.parametrize(
    ("written", "alone", "among_several"),
    [
        ("z#old", "z#new", "new#z"),
        ("old # new", "new", "new"),
        ("z#a", "z#a", "a#z"),
        ("z#z2", "whole", "whole"),
        *[(name, "out_of_scope", "out_of_scope") for name in ("Out of scope", "OTHER", "junk")],
        ("other#z", "z", "z"),
    ],
)
def test_names_are_renamed_inside_an_intent(read, written, alone, among_several):
    scheme = read("rename_intents: {old: new, z#z2: whole, junk: other}")

    for multi_intent, expected in (False, alone), (True, among_several):
        project = scheme.for_project(["other"], multi_intent)
        assert project.renamed(labelled("a", written)).intent == expected


def test_each_name_is_offered_once_and_out_of_scope_always(read):
    rows = [labelled("a", intent) for intent in ("pay#Ask", "ask#pay", "ask", "other")]
    scheme = read("intents: {send: Pays}\nrename_intents: {send: pay}").for_project(["other"], True)
    scheme = scheme.merging_spellings(rows)
    offered = scheme.with_names_of([scheme.renamed(row) for row in rows])

    assert list(offered.choices) == ["pay", "ask", "out_of_scope"]
    assert offered.choices["pay"] == "Pays" and offered.multi_intent
    assert list(Scheme().choices) == ["out_of_scope"]


def test_values_in_any_layout_come_before_imported_ones(read):
    scheme = read(
        "values:\n  town:\n    New York: [NYC]\n    Oslo:\n    Rome: Roma, Rom\n  size: [007, no]\n"
        "rename_slots: {town: city}"
    )

    assert scheme.known_values({"city": {"nyc": ["big apple"], "Paris": ["Roma"]}}) == {
        "city": {
            "New York": ["NYC", "big apple"],
            "Oslo": [],
            "Rome": ["Roma", "Rom"],
            "Paris": [],
        },
        "size": {"007": [], "no": []},
    }


@pytest.mark.parametrize(
    "content",
    [
        "# ours\n# in full\n",
        "# ours\nintents:\n  007: Spies  # why\n  # in full\n  no:\nslots:\n",
        "# ours\nintents:\n  - 007\n  # in full\n",
    ],
)
def test_edits_keep_comments(read, tmp_path, content):
    read(content)
    file = SchemeFile(tmp_path / "scheme.yml")
    for name, description in ("007", None), ("no", "Says: no # twice"), ("No", None), ("~", ""):
        file.describe("intents", name, description)
    file.rename("slots", "town", "city")
    file.rename("slots", "city", "town")

    scheme, text = Scheme.read(file.path), file.path.read_text()
    assert list(scheme.intents) == ["007", "no", "~"]
    assert scheme.intents["no"] == "Says: no # twice"
    assert scheme.rename_slots == {"city": "town"}
    assert all(
        comment in text for comment in ("# ours", "# in full", "# why") if comment in content
    )


@pytest.mark.parametrize("name", ["a#b", " ", "old"])
def test_a_refused_edit_writes_nothing(read, tmp_path, name):
    read("rename_intents: {old: new}")
    before = (tmp_path / "scheme.yml").read_bytes()

    with pytest.raises(InputError):
        SchemeFile(tmp_path / "scheme.yml").describe("intents", name)
    assert (tmp_path / "scheme.yml").read_bytes() == before


def test_a_split_offers_its_parts_and_outlives_a_renaming(read, tmp_path):
    read("intents: [card, pay]")
    file = SchemeFile(tmp_path / "scheme.yml")
    file.split("card", ["card_lost", "card_new"])
    file.split("pay", ["pay", "pay_later"])
    file.rename("intents", "card_new", "card_order")

    scheme = Scheme.read(file.path).without_descriptions()
    assert scheme.retired == {"card"} and scheme.splits["card"] == ["card_lost", "card_order"]
    offered = scheme.with_names_of([labelled("a", "card")]).intents
    assert list(offered) == ["pay", "card_lost", "card_order", "pay_later"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("pay, Ask", "ask#pay"), ("pay + ask", "ask#pay"), ("pay; ask#q&a", "ask#pay#q&a")],
)
def test_known_names_typed_in_one_cell_are_several_intents(typed, meant):
    rows = [labelled("a", intent) for intent in ("ask", "pay", typed)]
    scheme = Scheme().for_project(multi_intent=True).merging_spellings(rows)

    assert scheme.renamed(rows[-1]).intent == meant
    assert Scheme().merging_spellings(rows).renamed(rows[-1]).intent == typed
