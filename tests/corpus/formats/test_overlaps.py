import json
import random
from collections import Counter

import pytest

from tests.corpus.formats.test_advice import outcomes, seen
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import ReadOptions
from viraal_pipeline.corpus.formats.label_studio import task_rows
from viraal_pipeline.corpus.formats.overlaps import settled
from viraal_pipeline.corpus.utterance import Span
from viraal_pipeline.labelling.exchange.folders import read_labels
from viraal_pipeline.labelling.round.settings import Labelling

TEXT = "from 3 to 5 June"
SPANS = {"date_period": (5, 16), "date_from": (5, 6), "date_to": (10, 16)}
LONGEST = [("3 to 5 June", "date_period")]
SHORTEST = [("3", "date_from"), ("5 June", "date_to")]


def listed(key):
    return [{"start": start, "end": end, key: name} for name, (start, end) in SPANS.items()]


RESULTS = [{"value": slot | {"labels": [slot["name"]]}} for slot in listed("name")]
TASK = {"data": {"text": TEXT}, "annotations": [{"result": RESULTS}]}
KEYED = {name: {"text": TEXT[a:b], "span": [a, b], "value": {}} for name, (a, b) in SPANS.items()}
FILES = {
    "native": [{"text": TEXT, "slots": listed("label"), "channel": "web"}],
    "nlu++": [{"text": TEXT, "intents": ["book"], "slots": KEYED}],
    "doccano": [{"text": TEXT, "label": [[*bounds, name] for name, bounds in SPANS.items()]}],
    "another key": [{"text": TEXT, "mentions": listed("label")}],
    "label studio": [TASK],
    "rasa": {"rasa_nlu_data": {"common_examples": [{"text": TEXT, "entities": listed("entity")}]}},
}


@pytest.mark.parametrize("name", FILES)
def test_the_refusal_advises_flags_that_work(name, save, tmp_path):
    found = outcomes(save("a.json", json.dumps(FILES[name])), tmp_path / "out.jsonl")

    slots = {flags.split()[-1]: seen(rows)[0][2] for flags, rows in found.items()}
    assert (slots["longest"], slots["shortest"]) == (LONGEST, SHORTEST)


def test_a_round_advises_its_parameter_and_a_server_no_flag(save, tmp_path):
    save("a.json", json.dumps([TASK]))

    with pytest.raises(InputError, match=r"task 1: .*\(5-16\).*labelling.labels.overlaps=longest"):
        read_labels(tmp_path, Labelling().labels)
    handed_in = read_labels(tmp_path, Labelling(labels={"overlaps": "longest"}).labels)

    assert seen(answer.utterance for answer in handed_in.answers)[0][2] == LONGEST
    assert handed_in.warnings == ["a.json: slots left out, which overlap another: 2"]
    with pytest.raises(ValueError, match=r"overlap; remove one$"):
        task_rows(TASK, Counter())


def test_a_platforms_nested_entities_keep_their_parts_unless_told(read):
    entities = [{"entity": n, "startPos": a, "endPos": b - 1} for n, (a, b) in SPANS.items()]
    batch = json.dumps([{"text": TEXT, "intent": "book", "entities": entities}])

    assert read("a.json", batch)[0][2] == SHORTEST
    assert read("a.json", batch, overlaps="longest")[0][2] == LONGEST


@pytest.mark.parametrize(("choice", "sign"), [("longest", 1), ("shortest", -1)])
def test_a_slot_goes_only_for_a_better_one_that_stays(choice, sign):
    rng = random.Random(0)
    for _ in range(200):
        spans = {Span(*sorted(rng.sample(range(13), 2)), "x") for _ in range(4)}

        kept = settled("a" * 12, sorted(spans), ReadOptions(overlaps=choice), Counter())

        for span in spans:
            rivals = [k for k in kept if k != span and k.start < span.end and span.start < k.end]
            gains = [sign * (k.end - k.start - span.end + span.start) for k in rivals]
            assert not rivals if span in kept else max(gains) >= 0
