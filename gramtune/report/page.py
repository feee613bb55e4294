"""One HTML file that needs no network: its charts, style and script are inside it."""

import json
from collections.abc import Callable
from functools import cache

import jinja2
from upath import UPath

from gramtune.errors import InputError
from gramtune.files import Location, locate, storage_errors
from gramtune.report import comparisons
from gramtune.report.advice import next_steps
from gramtune.report.results import Results
from gramtune.report.sound_alikes import MOST_COMPARED
from gramtune.report.tables import SYSTEMS, Tables
from gramtune.report.vocabulary import Vocabulary
from gramtune.schemas.manifest import Manifest
from gramtune.storage.release import RELEASE_ID, open_release

REPORT_FILE = "report.html"


def render_report(
    read: Callable[[str], bytes], manifest: Manifest, embed_audio: bool = False
) -> bytes:
    """`read` gives a file of the release by name."""
    tables = Tables(cache(read), manifest)
    results = Results.of(tables, embed_audio) if manifest.kind == "run" else None
    words = Vocabulary.of(tables, results.errors if results else [])
    page = _templates().get_template("report.html.jinja")
    return page.render(
        manifest=manifest,
        tables=tables,
        results=results,
        words=words,
        steps=next_steps(tables, results, words),
    ).encode()


def write_report(release: Location, out: Location, embed_audio: bool = False) -> UPath:
    """Write the report of an output folder's current release, or of a release, to the file `out`.

    With `embed_audio` the file holds callers' voices: share it as you would the recordings.
    """
    opened, path = open_release(release), locate(out)
    if any(folder == opened.path or RELEASE_ID.fullmatch(folder.name) for folder in path.parents):
        problem = "is inside a release, which never changes"
        raise InputError(problem, "Write the report elsewhere", str(path))
    page = render_report(opened.read, opened.manifest, embed_audio)
    with storage_errors(path, "write"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(page)
    return path


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("gramtune.report", "data"),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": _number, "signed": _signed, "meaning": _meaning}
    templates.globals |= {
        "SYSTEMS": SYSTEMS,
        "STATES": comparisons.STATES,
        "LOSSES": comparisons.LOSSES,
        "MOST_COMPARED": MOST_COMPARED,
    }
    return templates


def _number(value: float, decimals: int = 0) -> str:
    return f"{value:,.{decimals}f}"


def _signed(points: float) -> str:
    return f"{points:+.1f}".replace("-", "−") if round(points, 1) else "0.0"


def _meaning(meaning: str | dict[str, object]) -> str:
    """A meaning, or its JSON, with as little punctuation as will do."""
    parsed = json.loads(meaning) if isinstance(meaning, str) else meaning
    if not isinstance(parsed, dict):
        return parsed or "no meaning"
    return "; ".join(
        f"{concept}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for concept, value in parsed.items()
    )
