from dataclasses import replace

from viraal_pipeline.corpus.names import Spellings, same_name
from viraal_pipeline.corpus.splits import CorpusSettings, Splits, prepare
from viraal_pipeline.corpus.utterance import Span, Utterance


def labelled(*names):
    return [Utterance("1", "hi", name, (Span(0, 2, name),)) for name in names]


def test_names_differ_by_more_than_case_spacing_and_encoding():
    assert same_name(" CAFE\u0301\xa0 Bar") == same_name("café bar") != same_name("cafe bar")


def test_the_commonest_spelling_wins_and_then_stays():
    spellings = Spellings()

    assert spellings.unify(labelled("Pay", "pay", "pay")) == labelled("pay") * 3
    assert spellings.unify(labelled("PAY", "PAY", "Go", "go")) == labelled("pay", "pay", "Go", "Go")


def test_a_given_spelling_wins_for_its_own_kind_and_inside_a_joined_intent():
    rows = Spellings(intents=["go#Pay"]).unify(labelled("pay", "GO#pay"))

    assert [(row.intent, row.slots[0].label) for row in rows] == [
        ("Pay", "pay"),
        ("go#Pay", "GO#pay"),
    ]


def test_a_test_set_takes_the_spellings_of_its_training_set():
    train = [replace(row, text="ho") for row in labelled("pay_bill")]

    splits, summary = prepare(Splits(train, [], labelled("Pay_bill")), CorpusSettings())

    assert splits.test == labelled("pay_bill")
    assert summary["labels"]["test"] == summary["labels"]["pool"]
