"""The releases of an output folder, and which of them is current.

A run begins a draft, its workers write the draft's files, and its last step publishes it. Each
change of `current.json` is one compare-and-swap, decided on what is current at that moment.
"""

import builtins
import errno
import secrets
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from gramtune.errors import InputError
from gramtune.files import Location, StorageError
from gramtune.schemas.manifest import MANIFEST, Manifest
from gramtune.storage.drafts import Draft, Verdict
from gramtune.storage.folder import open_folder
from gramtune.storage.gate import Tolerance, objections
from gramtune.storage.release import CURRENT, RELEASE_ID, RELEASES, Pointer, Release


class Releases:
    def __init__(self, out: Location) -> None:
        self.folder = open_folder(out)

    def begin(self) -> str:
        """Start a run and return its release's ID. Fails now if nothing could be published."""
        id = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}"
        try:
            self.pointer()
            self.draft(id).begin()
        except StorageError as error:
            if problem := _unfit_for_output(error.__cause__):
                remedy = "Name a folder that you can write to"
                raise InputError(problem, remedy, str(self.folder.root)) from error
            raise
        return id

    def draft(self, id: str) -> Draft:
        if not RELEASE_ID.fullmatch(id):
            raise ValueError(f"{id!r} did not come from begin()")
        return Draft(self.folder, id)

    def seal(self, id: str, manifest: Manifest) -> Release:
        """Write the manifest, with every file's checksum. From now on the release is fixed."""
        self.draft(id).seal(manifest)
        return self.open(id)

    def publish(self, manifest: Manifest, tolerance: Tolerance | None = None) -> Verdict:
        """A run's last step: seal its release and, within `tolerance` if given, promote it."""
        draft = self.draft(manifest.id)
        if verdict := draft.verdict():
            return verdict
        release = self.seal(manifest.id, manifest)

        def decide(pointer: Pointer | None) -> Pointer | None:
            nonlocal verdict
            verdict = self._judge(release, pointer, tolerance)
            return self._pointing_at(release.id, pointer) if verdict.outcome == "promoted" else None

        self.swap(decide)
        assert verdict is not None
        draft.end(verdict)
        return verdict

    def verdict(self, id: str) -> Verdict | None:
        return self.draft(id).verdict()

    def abandon(self, id: str) -> None:
        """Note that a run has failed, so that pruning need not wait for it."""
        self.draft(id).end(Verdict(outcome="failed"))

    def pointer(self) -> Pointer | None:
        return Pointer.from_bytes(self.folder.read(CURRENT), self.folder.root)

    def current(self) -> Release | None:
        pointer = self.pointer()
        return self.open(pointer.id) if pointer else None

    def ids(self) -> builtins.list[str]:
        """The sealed releases, oldest first."""
        folders = (
            name.removeprefix(f"{RELEASES}/").removesuffix(f"/{MANIFEST}")
            for name in self.folder.files(RELEASES)
        )
        return sorted(filter(RELEASE_ID.fullmatch, folders))

    def list(self) -> builtins.list[Release]:
        """The releases whose manifests can be read, oldest first."""
        return [release for id in self.ids() if (release := self._readable(id))]

    def open(self, id: str) -> Release:
        id = id.removeprefix(f"{RELEASES}/").removesuffix("/")
        release = Release.at(self.folder.root / RELEASES / id) if RELEASE_ID.fullmatch(id) else None
        if release is None:
            remedy = "Choose one of those that `gramtune releases` lists"
            raise InputError(f"has no release {id}", remedy, str(self.folder.root))
        return release

    def made_from(self, inputs_hash: str) -> Release | None:
        """The release that makes a run on these inputs pointless, if there is one.

        That is the current release, or the newest if it was refused or rolled back. An older
        one does not count: its inputs have come back since, and that is a change.
        """
        if (pointer := self.pointer()) is None:
            return None
        for id in dict.fromkeys([pointer.id, *self.ids()[-1:]]):
            release = self._readable(id)
            if release is None or release.manifest.inputs_hash != inputs_hash:
                continue
            verdict = self.verdict(id)
            if id == pointer.id or (verdict and verdict.outcome != "failed"):
                with suppress(InputError):  # a damaged release has to be made again
                    release.verify()
                    return release
        return None

    def promote(self, id: str) -> Release:
        """Make a release current, whatever its figures, provided that it is whole."""
        release = self.open(id)
        self.swap(lambda pointer: self._pointing_at(release.id, pointer))
        return release

    def rollback(self) -> Release:
        """Go back to the release that was current before. Each call goes one further back."""
        seen = self.pointer()
        history = seen.history.copy() if seen else []
        while seen and history[-1:] == [seen.id]:  # what came between has been pruned
            history.pop()
        if seen is None or not history:
            remedy = "Promote one of those that `gramtune releases` lists"
            raise InputError("has no earlier release to go back to", remedy, str(self.folder.root))
        target = history.pop()

        def step_back(pointer: Pointer | None) -> Pointer | None:
            if pointer is None or pointer.id not in (seen.id, target):
                problem = "got another current release during the rollback"
                raise InputError(problem, "Look at it first", str(self.folder.root))
            moved = self._pointing_at(target, pointer)
            return moved and moved.model_copy(update={"history": history})

        self.swap(step_back)
        return self.open(target)

    def swap(self, change: Callable[[Pointer | None], Pointer | None]) -> None:
        """Change `current.json` atomically, as `Folder.update` does."""

        def change_bytes(data: bytes | None) -> bytes | None:
            pointer = change(Pointer.from_bytes(data, self.folder.root))
            return pointer.to_bytes() if pointer else None

        self.folder.update(CURRENT, change_bytes)

    def _judge(self, new: Release, pointer: Pointer | None, tolerance: Tolerance | None) -> Verdict:
        if pointer is None:
            return Verdict(outcome="promoted")
        if pointer.id == new.id:
            return Verdict(outcome="promoted", rival=next(reversed(pointer.history), None))
        if pointer.id > new.id:
            return Verdict(outcome="superseded", rival=pointer.id)
        old = self._readable(pointer.id)
        reasons = objections(old.manifest, new.manifest, tolerance) if old and tolerance else []
        return Verdict(
            outcome="refused" if reasons else "promoted", rival=pointer.id, reasons=reasons
        )

    def _pointing_at(self, id: str, pointer: Pointer | None) -> Pointer | None:
        """What `current.json` must become, or None if it names this release already."""
        if pointer and pointer.id == id:
            return None
        if pointer and id in pointer.pruned:
            raise InputError(f"has pruned release {id}", "Choose another", str(self.folder.root))
        self.open(id).verify()
        if pointer is None:
            return Pointer(release=f"{RELEASES}/{id}")
        history = [*pointer.history, pointer.id]
        return Pointer(release=f"{RELEASES}/{id}", history=history, pruned=pointer.pruned)

    def _readable(self, id: str) -> Release | None:
        with suppress(InputError):
            return self.open(id)
        return None


def _unfit_for_output(cause: BaseException | None) -> str | None:
    """What is wrong with the user's choice of folder. None if the storage is at fault."""
    match cause:
        case NotADirectoryError() | FileExistsError():
            return "is a file, or lies inside one"
        case PermissionError() | OSError(errno=errno.EROFS):
            return f"cannot be written to ({cause.strerror})"
        case FileNotFoundError():
            return "is in a bucket or folder that does not exist"
    return None
