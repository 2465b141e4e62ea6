import csv
import os
from datetime import UTC, datetime
from itertools import count

import pytest
from openpyxl import load_workbook

from tests.labelling.plain_round import parameters_of, play_round
from viraal_pipeline import load_model
from viraal_pipeline.corpus.formats import ReadOptions, markup
from viraal_pipeline.labelling.exchange.folders import HandedIn, read_labels
from viraal_pipeline.labelling.exchange.intake import take_answers
from viraal_pipeline.labelling.round.plan import Plan
from viraal_pipeline.labelling.round.review import review_sheets
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import Round
from viraal_pipeline.labelling.store.scheme import Scheme

SMALL = {"query_size": 30, "review_size": 0}


class Team:
    """Has a pool of demo messages, and fills in sheets from the demo's own labels."""

    def __init__(self, workspace, gold):
        self.workspace, self.gold = workspace, {row.text: row for row in gold}
        data = workspace.root / "data"
        self.pool, self.labels = data / "01_raw/pool", data / "01_raw/labels"
        self.to_label = data / "07_model_output/to_label"
        self.to_review = data / "07_model_output/to_review"
        self.store = LabelStore(data / "03_primary/labels.sqlite")
        self.model = {"fast": {"steps": 2}}  # it hardly trains, unless a test needs it to learn

    def round(self, model=None, **labelling):
        """In plain calls."""
        return play_round(self.workspace.root, self.parameters(model, **labelling))

    def run(self, model=None, **labelling):
        """Through Kedro."""
        groups = {"labelling": SMALL | labelling, "model": model or self.model}
        return self.workspace.run("label_round", **groups)

    def parameters(self, model=None, **labelling):
        return parameters_of(self.workspace.root, SMALL | labelling, model or self.model)

    @property
    def ledger(self):
        return Ledger(self.store, Scheme.read(self.workspace.root / "conf/base/label_scheme.yml"))

    def write_scheme(self, content):
        (self.workspace.root / "conf/base/label_scheme.yml").write_text(content)

    def saved_model(self):
        return load_model(self.workspace.root / "data/06_models/model")

    @staticmethod
    def rows(path):
        header, *rows = load_workbook(path).worksheets[0].iter_rows(values_only=True)
        return [dict(zip(header, row, strict=True)) for row in rows]

    def fill(self, path, n_rows=None, save_as=None, **cells):
        workbook = load_workbook(path)
        header, *rows = workbook.worksheets[0].iter_rows()
        for row in rows[:n_rows]:
            row = {heading.value: cell for heading, cell in zip(header, row, strict=True)}
            gold = self.gold[row["text"].value]
            right = {"intent": gold.intent, "annotated": markup.render(gold), "done": "x"}
            for column, value in (right | cells).items():
                row[column].value = value
        workbook.save(self.labels / (save_as or path.name))


@pytest.fixture(scope="session")
def make_team(make_workspace, demo):
    def make(gold=demo[:300]):
        team = Team(make_workspace(), gold)
        (team.pool / "chats.txt").write_text("\n".join(team.gold), encoding="utf-8")
        return team

    return make


@pytest.fixture
def team(make_team):
    return make_team()


@pytest.fixture
def store(tmp_path):
    store = LabelStore(tmp_path / "labels.sqlite")
    store.create()
    return store


class Office:
    """The labels folder, the store and the review, with no Kedro and no training."""

    def __init__(self, root):
        self.labels, self.to_review = root / "labels", root / "to_review"
        self.labels.mkdir()
        self.store, self.scheme = LabelStore(root / "labels.sqlite"), Scheme()
        self.store.create()
        self._seconds = count(1_800_000_000)

    def now(self):
        return datetime.fromtimestamp(next(self._seconds), UTC).isoformat()

    def save(self, name, content):
        """`content` is the file's text, or its rows."""
        path = self.labels / name
        if isinstance(content, str):
            path.write_text(content, encoding="utf-8", newline="")
        else:
            with path.open("w", encoding="utf-8", newline="") as file:
                writer = csv.DictWriter(file, list(content[0]))
                writer.writeheader()
                writer.writerows(content)
        os.utime(path, (next(self._seconds),) * 2)

    def take_in(self):
        handed_in = read_labels(self.labels, ReadOptions())
        self.intake = take_answers(self.store, self.scheme, handed_in, HandedIn(self.labels))
        self.ledger = self.intake.ledger
        return {row.text: row.intent for row in self.ledger.labels.values()}

    def review(self):
        """The name and the rows of the sheet that a round would now write."""
        plan = Plan(Labelling(format="csv"), None, self.ledger, Round(1, ""), True, False)
        sheet = next(iter(review_sheets(plan, self.intake, [], self.to_review)), None)
        header = ["id", "text", "intent", "annotated", "done", "annotator", "reason", "other_view"]
        rows = [dict(zip(header, row, strict=True)) for row in sheet.rows] if sheet else []
        return sheet and sheet.name, rows


@pytest.fixture
def make_office(tmp_path_factory, monkeypatch):
    def make():
        office = Office(tmp_path_factory.mktemp("office"))
        monkeypatch.setattr("viraal_pipeline.labelling.store.database.now", office.now)
        return office

    return make


@pytest.fixture
def office(make_office):
    return make_office()
