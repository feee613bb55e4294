"""A small task of real recordings, with relative paths so that it can be copied anywhere."""

import json
import shutil

TASK = """\
[grammars]
command = "command.txt"
[language_model]
text = "lm.txt"
[corpus]
manifest = "corpus.jsonl"
[fanout]
grammar = "command"
entries = "more.txt"
sizes = [2]
"""
RECORDINGS = 24


def write_task(folder, shared_data):
    source = shared_data / "commands"
    rows = [row for row in read_rows(source) if row["text"]]
    rows = rows[:: len(rows) // RECORDINGS][:RECORDINGS]
    for number, row in enumerate(rows):
        shutil.copyfile(source / row["audio_filepath"], folder / f"{number}.flac")
        row["audio_filepath"] = f"{number}.flac"
    write_rows(folder, rows)
    for name in ("command.txt", "lm.txt"):
        shutil.copyfile(source / name, folder / name)
    (folder / "more.txt").write_text("York\nLeeds\n")
    (folder / "task.toml").write_text(TASK)
    return folder / "task.toml"


def read_rows(folder):
    return [json.loads(line) for line in (folder / "corpus.jsonl").read_text().splitlines()]


def write_rows(folder, rows):
    (folder / "corpus.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
