"""Checks and messages for arguments that users type."""

import difflib
import numbers
from collections.abc import Iterable
from typing import Any, cast


def unknown(what: str, given: object, known: Iterable[object]) -> str:
    """Say that `given` is not among `known`, and suggest the nearest."""
    names = [str(name) for name in known]
    nearest = difflib.get_close_matches(str(given), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"Unknown {what} {given!r}.{hint} Choose from: {', '.join(names)}."


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """Return `value` as an int, accepting floats such as 3e5."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or value % 1 != 0:
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    whole = int(cast(float, value))
    if not low <= whole <= high:
        raise ValueError(f"{name} must be between {low:,} and {high:,}, not {whole:,}")
    return whole
