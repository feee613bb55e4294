"""Copies the railway example out of the package."""

from pathlib import Path

from upath import UPath

from gramtune.errors import InputError
from gramtune.files import Location, locate, storage_errors

DATA = Path(__file__).with_name("data")


def write_example(folder: Location) -> UPath:
    """Writes the example into `folder` and returns its task file.

    If a different file is in the way of one of ours, nothing is written. Other files are left be.
    """
    root = locate(folder)
    files = {
        root / source.relative_to(DATA).as_posix(): source.read_bytes()
        for source in sorted(DATA.rglob("*"))
        if source.is_file()
    }
    with storage_errors(root, "write the example to"):
        present = {path for path in files if path.exists()}
        for path in sorted(present):
            if path.is_dir() or path.read_bytes() != files[path]:
                problem = "is already there, and differs from the example's file"
                raise InputError(problem, "Choose a new or empty folder", str(path))
        for parent in sorted({path.parent for path in files}):
            parent.mkdir(parents=True, exist_ok=True)
        for path in files.keys() - present:
            path.write_bytes(files[path])
    return root / "task.toml"
