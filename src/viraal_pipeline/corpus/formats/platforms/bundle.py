"""An export of many files: a folder, or its zip."""

import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from viraal_pipeline.corpus.formats.source import MAX_WHOLE_SIZE, ZIP_DAMAGE, Source

_LITTER = (".", "__MACOSX")


class Bundle:
    """A file in a zip has the path that it would have if the zip were a folder."""

    def __init__(self, root: Path, archive: zipfile.ZipFile | None = None) -> None:
        root = root if root.name else root.absolute()  # `.` may be the folder `intents`
        self.root, self._archive = root, archive
        self._names = {
            root / name.replace("\\", "/").lstrip("/"): name  # Windows may zip with backslashes
            for name in (archive.namelist() if archive else _names_in(root))
            if not name.endswith("/")
            and not any(part.startswith(_LITTER) for part in Path(name).parts)
        }
        self.paths = sorted(self._names)

    def __contains__(self, path: Path) -> bool:
        return path in self._names

    def part(self, source: Source, path: Path) -> Source:
        copy = BytesIO(self._archive.read(self._names[path])) if self._archive else None
        return source.part(path, copy)


@contextmanager
def opened(source: Source) -> Iterator[Bundle]:
    if source.path.is_dir():
        yield Bundle(source.path)
        return
    try:
        with source.open() as file, zipfile.ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            source.limit_size(MAX_WHOLE_SIZE, unpacked, "unpacked, the zip")
            yield Bundle(source.path, archive)
    except ZIP_DAMAGE:
        raise source.refusal("is damaged, has a password, or is no zip; unpack it") from None


def _names_in(root: Path) -> Iterator[str]:
    for folder, subfolders, names in os.walk(root, followlinks=True):
        here = Path(folder)
        above = here.parents[: len(here.relative_to(root).parts)]
        # A project often holds its Python, and a link may lead in a circle.
        if "pyvenv.cfg" in names or any(map(here.samefile, above)):
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if not name.startswith(_LITTER)]
        yield from ((here / name).relative_to(root).as_posix() for name in names)
