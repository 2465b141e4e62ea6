"""Who may read what we write: its owner alone, unless its folder is set up for a group."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

# Users put files of their own in these, so only the folder itself is closed.
_FILLED_BY_USERS = ("conf/local", "data/01_raw", "data/01_raw/pool", "data/01_raw/labels")
_FILLED_BY_US = (
    "data/02_intermediate",
    "data/03_primary",
    "data/04_feature",
    "data/05_model_input",
    "data/06_models",
    "data/07_model_output",
    "data/08_reporting",
    "mlflow.db*",
    "mlruns",
    ".viz",
)


@dataclass(frozen=True)
class Access:
    group: int | None = None
    group_bits: int = 0

    @classmethod
    def inside(cls, folder: Path) -> "Access":
        status = folder.stat()
        if os.name == "posix" and _is_for_a_group(folder, status):
            return cls(status.st_gid, status.st_mode & stat.S_IRWXG)
        return cls()

    @property
    def umask(self) -> int:
        return 0o077 & ~self.group_bits

    def apply(self, path: Path) -> None:
        """Leaves links and other people's files alone, as it must a disk that has no modes."""
        with suppress(OSError):
            status = path.lstat()
            if os.name != "posix" or stat.S_ISLNK(status.st_mode) or status.st_uid != os.geteuid():
                return
            mode = status.st_mode & stat.S_IRWXU
            if self.group is not None:
                with suppress(PermissionError):  # not a member, so it stays private
                    if status.st_gid != self.group:
                        os.chown(path, -1, self.group)
                    mode |= mode >> 3 & self.group_bits
                    mode |= stat.S_ISGID if stat.S_ISDIR(status.st_mode) else 0
            if mode != stat.S_IMODE(status.st_mode):
                path.chmod(mode)

    def apply_to_folder(self, folder: Path) -> "Access":
        """One that is set up for another group stays so. Returns the access inside it."""
        # Below a group's folder, a new or copied one gets the setgid bit without anybody's asking.
        not_chosen = () if self.group is None else (self.group, os.getegid())
        if Access.inside(folder).group in (None, *not_chosen):
            self.apply(folder)
        return Access.inside(folder)

    def apply_to_all(self, path: Path) -> None:
        if path.is_symlink() or not path.is_dir():
            self.apply(path)
            return
        with suppress(OSError):  # another run has just removed it, or it is another person's
            inside = self.apply_to_folder(path)
            for child in path.iterdir():
                inside.apply_to_all(child)


def make_folder(folder: Path) -> None:
    """With its missing parents. Folders that exist keep their modes."""
    if not folder.is_dir():
        make_folder(folder.parent)
        access = Access.inside(folder.parent)
        folder.mkdir(0o777 & ~access.umask, exist_ok=True)
        access.apply(folder)


def protect(workspace: Path) -> None:
    """Closes what git, an earlier release or a library left open."""

    def access_to(path: Path) -> Access:
        folders = (workspace / parent for parent in path.relative_to(workspace).parents)
        return next((each for each in map(Access.inside, folders) if each != Access()), Access())

    for pattern in (*_FILLED_BY_USERS, *_FILLED_BY_US):
        with suppress(OSError):
            for path in workspace.glob(pattern):
                if pattern in _FILLED_BY_US:
                    access_to(path).apply_to_all(path)
                else:
                    access_to(path).apply_to_folder(path)


@contextmanager
def guarded(workspace: Path) -> Iterator[None]:
    """For a block in which libraries write to the workspace, with whatever modes they like."""
    protect(workspace)
    ours = Access.inside(workspace).umask
    before = os.umask(ours)
    try:
        yield
    finally:
        if before != ours:  # else it may be another thread's, which will put the true one back
            os.umask(before)
        protect(workspace)  # SQLite gives a group no right to write, whatever the umask


def _is_for_a_group(folder: Path, status: os.stat_result) -> bool:
    """Write access alone is no sign: many systems give it to each user's own group."""
    import pwd

    if status.st_mode & stat.S_ISGID:
        return True
    with suppress(OSError, AttributeError):  # only Linux has the call
        return bool(os.getxattr(folder, "system.posix_acl_default"))
    if status.st_mode & (stat.S_IWGRP | stat.S_IWOTH) != stat.S_IWGRP:
        return False
    with suppress(KeyError):  # a container's user may have no name
        if status.st_gid != pwd.getpwuid(status.st_uid).pw_gid:
            return True
    return any(
        Access.inside(above).group == status.st_gid for above in folder.resolve().parents[:1]
    )
