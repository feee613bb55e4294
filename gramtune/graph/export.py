"""Write a release's tuned graph in the forms that other engines load."""

import io
import json
from collections.abc import Iterable
from typing import Any

import pyarrow.parquet
from upath import UPath

from gramtune.errors import InputError
from gramtune.files import read_bytes, read_text
from gramtune.graph.arpa import parse_arpa
from gramtune.graph.class_graph import GRAPH_FILES, ClassGraph
from gramtune.graph.kaldi import kaldi_files
from gramtune.graph.language_model import ARPA_FILE, LanguageModel
from gramtune.graph.sphinx import sphinx_model

FORMATS = ("kaldi", "pocketsphinx")


def export(
    release_folder: UPath, out: UPath, formats: Iterable[str] = FORMATS, fanout: int | None = None
) -> list[UPath]:
    """Write each format to `out/FORMAT` and return the files, or write nothing if one fails.

    The default fanout is the published one.
    """
    if fanout is None:
        fanout = json.loads(read_text(release_folder / "manifest.json"))["fanout"]
    folder = release_folder / "graphs" / f"fanout-{fanout}"
    if not (folder / "G.fst").exists():
        problem = f"has no graph for a fanout of {fanout}"
        raise InputError(problem, "Give a size that was run", str(release_folder))
    graph = ClassGraph.from_files({name: read_bytes(folder / name) for name in GRAPH_FILES})
    pronunciations = {
        row["word"]: [tuple(phones.split()) for phones in row["phones"]]
        for row in _rows(release_folder / "pronunciations.parquet")
    }
    files: dict[UPath, bytes] = {}
    for name in formats:
        if name == "kaldi":
            contents = kaldi_files(graph, pronunciations)
        elif name == "pocketsphinx":
            lm, penalties = _language_model(release_folder), _penalties(release_folder, fanout)
            contents = sphinx_model(graph, lm, penalties, pronunciations).files
        else:
            raise InputError(f"{name!r} is not an export format", f"Use {' or '.join(FORMATS)}")
        files |= {out / name / file: data for file, data in contents.items()}
    for path, data in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        except OSError as error:
            problem = f"cannot be written ({error.strerror})"
            raise InputError(problem, "Export to another folder", str(path)) from error
    return list(files)


def _language_model(release_folder: UPath) -> LanguageModel | None:
    path = release_folder / "graphs" / ARPA_FILE
    return parse_arpa(read_text(path), str(path)) if path.exists() else None


def _penalties(release_folder: UPath, fanout: int) -> dict[str, float]:
    rows = _rows(release_folder / "similarity.parquet")
    return {row["word"]: row["penalty"] for row in rows if row["fanout"] == fanout}


def _rows(path: UPath) -> list[dict[str, Any]]:
    return list(pyarrow.parquet.ParquetFile(io.BytesIO(read_bytes(path))).read().to_pylist())
