"""A round's files, without Kedro."""

import zipfile
from contextlib import contextmanager

from tests.support import labelled
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.records import Answer

SECRET = "my name is Xaver Quirin, IBAN AT61 1904"


def desk_in(folder):
    places = [folder / name for name in ("rounds", "model", "to_label", "to_review")]
    return Desk(LabelStore(folder / "primary/labels.sqlite"), *places)


@contextmanager
def work_at(desk):
    desk.open()
    try:
        yield desk
    finally:
        desk.close()


def answer(text):
    return Answer(labelled(text, "greet"), None, f"{len(text)}.csv", "row 2")


def holding_secret(folder):
    """By their bytes, so that a deleted row's remains count too."""

    def content(path):
        if path.suffix != ".xlsx":
            return path.read_bytes()
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    return [path for path in folder.rglob("*") if path.is_file() and b"Quirin" in content(path)]
