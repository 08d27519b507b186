"""``--check``: a result followed by an independent check of it."""

from pathlib import Path
from typing import Any

import typer

from pgmext.cli.options import Format, show
from pgmext.report import Reportable, join


def show_checked(
    result: Reportable, check: Any, format: Format | None, output: Path | None
) -> None:
    """Show `result` and its `check`, if any, and exit with status 1 if that disagrees."""
    show(join(result, check=check), format, output)
    if check is not None and not check.ok:
        raise typer.Exit(1)
