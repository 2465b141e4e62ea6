"""Random edits, copies, renames, skips and reviews of real files, against a plain reference.

The reference is told what each person did. The product has to work that out from the files.
"""

import random
from collections import namedtuple
from itertools import count

import pytest

TEXTS, INTENTS = ["one", "two"], ["pay", "send", "ask"]
Word = namedtuple("Word", "voice name review says")


class Reference:
    """One text, by the rules of "Correcting a label" in docs/labelling.md."""

    def __init__(self):
        self.standing, self.replaced, self.waiting, self.heard = [], [], {}, {}
        self.reviewer_passed = False

    def hear(self, file, name, review, says):
        if self.heard.get(file) == says:
            return
        if review and says == "skip":
            self.reviewer_passed |= (file, "passed") not in self.heard
            self.heard[file, "passed"] = True
        self.heard[file] = says
        self.waiting.pop(file, None)
        if review and says == "skip":
            return
        word = Word(name or file, name, review, says)

        def is_repeated(old):
            same_hand = old.voice == word.voice if says == "skip" else name in (None, old.name)
            return same_hand and old.says == says and review in (None, old.review)

        mine = [old for old in self.standing if old.voice == word.voice]
        twins = [i for i, old in enumerate(self.standing) if is_repeated(old)]
        if any(map(is_repeated, self.replaced)):
            self.waiting[file], self.reviewer_passed = word, False
        elif twins and not mine:
            self.standing.insert(twins[-1] + 1, word)
        elif not twins or mine[-1].says != says:
            if review or says == "withdraw":
                mine, self.waiting = self.standing, {}
            self.replaced += mine
            self.standing = [old for old in self.standing if old not in mine] + [word]
            self.reviewer_passed = False

    @property
    def intents(self):
        return [word.says for word in self.standing if word.says in INTENTS]

    @property
    def label(self):
        return self.intents[-1] if self.intents else None

    @property
    def needs_review(self):
        def would_change(word):
            if word.says == "skip":
                return any(w.voice == word.voice and w.says in INTENTS for w in self.standing)
            return self.label != (None if word.says == "withdraw" else word.says)

        is_disputed = len(set(self.intents)) > 1 or any(map(would_change, self.waiting.values()))
        return is_disputed and not self.reviewer_passed


def said_in(row):
    return row["intent"] if row["done"] == "x" else row["done"]


class People:
    def __init__(self, office, seed):
        self.office, self.rng = office, random.Random(seed)
        self.reference = {text: Reference() for text in TEXTS}
        self.files, self.versions, self.numbers = {}, [], count()  # by name: (identity, rows)
        self.just_said = {}

    def save(self, name, rows):
        if name in self.files and list(map(said_in, rows)) == list(
            map(said_in, self.files[name][1])
        ):
            return  # saved anew and then renamed, it could be somebody else's
        identity, old_rows = self.files.get(name) or (next(self.numbers), [])
        old = {row["text"]: said_in(row) for row in old_rows}
        self.just_said = {r["text"]: said_in(r) for r in rows if said_in(r) != old.get(r["text"])}
        self.files[name] = identity, rows
        self.versions.append((identity, rows))
        self.office.save(name, rows)
        for row in rows:
            review = row["id"].partition("-")[0] or None
            self.reference[row["text"]].hear(identity, row["annotator"], review, said_in(row))

    def answered(self, row):
        says = self.rng.choice([*INTENTS * 3, *["skip"] * 4, "withdraw"])
        return row | ({"intent": says, "done": "x"} if says in INTENTS else {"done": says})

    def new_name(self):
        return f"{next(self.numbers)}.csv"

    def any_name(self):
        return self.rng.choice(sorted(self.files))

    def label(self):
        row = {"id": "", "intent": "", "annotator": self.rng.choice([None, None, "anna", "ben"])}
        self.save(self.new_name(), [self.answered(row | {"text": text}) for text in TEXTS])

    def edit(self):
        rows = list(self.files[name := self.any_name()][1])
        position = self.rng.randrange(len(rows))
        rows[position] = self.answered(rows[position])
        self.save(name, rows)

    def copy(self):
        self.save(self.new_name(), self.rng.choice(self.versions)[1])

    def restore(self):
        identity = self.files[name := self.any_name()][0]
        self.save(name, self.rng.choice([rows for its, rows in self.versions if its == identity]))

    def rename(self):
        old, new = self.any_name(), self.new_name()
        (self.office.labels / old).rename(self.office.labels / new)
        self.files[new] = self.files.pop(old)

    def delete(self):
        if len(self.files) > 1:
            del self.files[name := self.any_name()]
            (self.office.labels / name).unlink()

    def review(self):
        name, rows = self.office.review()
        if rows:
            signed = {"annotator": self.rng.choice([None, "anna", "ben"])}
            self.save(name, rows := [self.answered(row | signed) for row in rows])
        return {row["text"]: row["intent"] for row in rows if row["done"] == "x"}


@pytest.mark.parametrize("seed", range(10))
def test_the_store_adds_up_as_the_reference_does(office, seed):
    people, labels, ever_said = People(office, seed), {}, {text: set() for text in TEXTS}
    deeds = ["label", "edit", "edit", "edit", "copy", "restore", "rename", "delete", "review"]

    for deed in ["label", *people.rng.choices(deeds, k=25)]:
        verdicts = getattr(people, deed)()
        before, labels = labels, office.take_in()

        expected = people.reference.items()
        assert labels == {text: its.label for text, its in expected if its.label}
        listed = {row["text"] for row in office.review()[1] if "is gone" not in row["reason"]}
        assert listed == {text for text, its in expected if its.needs_review}
        for key, row in office.ledger.labels.items():
            standing = [answer.utterance.intent for answer in office.ledger.standing(key)]
            assert standing == people.reference[row.text].intents
        # These hold whatever the reference says.
        assert deed not in ("copy", "restore", "rename", "delete") or labels == before
        assert deed not in ("rename", "delete") or office.intake.n_new == 0
        assert (verdicts or {}).items() <= labels.items()
        just_said, people.just_said = people.just_said, {}
        for text in TEXTS:
            says = just_said.get(text)
            if says in INTENTS and says not in ever_said[text]:  # it can be nobody's copy
                assert labels[text] == says
            if text in before and text not in labels:
                assert says in ("skip", "withdraw")
            if says in INTENTS and labels.get(text) != says and deed in ("label", "edit"):
                assert text in listed or people.reference[text].reviewer_passed
            ever_said[text].add(says)

    stored = office.store.path.read_bytes()
    assert office.take_in() == labels and office.store.path.read_bytes() == stored
