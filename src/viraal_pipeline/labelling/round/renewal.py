"""Batch sheets whose names are out of date. One that nobody has touched is written anew."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from viraal_pipeline.basics.files import write_whole
from viraal_pipeline.basics.hashing import digest, file_checksum
from viraal_pipeline.labelling.exchange.sheets import Sheet
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.store.scheme import Scheme
from viraal_pipeline.models.versions import DAMAGE

FORMAT_VERSION = 1


class Renewal:
    """Remembers each sheet's checksum and naming. With no such record, a sheet stays as it is."""

    def __init__(self, desk: Desk, scheme: Scheme) -> None:
        self._record = desk.round_models / "sheets.json"
        names = scheme.rename_intents, scheme.rename_slots, scheme.splits, scheme.multi_intent
        self._naming = digest(names)
        self._written: dict[str, dict[str, str]] = {}
        with suppress(*DAMAGE):
            stored = json.loads(self._record.read_bytes())
            if stored["format_version"] == FORMAT_VERSION:
                self._written = stored["sheets"]

    def stays_outdated(self, path: Path) -> bool:
        return path.exists() and not (self._is_current(path) or self._is_untouched(path))

    def write(self, sheets: Iterable[Sheet], folder: Path) -> None:
        for sheet in sheets:
            path = folder / sheet.name
            if not self._is_current(path) and self._is_untouched(path):
                with suppress(PermissionError):  # Excel has it open
                    path.unlink()
            if not path.exists():
                sheet.write(folder)
                self._written[sheet.name] = {"naming": self._naming, "file": file_checksum(path)}
                record = {"format_version": FORMAT_VERSION, "sheets": self._written}
                write_whole(self._record, json.dumps(record))

    def _is_current(self, path: Path) -> bool:
        return self._written.get(path.name, {}).get("naming") == self._naming

    def _is_untouched(self, path: Path) -> bool:
        return path.exists() and self._written.get(path.name, {}).get("file") == file_checksum(path)
