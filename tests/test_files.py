from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.kills import after_each_kill
from viraal_pipeline.basics.files import atomic_path, clear_partials_under

VERSION = "2026-01-02T03.04.05.678Z"


def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def write_in_two_goes(path):
    for half in ("new ", "text"):
        with path.open("a") as file:
            file.write(half)


def test_a_kill_leaves_the_old_file_or_the_new_and_the_next_write_clears_up(tmp_path):
    target = tmp_path / "out/a.txt"
    target.parent.mkdir()
    target.write_text("old")

    def write():
        with atomic_path(target) as draft:
            write_in_two_goes(draft)

    seen, drafts = set(), set()
    for _ in after_each_kill(target.parent, write):
        seen.add(target.read_text())
        drafts |= {path.read_text() for path in target.parent.glob(".partial-*/*.txt")}
        with atomic_path(target.with_name("b.txt")) as draft:
            draft.touch()
        assert names(target.parent) == ["a.txt", "b.txt"]

    assert seen == {"old", "new text"}
    assert "new " in drafts  # so a kill did land inside the write


def test_a_kill_leaves_a_whole_version_of_a_model_or_none(tmp_path):
    (tmp_path / "model").mkdir()

    def write():
        with atomic_path(tmp_path / "model" / VERSION / "model") as draft:
            draft.mkdir()
            write_in_two_goes(draft / "a")
            write_in_two_goes(draft / "b")

    seen = set()
    for _ in after_each_kill(tmp_path / "model", write):
        clear_partials_under(tmp_path / "model")
        seen.add(tuple(name.removeprefix(VERSION) for name in names(tmp_path / "model")))

    assert seen == {(), ("", "/model", "/model/a", "/model/b")}


def test_only_the_drafts_of_dead_writers_are_cleared(tmp_path):
    (tmp_path / ".partial-0a1b.csv").touch()  # as the first release named them
    (tmp_path / ".partial-2c3d/encoder").mkdir(parents=True)
    (tmp_path / ".partial-notes.txt").touch()

    with atomic_path(tmp_path / "a.txt") as draft:
        draft.write_text("alive")
        clear_partials_under(tmp_path)

    assert names(tmp_path) == [".partial-notes.txt", "a.txt"]
    assert (tmp_path / "a.txt").read_text() == "alive"


def test_writers_in_one_folder_leave_each_other_alone(tmp_path):
    def write(number):
        with atomic_path(tmp_path / str(number)) as draft:
            draft.write_text(str(number))

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(write, range(100)))

    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        str(number): str(number) for number in range(100)
    }


def test_a_write_that_fails_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError), atomic_path(tmp_path / "a.txt") as draft:
        draft.write_text("half")
        raise ZeroDivisionError

    assert names(tmp_path) == []


def test_the_same_kills_do_tear_a_plain_write(tmp_path):
    target = tmp_path / "out/a.txt"
    target.parent.mkdir()
    target.touch()

    kills = after_each_kill(target.parent, lambda: write_in_two_goes(target))

    assert [target.read_text() for _ in kills] == ["", "new ", "new text"]
