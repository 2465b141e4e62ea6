"""What every versioned dataset of ours is built on."""

import glob
from pathlib import Path
from typing import Any

from kedro.io import AbstractVersionedDataset


class Pinned(AbstractVersionedDataset[Any, Any]):
    """Loads the version that it saved, even if another run has since saved a newer one."""

    saved_path: Path | None = None
    _has_skipped_save = False

    def resolve_load_version(self) -> str | None:
        if self._has_skipped_save:  # Kedro asks once after each save, and expects to find it
            self._has_skipped_save = False
            return self.resolve_save_version()
        if self._version and not self._version.load and self.saved_path:
            return self.saved_path.parent.name
        return super().resolve_load_version()

    def _get_versions(self) -> list[str]:
        """Kedro's own takes the workspace's path for a pattern, and so misses `a[1]`."""
        if getattr(self, "_protocol", "file") != "file":
            return super()._get_versions()
        folder = Path(self._filepath)
        versions = folder.glob(f"*/{glob.escape(folder.name)}")
        return sorted((path.as_posix() for path in versions), reverse=True)

    def _claim_save_path(self) -> Path:
        self.saved_path = Path(self._get_save_path())
        return self.saved_path
