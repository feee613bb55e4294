"""Hashes of many files' content, without reading those that have not changed.

The hash is MD5 because a bucket's listing carries it. So the same content has the same
fingerprint on a disk, in a bucket and in memory.
"""

import base64
import hashlib
import json
import os
import posixpath
import stat
import time
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from gramtune.files import Location, StorageError, locate, read_bytes, storage_errors
from gramtune.storage.cache import Cache
from gramtune.storage.folder import PARALLEL_REQUESTS

MISSING = "missing"
UNREADABLE = "unreadable"
MEMO_KIND = "fingerprints"
_MEMO_KEY = "latest"
# File times are coarse. A file written this recently could change again and keep its times.
_SETTLING_SECONDS = 2.0


def fingerprint(data: bytes) -> str:
    return hashlib.md5(data, usedforsecurity=False).hexdigest()


def fingerprints(locations: Iterable[Location], cache: Cache | None = None) -> dict[str, str]:
    """Each file's fingerprint, MISSING or UNREADABLE, by `str(location)`.

    The locations are as `locate` gives them. `cache` remembers the files of the latest call.
    """
    names = dict.fromkeys(map(str, locations))
    memo = _Memo(cache)
    found = {name: _on_disk(name, memo) for name in names if not name.startswith("gs://")}
    folders = defaultdict(list)
    for name in names.keys() - found.keys():
        folder, file = posixpath.split(name)
        folders[folder].append(file)
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        for part in pool.map(lambda folder: _in_bucket(folder, folders[folder], memo), folders):
            found |= part
    memo.save()
    return {name: found[name] for name in names}


class _Memo:
    """Fingerprints by stamp: a text that changes whenever its file does.

    It only saves time, so it leaves a fault of the output folder for the job itself to report.
    """

    def __init__(self, cache: Cache | None) -> None:
        self._cache = cache
        self.old: dict[str, str] = {}
        self.new: dict[str, str] = {}
        with suppress(StorageError):
            self.old = json.loads((cache and cache.get(MEMO_KIND, _MEMO_KEY)) or "{}")

    def save(self) -> None:
        if self._cache and self.new.keys() - self.old.keys():
            with suppress(StorageError):
                self._cache.put(MEMO_KIND, _MEMO_KEY, json.dumps(self.new).encode())


def _on_disk(name: str, memo: _Memo) -> str:
    path, now = Path(name), time.time()
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return UNREADABLE
        # A program can restore a file's mtime, but not its ctime.
        stamp = f"{name} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if (digest := memo.old.get(stamp)) is None:
            with path.open("rb") as file:
                md5 = hashlib.md5(usedforsecurity=False)
                digest = hashlib.file_digest(file, lambda: md5).hexdigest()
    except FileNotFoundError:
        return MISSING
    except OSError:
        return UNREADABLE
    if now - status.st_ctime > _SETTLING_SECONDS:
        memo.new[stamp] = digest
    return digest


def _in_bucket(folder: str, files: list[str], memo: _Memo) -> dict[str, str]:
    path = locate(folder)
    listing: list[dict[str, Any]] = []
    with storage_errors(path, "list"), suppress(FileNotFoundError):
        prefix = os.path.commonprefix(files)  # noqa: RUF071 (a prefix of characters is meant)
        listing = path.fs.ls(path.path, detail=True, prefix=prefix)
    objects = {f"gs://{info['name']}": info for info in listing if info["type"] == "file"}
    names = (f"{folder}/{file}" for file in files)
    return {name: _of_object(name, objects.get(name), memo) for name in names}


def _of_object(name: str, info: dict[str, Any] | None, memo: _Memo) -> str:
    if info is None:
        return MISSING
    if md5 := info.get("md5Hash"):
        return base64.b64decode(md5).hex()
    # An object that was uploaded in parts has no MD5.
    stamp = f"{name} {info['generation']}"
    memo.new[stamp] = memo.old.get(stamp) or fingerprint(read_bytes(locate(name)))
    return memo.new[stamp]
