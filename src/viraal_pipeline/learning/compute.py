"""Where the work runs. On the CPU, only `threads` can change a result, and only a round's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from viraal_pipeline.basics.parameters import Parameters


class Compute(Parameters):
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] = "auto"
    workers: PositiveInt | None = None
    threads: PositiveInt | None = None
    scheduler: str | None = None
    checkpoint_seconds: PositiveFloat = 60.0


@dataclass(frozen=True)
class Workbench:
    cache: Path
    downloads: Path
