import pytest

from tests.support import labelled
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.labelling.store.scheme import Scheme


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
