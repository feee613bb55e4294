"""From a manifest to utterances."""

import hashlib
import json
from typing import TYPE_CHECKING

from upath import UPath

from gramtune.corpus import fields
from gramtune.corpus.locations import resolve
from gramtune.errors import InputError
from gramtune.files import read_text
from gramtune.schemas.records import SPLITS, Recording, Utterance

if TYPE_CHECKING:
    from gramtune.schemas.task import Corpus


def read_corpus(corpus: "Corpus") -> list[Utterance]:
    return read_recordings(corpus.manifest, corpus.channel)


def read_recordings(path: UPath, channel: int | None = None) -> list[Utterance]:
    utterances: list[Utterance] = []
    folder = str(path.parent)
    for line, source in enumerate(read_text(path).split("\n"), 1):
        if not source.strip():
            continue
        try:
            row = json.loads(source)
            name = row["audio_filepath"]
            offset = fields.parse_seconds("offset", row.get("offset", 0))
            recording = Recording(resolve(name, folder), offset, row.get("duration"), channel)
            speaker = str(row.get("speaker") or (f"{name}@{offset}" if offset else name))
            hashed = SPLITS[hashlib.sha256(speaker.encode()).digest()[0] % 2]
            split = fields.parse_split(row.get("split", hashed))
            label = fields.parse_label(row.get("meaning"))
        except (ValueError, KeyError, InputError) as error:
            raise InputError(f"bad row ({error})", "Correct it", str(path), line) from error
        values = (name, recording, speaker, split, row.get("text"), label, "meaning" in row)
        utterances.append(Utterance(len(utterances), line, *values))
    return utterances
