"""A release in the making, and the run's notes on it in `DIR/.gramtune/ID`.

Each file is claimed in the notes before it is written. So the claims say what sealing must
include, and which files of a killed run are ours to remove.
"""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from gramtune.files import StorageError
from gramtune.schemas.manifest import MANIFEST, Manifest, checksum, inside_release
from gramtune.storage.folder import BOOKKEEPING, UNFINISHED, Folder, write_once
from gramtune.storage.release import RELEASES


class Verdict(BaseModel):
    """How a run ended. It is superseded if a run that began later was promoted first."""

    outcome: Literal["promoted", "refused", "superseded", "failed"]
    rival: str | None = None
    """The release that was current when the run ended."""
    reasons: list[str] = []


@dataclass(frozen=True)
class Draft:
    """Every step may be repeated, by any worker and at any time: the first result stands."""

    out: Folder
    id: str

    def begin(self) -> None:
        self.out.write(self._note("begun"), b"")

    def write(self, name: str, data: bytes) -> None:
        if inside_release(name) == MANIFEST:
            raise ValueError(f"only sealing writes {MANIFEST}")
        if not self._sealed():
            write_once(self.out, self._note(f"claims/{name}"), b"")
            write_once(self.out, self._file(name), data)

    def claimed(self) -> list[str]:
        claims = self._note("claims")
        names = (name.removeprefix(f"{claims}/") for name in self.out.files(claims))
        return sorted(name for name in names if not name.endswith(UNFINISHED))

    def seal(self, manifest: Manifest) -> None:
        if self._sealed():
            return
        files = {}
        for name in self.claimed():
            if (data := self.out.read(self._file(name))) is None:
                raise StorageError(f"{self.out.root / self._file(name)} was never written.")
            files[name] = checksum(data)
        manifest = manifest.model_copy(update={"id": self.id, "files": files})
        write_once(self.out, self._file(MANIFEST), manifest.to_bytes())

    def end(self, verdict: Verdict) -> None:
        write_once(self.out, self._note("verdict.json"), verdict.model_dump_json().encode())

    def verdict(self) -> Verdict | None:
        """None while the run is in progress, or if it was killed."""
        data = self.out.read(self._note("verdict.json"))
        return None if data is None else Verdict.model_validate_json(data)

    def _sealed(self) -> bool:
        return self.out.read(self._file(MANIFEST)) is not None

    def _file(self, name: str) -> str:
        return f"{RELEASES}/{self.id}/{name}"

    def _note(self, name: str) -> str:
        return f"{BOOKKEEPING}/{self.id}/{name}"
