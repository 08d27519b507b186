"""Checks on the files that a command will write, made before it starts work."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pgmext.core import PgmextError

_WRITTEN = ("output", "report", "plot", "solution")


def check_outputs(parameters: Mapping[str, Any]) -> None:
    """Refuse an unknown suffix, a missing folder, one file named twice, or one being read."""
    if parameters.get("report") and not parameters.get("format"):
        from pgmext.report.reportable import report_format

        report_format(parameters["report"])
    outputs = [Path(parameters[name]) for name in _WRITTEN if parameters.get(name)]
    words = [
        word
        for name, value in parameters.items()
        if name not in _WRITTEN
        for word in (value if isinstance(value, list | tuple) else [value])
        if isinstance(word, str | Path)
    ]
    for output in outputs:
        if not output.parent.is_dir():
            raise PgmextError(f"There is no folder {output.parent} to write {output.name} in.")
        if sum(other.resolve() == output.resolve() for other in outputs) > 1:
            raise PgmextError(f"{output} is named for two outputs. Give each its own file.")
        if output.is_file() and any(_same_file(output, word) for word in words):
            raise PgmextError(
                f"{output} is the file being read, and writing would overwrite it. "
                "Name another file."
            )


def _same_file(output: Path, word: str | Path) -> bool:
    try:
        return output.samefile(word)
    except (OSError, ValueError):  # most words are no path at all
        return False
