import pytest
from openpyxl import load_workbook

from viraal_pipeline.corpus.formats import markup
from viraal_pipeline.labelling.ledger import Ledger
from viraal_pipeline.labelling.scheme import Scheme
from viraal_pipeline.labelling.store import LabelStore


class Team:
    """Has a pool of demo messages, and fills in sheets from the demo's own labels."""

    def __init__(self, workspace, gold):
        self.workspace, self.gold = workspace, {row.text: row for row in gold}
        data = workspace.root / "data"
        self.pool, self.labels = data / "01_raw/pool", data / "01_raw/labels"
        self.to_label = data / "07_model_output/to_label"
        self.to_review = data / "07_model_output/to_review"
        self.store = LabelStore(data / "03_primary/labels.sqlite")

    def round(self, model=None, **labelling):
        settings = {"query_size": 30, "review_size": 0, **labelling}
        return self.workspace.run("label_round", labelling=settings, model=model or {})

    @property
    def ledger(self):
        return Ledger(self.store, Scheme.read(self.workspace.root / "conf/base/label_scheme.yml"))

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
