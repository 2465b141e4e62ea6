"""The folders that users fill: unlabelled text, and finished labels. Their files are only read."""

import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import iter_rows, platforms, seq_folder
from viraal_pipeline.corpus.formats.advice import options_under
from viraal_pipeline.corpus.formats.rows import ReadOptions, Routine, Row
from viraal_pipeline.corpus.values import ValueLists
from viraal_pipeline.labelling.store.records import Answer, can_be_cut, parse_row_id, text_key

LABEL_STUDIO = "Label Studio"  # as a source
UPLOADED = "uploaded"  # the folder, in each of the two, for files that came through the page
# What editors and file managers leave beside a file.
_LITTER = (".", "~$", "Thumbs.db", "desktop.ini", "__MACOSX")


def files_in(folder: Path) -> list[Path]:
    found: list[Path] = []
    for path in sorted(folder.iterdir()) if folder.is_dir() else []:
        if path.name.startswith(_LITTER):
            continue
        if path.is_dir():
            found += platforms.example_files(path) or files_in(path)
        elif path.name == "seq.in" or not seq_folder.recognises(path):  # it brings the other two
            found.append(path)
    return found


@dataclass
class Pool:
    """Read as a stream, and only when a round needs it."""

    folder: Path
    options: ReadOptions
    notices: Counter[str] = field(default_factory=Counter)

    def __iter__(self) -> Iterator[str]:
        with options_under("labelling.pool"):
            for path in files_in(self.folder):
                options = _options_for(path, self.options).without_labels()
                for row in iter_rows(path, options, self.notices):
                    yield row.utterance.text


@dataclass
class HandedIn:
    folder: Path
    answers: list[Answer] = field(default_factory=list)
    open_in: dict[str, str] = field(default_factory=dict)  # by key, the source of an unfinished row
    left_open: dict[str, set[str]] = field(default_factory=dict)  # by source, those rows' keys
    unconfirmed: list[Answer] = field(default_factory=list)  # with our id, but no `done`
    warnings: list[str] = field(default_factory=list)
    saved_at: dict[str, datetime] = field(default_factory=dict)  # by source
    lists: ValueLists = field(default_factory=ValueLists)

    def add(self, source: str, rows: Iterable[Row]) -> None:
        """`source` is a path within the folder. Raise InputError with every bad row."""
        faults, n_answers, n_asked, n_values = [], 0, 0, len(self.lists)
        try:
            for row in rows:
                utterance, key = row.utterance, text_key(row.utterance.text)
                asked_as = parse_row_id(utterance.id)[0]
                n_asked += asked_as is not None
                if row.status == "open":
                    self.open_in[key] = source
                    self.left_open.setdefault(source, set()).add(key)
                elif row.status == "done" and not utterance.is_labelled:
                    cause = "is done, but `intent` and `annotated` are empty; label it or skip it"
                    faults.append(f"{self.folder / source}, {row.place}: {cause}")
                elif asked_as not in (None, key):
                    # Its question would stay open, and a held-out text's twin would train.
                    cause = "`text` is not the one asked under this `id`; restore it, or clear `id`"
                    faults.append(f"{self.folder / source}, {row.place}: {cause}")
                else:
                    n_answers += 1
                    origin = row.annotator, source, row.place, row.labelled_at
                    withdraws = row.status == "withdrawn"
                    self.answers.append(Answer(utterance, *origin, withdraws=withdraws))
                    if asked_as and row.lacks_done:
                        self.unconfirmed.append(self.answers[-1])
        except InputError as error:
            faults.insert(0, error.message)
        if faults:
            raise InputError("\n".join(faults))
        if not (n_answers or n_asked or len(self.lists) > n_values) and source != LABEL_STUDIO:
            self.warnings.append(f"{source}: holds no label. Unlabelled text belongs in the pool.")


def read_labels(folder: Path, options: ReadOptions) -> HandedIn:
    """The file saved last comes last, so it counts as the newest. Any bad row refuses them all."""
    handed_in, faults = HandedIn(folder), []
    saved_at = {path: _saved_at(path) for path in files_in(folder)}
    for path in sorted(saved_at, key=lambda path: (saved_at[path], path.stat().st_mtime_ns)):
        source, size = path.relative_to(folder).as_posix(), path.stat().st_size
        handed_in.saved_at[source] = saved_at[path]
        notices: Counter[str] = Counter()
        try:
            with options_under("labelling.labels"):
                rows = iter_rows(path, _options_for(path, options), notices, values=handed_in.lists)
                handed_in.add(source, rows)
            last = handed_in.answers[-1] if handed_in.answers else None
            if last and last.source == source and _may_be_cut(last, path, size):
                handed_in.answers[-1] = replace(last, may_be_cut=True)
        except InputError as error:
            faults.append(error.message)
        handed_in.warnings += [
            f"{source}: {notice}: {count}"
            for notice, count in notices.items()
            if not isinstance(notice, Routine)
        ]
    if faults:
        raise InputError("\n".join([*faults, "Nothing was taken in. Mend these, and run again."]))
    return handed_in


def _saved_at(path: Path) -> datetime:
    """A download gives a file a new time, but a workbook also keeps its own, in whole seconds."""
    saved_at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    with suppress(Exception), zipfile.ZipFile(path) as workbook:  # the reader names any fault
        with workbook.open("docProps/core.xml") as properties:
            stamp = ElementTree.fromstring(properties.read(100_000)).findtext("{*}modified", "")
        own = datetime.fromisoformat(stamp).astimezone(UTC) + timedelta(seconds=1)
        saved_at = min(saved_at, own)
    return saved_at


def _may_be_cut(last: Answer, path: Path, size: int) -> bool:
    """Whether the file may have been read while it was half copied."""
    if not can_be_cut(path.name):
        return False
    with path.open("rb") as file:
        file.seek(max(0, size - 2))
        has_ended = file.read(2).rstrip(b"\0").endswith((b"\n", b"\r")) and not file.read(1)
    return not has_ended or last.utterance.tokens is not None  # a word a line may end anywhere


def _options_for(path: Path, options: ReadOptions) -> ReadOptions:
    """The columns named for files from elsewhere do not apply to our own."""
    plain = ReadOptions(**options.model_dump(include={"encoding", "ignore_columns", "overlaps"}))
    if options.model_dump(include=set(ReadOptions.model_fields)) != plain.model_dump():
        with suppress(InputError):
            for row in islice(iter_rows(path, plain.without_labels(), Counter()), 1):
                if parse_row_id(row.utterance.id)[0]:
                    return plain
    return options
