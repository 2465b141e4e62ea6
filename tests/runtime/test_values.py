import pytest

from tests.support import labelled
from viraal_pipeline.runtime.answers import UNREAD, Asked, answer
from viraal_pipeline.runtime.values import Values

CITIES = {"New York": ["the big apple", "New York City"], "上海市": [], "Rio de Janeiro": []}
VALUES = Values({"City": CITIES, "account": {"savings": ["savings account"]}})


@pytest.mark.parametrize(
    ("tagged", "grown"),
    [
        ("to the big [Apple](city), now", "to [the big Apple](city), now"),
        ("new [york](city) city", "[new york city](city)"),
        ("[Rio](city) de [Janeiro](city)", "[Rio de Janeiro](city)"),
        ("[Rio](city) de [Janeiro](month) [now](time)", "[Rio de Janeiro](city) [now](time)"),
        ("去[上海](city)市吧", "去[上海市](city)吧"),
        ("my [savings](account) account", None),  # the team's own way of marking it
        ("[Rio](city) de [Janeiro Airport](place)", None),
        ("renew [York](city)", None),
        ("to New [York](person)", None),
        ("to New York", None),
    ],
)
def test_a_part_of_a_known_value_grows_to_all_of_it(tagged, grown):
    row = labelled(tagged)
    slots = [(span.start, span.end, span.label) for span in row.slots]

    found = answer("1", row.text, row.words, UNREAD, slots, VALUES, Asked())["slots"]

    expected = labelled(grown or tagged).slots
    assert [(s["start"], s["end"], s["label"]) for s in found] == [
        (span.start, span.end, span.label) for span in expected
    ]
    assert not grown or "canonical" in found[0]
