"""Writing a file whole or not at all."""

import errno
import os
import shutil
from pathlib import Path
from uuid import uuid4


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace the file at `path`. A failure, or a read-only file, leaves the old one."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device cannot be replaced
        Path(path).write_bytes(content)
        return
    target = Path(path).resolve()
    # Renaming asks only the folder's permission, and root may write anywhere.
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise PermissionError(errno.EACCES, "The file is read-only", os.fspath(path))
    draft = target.with_name(f".{uuid4().hex}.tmp")
    try:
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)
