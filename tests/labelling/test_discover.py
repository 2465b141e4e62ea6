import csv

from tests.labelling.test_forget import forget
from viraal_pipeline import read_corpus

HARD = ["=1+1", "007", "I am Xaver Quirin"]


def test_discover_groups_every_text_and_forget_reaches_its_table(team):
    (team.pool / "more.txt").write_text("\n".join([*HARD, *HARD]), encoding="utf-8")
    texts = {row.text for path in team.pool.glob("[!.]*") for row in read_corpus(path)}

    team.workspace.run("discover", discover={"n_groups": 6})

    (path,) = (team.workspace.root / "data/08_reporting/groups.csv").glob("*/groups.csv")
    header, *rows = csv.reader(path.read_text(encoding="utf-8-sig").splitlines())
    groups = [int(row[2]) for row in rows]
    assert header == ["id", "text", "group", "name"]
    assert groups == sorted(groups)
    assert len({(row[2], row[3]) for row in rows}) == len({row[3] for row in rows}) == 6
    assert len(rows) == len(texts)
    assert {row[1] for row in rows} == texts - {"=1+1", "007"} | {"'=1+1", "'007"}
    assert not team.ledger.labels

    forget(team.workspace, HARD[-1])

    left = path.read_text(encoding="utf-8-sig")
    assert "quirin" not in left.lower()
    assert len(left.splitlines()) == len(rows)
