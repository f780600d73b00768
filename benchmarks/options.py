"""What the user chose for this run."""

import gzip
from pathlib import Path
from typing import NamedTuple

from benchmarks.inputs import hub
from benchmarks.inputs.formats import zap_console
from benchmarks.inputs.log import Log


class Options(NamedTuple):
    folder: Path
    """Removed after the row."""
    log: Path | None
    must_gather: Path | None
    runs: int
    seconds: int
    scale: float
    captures: tuple[Path, ...] = ()
    baseline: Path | None = None

    def hub_log(self) -> Log:
        if self.log is None:
            return hub.crash_log(zap_console)
        text = self.log.read_bytes()
        text = gzip.decompress(text) if self.log.suffix == ".gz" else text
        return Log(text.removesuffix(b"\n") + b"\n")
