"""Lines of a text file, which may be compressed, within the size limits."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path
from typing import Any

from jaxmh.datasets import limits

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def _open(path: Path) -> Any:
    return OPENERS.get(path.suffix.lower(), open)(path, "rb")


def count_lines(path: Path) -> int:
    """Count line ends without keeping anything, so that an oversized file is refused early."""
    size = feeds = returns = 0
    with _open(path) as stream:
        while block := stream.read(2**22):
            size += len(block)
            limits.check_bytes(size)
            feeds += block.count(b"\n")
            returns += 0 if feeds else block.count(b"\r")
    return feeds or returns


def read_lines(path: Path, encoding: str) -> Generator[str]:
    with _open(path) as stream, io.TextIOWrapper(stream, encoding) as text:
        for line in iter(partial(text.readline, limits.MAX_LINE_LENGTH + 1), ""):
            if len(line) > limits.MAX_LINE_LENGTH:
                raise ValueError(f"a line is past the limit of {limits.MAX_LINE_LENGTH:,} letters")
            if "\0" in line:
                raise UnicodeError("it holds zero bytes")
            yield line
