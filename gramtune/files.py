"""Reading the user's files, local or `gs://`."""

import os

import webencodings
from upath import UPath

from gramtune.errors import InputError

Location = str | os.PathLike[str] | UPath


def locate(location: Location, beside: UPath | None = None) -> UPath:
    """An absolute path. A relative one starts from the folder of the file `beside`."""
    path = UPath(location)
    if beside is not None and not path.is_absolute():
        path = beside.parent / str(location)
    return path.resolve()


def read_bytes(path: UPath) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        problem = f"cannot be read ({error.strerror or type(error).__name__})"
        raise InputError(problem, "Check the path and its permissions", str(path)) from error


def decode_text(data: bytes, file: str) -> str:
    """UTF-8, or what a byte-order mark says, with every line ending as a line feed."""
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError("is not UTF-8 text", "Save it as UTF-8", file, line) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: UPath) -> str:
    return decode_text(read_bytes(path), str(path))
