import os
import stat

import pytest
from click.testing import CliRunner

from viraal_pipeline.basics.access import guarded, protect
from viraal_pipeline.basics.files import atomic_path
from viraal_pipeline.commands import main
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.project.workspace import create_workspace


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    assert os.umask(before) == 0o022  # whatever the test called has put it back


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def modes(folder):
    return {mode(path) for path in folder.rglob("*")}


def open_up(folder):
    """As git and the first release leave it."""
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o755 if path.is_dir() else 0o644)


def train_a_round(workspace, demo):
    write_corpus(demo[:5], workspace.root / "data/01_raw/labels/first.jsonl")
    write_corpus(demo[5:20], workspace.root / "data/01_raw/pool/chats.jsonl")
    workspace.run("label_round", labelling={"query_size": 5}, model={"fast": {"steps": 2}})
    assert list(workspace.root.glob("mlruns/**/model.json"))
    ours = ["data/0[3-8]*", "data/0[3-8]*/**/*", "mlflow.db*", "mlruns", "mlruns/**/*"]
    return {mode(path) for pattern in ours for path in workspace.root.glob(pattern)}


def test_a_run_closes_an_open_workspace_and_clears_dead_drafts(workspace, demo):
    old = workspace.root / "data/07_model_output/to_review/.partial-0a1b.xlsx"
    old.parent.mkdir(parents=True)
    old.touch()
    old.with_name("notes.txt").touch()
    open_up(workspace.root)

    assert train_a_round(workspace, demo) == {0o600, 0o700}

    assert mode(workspace.root / "conf/local") == mode(workspace.root / "data/01_raw") == 0o700
    assert mode(workspace.root) == mode(workspace.root / "conf/base") == 0o755
    assert not old.exists()


def test_a_workspace_set_up_for_a_group_lets_the_group_write(workspace, demo):
    team = 4242 if os.geteuid() == 0 else max(os.getgroups(), default=os.getegid())
    for path in [workspace.root, *workspace.root.rglob("*")]:  # as the manual says
        os.chown(path, -1, team)
        path.chmod(mode(path) | (0o070 if path.is_dir() else 0o060))
    workspace.root.chmod(0o2775)

    assert train_a_round(workspace, demo) == {0o660, 0o2770}
    assert {path.stat().st_gid for path in workspace.root.glob("*/**/*")} == {team}
    assert mode(workspace.root / "conf/local") == 0o2770


@pytest.mark.parametrize(
    ("folder_mode", "expected"),
    [
        (0o755, {0o600, 0o700}),
        (0o775, {0o600, 0o700}),
        (0o1777, {0o600, 0o700}),
        (0o2775, {0o660, 0o2770}),
        (0o2750, {0o640, 0o2750}),
    ],
    ids=lambda value: oct(value) if isinstance(value, int) else "",
)
def test_init_and_convert_follow_their_folder_and_leave_it_alone(tmp_path, folder_mode, expected):
    tmp_path.chmod(folder_mode)
    source, target = tmp_path / "data/01_raw/demo/test.jsonl", tmp_path / "exports/new/a.csv"

    for command in (["init", tmp_path], ["convert", source, target]):
        assert CliRunner().invoke(main, list(map(str, command))).exit_code == 0

    assert modes(tmp_path) == expected and mode(tmp_path) == folder_mode


def test_a_folder_given_to_another_group_is_shared_with_that_one(tmp_path, demo):
    others = {4242} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    if not others:
        pytest.skip("needs a user who is in two groups")
    os.chown(tmp_path, -1, min(others))
    tmp_path.chmod(0o770)

    write_corpus(demo[:1], tmp_path / "a.csv")

    assert mode(tmp_path / "a.csv") == 0o660 and (tmp_path / "a.csv").stat().st_gid == min(others)


def test_a_folder_that_was_opened_to_its_workspaces_group_is_shared(tmp_path, demo):
    """Only a folder's owner can give it the setgid bit, and a teammate may run first."""
    folder = tmp_path / "data/03_primary"
    folder.mkdir(parents=True)
    for path, folder_mode in {tmp_path: 0o2770, folder.parent: 0o770, folder: 0o770}.items():
        path.chmod(folder_mode)

    write_corpus(demo[:1], folder / "a.csv")

    assert mode(folder / "a.csv") == 0o660


def test_a_setgid_bit_that_was_only_inherited_sets_nothing_up(tmp_path):
    tmp_path.chmod(0o2770)

    with atomic_path(tmp_path / "model") as draft:
        draft.mkdir()
        (draft / "model.json").touch()

    assert modes(tmp_path) == {0o660, 0o2770}


def test_folders_that_are_not_ours_keep_their_modes(tmp_path):
    root, elsewhere = tmp_path / "workspace", tmp_path / "elsewhere"
    create_workspace(root)
    theirs = [elsewhere, root / "data/mine", root / "data/01_raw/labels/2025"]
    for folder in theirs:
        folder.mkdir()
        (folder / "a.txt").touch()
    (root / "data/01_raw/pool").rmdir()
    for link in ("data/01_raw/pool", "data/04_feature", "data/06_models/base"):
        (root / link).parent.mkdir(exist_ok=True)
        (root / link).symlink_to(elsewhere)
    shared = root / "data/07_model_output/to_label"
    shared.mkdir(parents=True)
    shared.chmod(0o2770)
    (shared / "a.csv").touch()

    protect(root)

    assert {(mode(folder), mode(folder / "a.txt")) for folder in theirs} == {(0o755, 0o644)}
    assert (mode(shared), mode(shared / "a.csv")) == (0o2770, 0o660)


def test_what_a_library_writes_is_private_at_once_and_ctrl_c_gives_the_umask_back(tmp_path):
    with pytest.raises(KeyboardInterrupt), guarded(tmp_path):
        (tmp_path / "info.log").touch()
        raise KeyboardInterrupt

    assert mode(tmp_path / "info.log") == 0o600
