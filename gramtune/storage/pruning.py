"""Removing old releases, abandoned drafts and unused cache entries.

A file is removed only if a manifest, a run's notes or its own ending says that we wrote it.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from gramtune.errors import InputError
from gramtune.schemas.manifest import MANIFEST
from gramtune.storage.cache import CACHE, ENTRY
from gramtune.storage.fingerprints import MEMO_KIND
from gramtune.storage.folder import BOOKKEEPING, UNFINISHED, Timestamp
from gramtune.storage.release import RELEASE_ID, RELEASES, Pointer, Release
from gramtune.storage.releases import Releases


@dataclass(frozen=True)
class Pruned:
    releases: list[str]
    drafts: list[str]
    cache_entries: int
    in_progress: list[str]
    """Runs that may still be going. While there is one, the cache is left alone."""


def prune(
    releases: Releases, keep: int = 3, abandoned_after: timedelta = timedelta(days=1)
) -> Pruned:
    """Keep the current release, the `keep` newest, runs in progress, and their cache entries.

    A run with no verdict is in progress until it has written nothing for `abandoned_after`.
    """
    if keep < 0:
        raise InputError(f"Cannot keep {keep} releases", "Give a number from 0 up")
    # Only what was there before we looked for runs may go: a run could begin at any moment.
    cached, earlier = releases.folder.files(CACHE), set(releases.ids())
    runs = _runs(releases)
    deadline = time.time() - abandoned_after.total_seconds()
    active = {id for id, written in runs.items() if written > deadline and not releases.verdict(id)}
    ids, readable = releases.ids(), {release.id: release for release in releases.list()}

    unwanted = set(list(readable)[: max(0, len(readable) - keep)]) & (earlier - active)
    old = _retire(releases, unwanted, readable)
    drafts = sorted(runs.keys() - active - set(ids))
    for id in old:
        _remove(releases, id, [*readable[id].manifest.files])
    for id in drafts:
        _remove(releases, id, releases.draft(id).claimed())

    kept = [release for id, release in readable.items() if id not in old]
    unused = [] if active else _unused(cached, kept)
    releases.folder.remove(unused)
    return Pruned(old, drafts, len(unused), sorted(active))


def _runs(releases: Releases) -> dict[str, Timestamp]:
    """When each run last wrote a note."""
    latest: dict[str, Timestamp] = {}
    for name, written in releases.folder.files(BOOKKEEPING).items():
        id = name.removeprefix(f"{BOOKKEEPING}/").partition("/")[0]
        if RELEASE_ID.fullmatch(id):
            latest[id] = max(written, latest.get(id, written))
    return latest


def _retire(releases: Releases, unwanted: set[str], readable: Mapping[str, Release]) -> list[str]:
    """Bar releases from promotion, all but the current one, and return those that are barred."""
    barred: list[str] = []

    def bar(pointer: Pointer | None) -> Pointer | None:
        if pointer is None:
            return None
        barred[:] = sorted((unwanted - {pointer.id}) | (readable.keys() & pointer.pruned))
        history = [id for id in pointer.history if id not in barred]
        changed = pointer.model_copy(update={"pruned": barred, "history": history})
        return None if changed == pointer else changed

    if unwanted or releases.pointer():
        releases.swap(bar)
    return barred


def _remove(releases: Releases, id: str, files: list[str]) -> None:
    """What names the files goes last, so that the next pruning can finish an interrupted one."""
    folder, path = releases.folder, f"{RELEASES}/{id}"
    partial = [name for name in folder.files(path) if name.endswith(UNFINISHED)]
    folder.remove(partial + [f"{path}/{name}" for name in files])
    folder.remove([f"{path}/{MANIFEST}"])
    folder.remove(folder.files(f"{BOOKKEEPING}/{id}"))


def _unused(cached: Mapping[str, Timestamp], kept: list[Release]) -> list[str]:
    in_use = {
        (kind, key)
        for release in kept
        for kind, keys in release.manifest.cache_keys.items()
        for key in keys
    }
    entries = filter(None, map(ENTRY.fullmatch, cached))
    return [name for name in cached if name.endswith(UNFINISHED)] + [
        entry.string
        for entry in entries
        if entry["kind"] != MEMO_KIND and (entry["kind"], entry["key"]) not in in_use
    ]
