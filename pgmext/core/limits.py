"""Limits on memory."""

from numbers import Real

from pgmext.core.errors import PgmextError, TooLargeError

MAX_MEMORY = 4 * 2**30


def format_bytes(size: float) -> str:
    """A size in binary units.

    >>> format_bytes(3 * 2**29)
    '1.5 GiB'
    """
    for unit in ("bytes", "KiB", "MiB", "GiB", "TiB"):
        if size < 1000:
            return f"{size:.3g} {unit}"
        size = min(size, 1e300) / 1024
    return f"{size:.3g} PiB"


def memory_limit(max_memory: float | None) -> float:
    """The limit in bytes: the one given, or else the default."""
    if max_memory is None:
        return MAX_MEMORY
    if isinstance(max_memory, bool) or not (isinstance(max_memory, Real) and max_memory > 0):
        raise PgmextError(f"max_memory must be a number of bytes, not {max_memory!r}.")
    return max_memory


def check_memory(needed: float, job: str, max_memory: float = MAX_MEMORY) -> None:
    """Refuse `job` before it allocates `needed` bytes."""
    if needed > max_memory:
        raise TooLargeError(
            f"{job} needs {format_bytes(needed)}; the limit is {format_bytes(max_memory)}."
        )
