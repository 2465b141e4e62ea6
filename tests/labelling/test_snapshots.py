import contextlib
import shutil
import sqlite3

import pytest
from click.testing import CliRunner

from tests.kills import after_each_kill
from tests.labelling.desks import SECRET, answer, desk_in, holding_secret, work_at
from tests.support import RELEASED, labelled
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands import main
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.records import Batch, Question, text_key
from viraal_pipeline.labelling.store.snapshots import N_KEPT


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup.sqlite"


@pytest.fixture
def desk(tmp_path, backup):
    """Its `backup` was made before a text was forgotten, and another held out."""
    with work_at(desk_in(tmp_path / "workspace")) as desk:
        desk.store.add_answers([answer("hello"), answer(SECRET)])
    shutil.copy(desk.store.path, backup)
    with work_at(desk):
        desk.snapshots.forget([text_key(SECRET)])
        desk.store.add_batch(Batch(1, "csv", 2, (Question(labelled("bye"), held_out=True),)))
    return desk


def content(store):
    return store.name, store.answers(), store.batches(), store.forgotten()


def texts(store):
    return [each.utterance.text for each in store.answers()]


def swap_for_a_new_one(path, backup):
    path.unlink()
    LabelStore(path).create()


def delete_the_answers(path, backup):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript("DROP TRIGGER no_delete_answers; DELETE FROM answers")


def zero_a_page(path, backup):
    with contextlib.closing(sqlite3.connect(path)) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name='questions'").fetchone()
    with path.open("rb+") as file:
        file.seek(4096 * (page - 1))
        file.write(bytes(4096))


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        (lambda path, backup: path.unlink(), "is missing"),
        (lambda path, backup: path.write_bytes(b""), "is empty"),
        (lambda path, backup: path.write_text("id,text\n" * 50), "not a database"),
        (lambda path, backup: shutil.copy(backup, path), "as an older copy would"),
        (swap_for_a_new_one, "is another store"),
        (delete_the_answers, "lacks work"),
        (zero_a_page, "is damaged"),
    ],
)
def test_a_lost_store_is_refused_until_it_is_restored(desk, backup, mishap, cause):
    path, whole = desk.store.path, content(desk.store)
    mishap(path, backup)
    broken = path.read_bytes() if path.exists() else None

    for _ in range(2):
        with pytest.raises(InputError, match=f"(?s){cause}.*`viraal restore` brings back"):
            desk.open()
    assert (path.read_bytes() if path.exists() else None) == broken
    aside = desk.snapshots.restore(desk.snapshots.newest_whole())

    with work_at(desk):
        assert content(desk.store) == whole
    assert bool(aside and aside.exists()) == bool(broken)
    assert not holding_secret(path.parents[1])


@pytest.mark.parametrize("lost", ["primary", "rounds"])
def test_a_backup_cannot_bring_a_forgotten_text_back(desk, backup, lost):
    root, before = desk.round_models.parent, backup.read_bytes()
    desk.store.path.unlink()
    shutil.rmtree(root / lost)
    with pytest.raises(InputError, match="is missing"):
        desk.open()

    desk.snapshots.restore(backup)

    with work_at(desk):
        assert desk.store.add_answers([answer(SECRET)]) == 0
    assert texts(desk.store) == ["hello"] and not holding_secret(root)
    assert backup.read_bytes() == before


def test_nor_can_one_that_is_copied_in_by_hand(desk, backup):
    shutil.copy(desk.store.path, backup)
    with work_at(desk):
        desk.snapshots.forget([text_key("hello")])
    shutil.copy(backup, desk.store.path)

    with work_at(desk):
        assert texts(desk.store) == []


def test_a_few_snapshots_are_kept_one_for_each_change_and_a_damaged_one_is_passed_over(desk):
    for number in range(N_KEPT + 1):
        with work_at(desk):
            desk.store.add_answers([answer(f"text {number}")])
    paths = desk.snapshots.paths()
    with work_at(desk):
        pass

    assert desk.snapshots.paths() == paths
    assert [len(texts(LabelStore(path))) for path in paths] == [7, 6, 5, 4, 3]
    paths[0].write_bytes(paths[0].read_bytes()[:5000])
    assert desk.snapshots.newest_whole() == paths[1]
    with work_at(desk):
        desk.snapshots.forget([text_key("hello")])
    assert not paths[0].exists()


@pytest.mark.parametrize("made", ["rounds/round_001.safetensors", "to_label/batch_001.xlsx"])
def test_the_first_releases_workspace_is_known_by_what_its_rounds_made(tmp_path, made):
    desk = desk_in(tmp_path)
    (tmp_path / made).parent.mkdir()
    (tmp_path / made).touch()
    with pytest.raises(InputError, match=r"(?s)is missing.*no snapshot"):
        desk.open()
    desk.store.create()
    with pytest.raises(InputError, match="is empty"):
        desk.open()

    shutil.copy(RELEASED / "v1/labels.sqlite", desk.store.path)

    with work_at(desk):
        assert content(LabelStore(desk.snapshots.newest_whole())) == content(desk.store)


def test_a_kill_in_a_snapshot_or_a_restore_loses_nothing(desk):
    root = desk.round_models.parent
    desk.store.add_answers([answer("just in")])
    whole, n_snapshots = content(desk.store), set()

    for _ in after_each_kill(root, lambda: desk_in(root).open(), every=5):
        n_snapshots.add(len([content(LabelStore(path)) for path in desk.snapshots.paths()]))
        with work_at(desk):
            assert content(LabelStore(desk.snapshots.paths()[0])) == whole
    assert len(n_snapshots) == 2

    def restore():
        desk.snapshots.restore(desk.snapshots.newest_whole())

    desk.store.path.write_text("overwritten")
    were_refused = set()
    for _ in after_each_kill(root, restore, every=13):
        were_refused.add(is_refused := bool(desk.fault()))
        if is_refused:
            restore()
        with work_at(desk):
            assert content(desk.store) == whole
    assert were_refused == {True, False}


def test_the_command_that_a_round_names_lets_it_go_on(team):
    def restore(*arguments):
        with contextlib.chdir(team.workspace.root):
            return CliRunner().invoke(main, ["restore", *arguments])

    team.round(query_size=10)
    whole = content(team.store)
    assert "nothing was changed" in restore().output
    team.store.path.unlink()
    with pytest.raises(InputError, match="`viraal restore` brings back data/03_primary/labels"):
        team.round()
    assert restore("pyproject.toml").exit_code == 1 and not team.store.path.exists()

    assert "Restored data/03_primary/labels.snapshots/" in restore().output

    assert "Nothing new" in team.round(query_size=10) and content(team.store) == whole

    shutil.copy(RELEASED / "v1/labels.sqlite", team.store.path.with_name("other.sqlite"))
    network = team.workspace.root / "data/06_models/rounds/round_001.safetensors"
    network.touch()
    assert restore("data/03_primary/labels.sqlite").exit_code == 0 and network.exists()
    assert restore("data/03_primary/other.sqlite").exit_code == 0 and not network.exists()
