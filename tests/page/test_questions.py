"""Who is asked what, and what an answer does."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.labelling.plain_round import desk_of
from tests.page.serving import Client, fill_pool, served
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.scheme import Scheme


@pytest.fixture
def small(workspace, demo):
    fill_pool(workspace, demo[:60])
    return workspace


def stored(workspace):
    return Ledger(desk_of(workspace.root).store, Scheme())


def ids(texts):
    return [each["id"] for each in texts]


def test_guesses_follow_the_answers_and_a_held_out_share_has_none(workspace, demo):
    fill_pool(workspace, demo[:500])
    with served(workspace, demo) as page:
        assert {(q["intent"], q["slots"]) for q in page.next(n=5)} == {(None, None)}
        asked = [question for _ in range(5) for question in page.label(20)]
        status = page.settle()
        later = page.next(n=50)

    guessed = [question for question in later if not question["held_out"]]
    right = [q for q in guessed if q["intent"] == page.gold[q["text"]].intent]
    # The texts asked are the least sure, of 12 intents, and depend on when the learner caught up.
    assert len(right) > len(guessed) / 3 and any(q["slots"] for q in guessed)
    assert all(q["intent"] is q["slots"] is q.get("ranking") for q in later if q["held_out"])
    held_out = {q["id"] for q in asked if q["held_out"]}
    assert {row.id for row in stored(workspace).held_out} == held_out
    assert 19 <= len(held_out) == status["n_held_out"] <= 21
    assert (status["n_labelled"], status["n_learnt"], status["notices"]) == (100, 100, [])


def test_people_at_once_share_out_the_whole_pool(small, demo):
    def work(name):
        own, asked = Client(page.url, demo), []
        while questions := own.label(2, name):
            asked += ids(questions)
        return asked

    with served(small, demo) as page, ThreadPoolExecutor(4) as people:
        asked = [each for own in people.map(work, "ABCD") for each in own]
        assert page.get("next", annotator="A") == {"questions": [], "reason": "nothing_left"}
    assert len(asked) == len(set(asked)) == len(stored(small).labels) == 60


def test_a_question_stays_with_its_person_until_it_is_abandoned(small):
    with served(small, lease_minutes=1 / 60) as page:
        first = ids(page.next(n=100))
        assert len(first) == 60 and ids(page.next(n=3)) == first[:3]
        assert ids(page.next(n=100)) == first
        time.sleep(1.1)
        assert set(ids(page.next("ben", 100))) == set(first)


def test_a_set_share_is_asked_of_a_second_person_with_no_guess(small, demo):
    with served(small, demo, agreement_share=0.25) as page:
        annas = ids(page.label(20))
        page.settle()
        twice = [q for q in page.next("ben", 20) if q["id"] in annas]
        assert 4 <= len(twice) <= 6 and all(q["intent"] is None for q in twice)
        answers = [page.right(twice[0], intent="other"), *map(page.right, twice[1:])]
        page.answer(*answers, annotator="ben")
        agreement = page.get("progress")["agreement"]
    assert (agreement["n"], agreement["value"]) == (len(twice), 1 - 1 / len(twice))


def test_an_answer_counts_once_and_can_be_changed_or_taken_back(small, demo):
    with served(small, demo, held_out_share=0) as page:
        first, second, third = page.next(n=3)
        plain, keyed = page.right(first), page.right(second, key="k1")
        skip, undo = {"id": third["id"], "skip": True}, {"id": second["id"], "undo": True}
        assert [page.answer(plain, keyed, skip)["saved"] for _ in range(2)] == [3, 0]

        page.answer(keyed | {"key": "k2", "intent": "mended"})
        page.answer(keyed)  # late, from another tab
        assert page.labels()[second["id"]]["intent"] == "mended"
        page.answer(undo | {"key": "k2"}, undo | {"key": "k2"})
        assert page.labels()[second["id"]]["intent"] == keyed["intent"]
        page.answer(undo | {"key": "k1"})
        page.answer(keyed)
        assert ids(page.next()) == [second["id"]]
        assert ids(page.get("recent", annotator="anna")["answers"]) == ids([third, first])

        page.answer(plain | {"key": "k3"})
        page.answer(plain | {"key": "k3"}, annotator="ben")
        page.answer({"id": first["id"], "withdraw": True})
        assert page.labels()[first["id"]]["annotators"] == ["ben"]
        page.answer({"id": first["id"], "withdraw": True}, via="review")
        assert page.labels() == {} and page.settle()["n_skipped"] == 2
    assert len(desk_of(small.root).store.answers()) == 8


def test_after_a_restart_open_questions_can_be_answered_and_stay_held_out(small, demo):
    with served(small, demo) as page:
        questions = page.next(n=20)
        page.answer(*(sent := [page.right(q, key=q["id"]) for q in questions])[:5])
    with served(small, demo) as page:
        assert page.answer(*sent)["saved"] == 15
        assert set(ids(page.next(n=100))).isdisjoint(ids(questions))
    held_out = {row.id for row in stored(small).held_out}
    assert held_out == {q["id"] for q in questions if q["held_out"]} != set()


def test_spans_count_code_points_and_a_bad_answer_refuses_all(workspace, demo):
    text = "👍🏽 send 5€ to Zoe\u0308 明天"
    fill_pool(workspace, [Utterance("1", text), Utterance("2", "hello"), *demo[:20]])
    with served(workspace) as page:
        by_text = {q["text"]: q for q in page.next(n=22)}
        good = {"id": by_text["hello"]["id"], "intent": "greet"}
        question, span = by_text[text], {"start": 13, "end": 19, "label": "name"}
        for bad in [
            {"slots": [span | {"end": 99}]},
            {"slots": [span, span | {"start": 15, "label": "other"}]},
            {"slots": [span | {"start": 1.5}]},
            {"slots": [span | {"label": " "}]},
            {"intent": ""},
            {"intent": "a\0b"},
            {"intent": "x" * 201},
            {"intent": None, "slots": None},
            {"intent": "pay", "id": "t" + "0" * 16},
            {"undo": True},
        ]:
            body = {"annotator": "anna", "answers": [good, {"id": question["id"]} | bad]}
            reply = page.send("POST", "answers", json=body)
            assert reply.status_code == 422 and "answer" in reply.json()["error"], bad
        assert page.labels() == {}
        page.answer(question | {"intents": ["pay", "greet"], "slots": [span]})

    (row,) = stored(workspace).labels.values()
    assert (row.intent, [text[s.start : s.end] for s in row.slots]) == ("greet#pay", ["Zoe\u0308"])
    assert [text[a:b] for a, b in question["words"]][-3:] == ["Zoe\u0308", "明", "天"]
