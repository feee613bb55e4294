"""Reading the user's files, local or `gs://`."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import webencodings
from upath import UPath

from gramtune.errors import GramtuneError, InputError

Location = str | os.PathLike[str] | UPath

# Left on, these make gcsfs call gRPC and metadata services that an emulator does not replace.
os.environ.setdefault("GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT", "false")
os.environ.setdefault("GCSFS_NO_TELEMETRY", "true")
# gcsfs logs a traceback for each error that it goes on to raise.
logging.getLogger("gcsfs").setLevel(logging.CRITICAL)


class StorageError(GramtuneError):
    """A disk or a bucket failed. This says nothing about the file, so the job must stop."""


def locate(location: Location, beside: UPath | None = None) -> UPath:
    """An absolute path. A relative one starts from the folder of the file `beside`."""
    name = os.fspath(location) if isinstance(location, os.PathLike) else str(location)
    scheme, is_url, rest = name.partition("://")
    try:
        if not is_url or not scheme.isalnum():
            if beside is not None and not name.startswith("/"):
                return locate(f"{beside.parent}/{name}")
            return UPath(Path(name).resolve())
        if scheme.lower() == "file":
            return locate(unquote(rest))
        if scheme.lower() in ("gs", "gcs") and rest.partition("/")[0]:
            path: UPath = UPath("gs://" + "/".join(filter(None, rest.split("/"))), **_access())
            return path.resolve()
    except (ValueError, RuntimeError) as error:
        raise InputError(f"is not a valid path ({error})", "Correct it", repr(name)) from error
    remedy = "Use a local path or gs://BUCKET/PATH"
    raise InputError("is not a place that gramtune can read", remedy, name)


def in_bucket(path: UPath) -> bool:
    return path.protocol == "gs"


def _access() -> dict[str, Any]:
    # A cached listing would hide what other workers and runs have written since.
    options: dict[str, Any] = {"use_listings_cache": False}
    if os.environ.get("STORAGE_EMULATOR_HOST"):
        options["token"] = "anon"
    return options


@contextmanager
def storage_errors(path: UPath, action: str) -> Iterator[None]:
    """Turn a failure of the disk, or of a bucket after gcsfs's retries, into a StorageError."""
    # gcsfs passes on the errors of three HTTP libraries, which have no common base.
    failures = Exception if in_bucket(path) else OSError
    try:
        yield
    except GramtuneError:
        raise
    except failures as error:
        raise StorageError(f"Could not {action} {path}: {_reason(error)}.") from error


def _reason(error: BaseException) -> str:
    if isinstance(error, FileNotFoundError):
        return "No such file or directory"
    return getattr(error, "strerror", None) or " ".join(str(error).split()) or type(error).__name__


def read_bytes(path: UPath) -> bytes:
    """InputError if the file is at fault, StorageError if its bucket does not answer."""
    with storage_errors(path, "read"):
        try:
            return path.fs.cat_file(path.path) if in_bucket(path) else path.read_bytes()
        except OSError as error:
            # gcsfs raises a plain OSError for "forbidden", and subclasses for a lost connection.
            if in_bucket(path) and type(error) not in (FileNotFoundError, OSError):
                raise
            problem = f"cannot be read ({_reason(error)})"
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
