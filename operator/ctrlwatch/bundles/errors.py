"""Errors in saved input."""

from ctrlwatch.model.text import printable
from ctrlwatch.outputs.reports.report import LONGEST_PATH


class InputError(Exception):
    """Nothing can be reported. The message is one line: the problem, why, and the way out."""


class BadFileError(InputError):
    """One file cannot be read. Inside a folder or an archive, it is skipped and counted."""

    def __init__(self, name: str, why: str, advice: str = "") -> None:
        super().__init__(f"{printable(name, LONGEST_PATH)}: {why}" + (advice and f"; {advice}"))
        self.name = name
        self.why = why


def no_room(error: OSError) -> InputError:
    return InputError(
        f"cannot write a temporary file: {error.strerror}; set TMPDIR to a folder with room"
    )
