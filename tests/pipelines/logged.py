"""A small task whose corpus is made-up n-best lists, so that a whole job needs no decoding."""

import json
import random

from gramtune.schemas.reports import read_rows

CITIES = ["York", "Leeds", "Dover", "Derby"]
MORE_CITIES = ["Leek", "Yarm", "Diss", "Newark", "Looe"]
CHATTER = ["leads", "fork", "over", "hello", "thanks"]
TASK = """\
[grammars]
city = "city.txt"
[language_model]
text = "lm.txt"
[corpus]
manifest = "corpus.jsonl"
[fanout]
grammar = "city"
entries = "more.txt"
sizes = [0, 5]
"""
ONE_WORKER = ["--direct_num_workers=1"]


def rows(count=300):
    rng, texts = random.Random(0), CITIES + MORE_CITIES + CHATTER

    def nbest(said, noise):
        scores = {text: rng.gauss(-6, noise) for text in rng.sample(texts, 4)}
        scores[said] = rng.gauss(-2, noise)
        return [{"text": text, "score": min(score, 0) - 0.5} for text, score in scores.items()]

    return [
        {
            "id": f"call-{n}",
            "speaker": f"speaker-{n % 20}",
            "split": "tune" if n % 2 else "test",
            "text": said,
            "nbest": nbest(said, 2),
            "nbest_2": nbest(said, 1),
        }
        for n, said in enumerate(rng.choices(CITIES * 3 + CHATTER, k=count))
    ]


def write_task(folder, corpus=None):
    folder.mkdir(exist_ok=True)
    lines = {
        "city.txt": CITIES,
        "more.txt": MORE_CITIES,
        "lm.txt": CITIES * 3 + CHATTER * 2 + ["to York please"],
        "corpus.jsonl": map(json.dumps, rows() if corpus is None else corpus),
        "task.toml": [TASK],
    }
    for name, each in lines.items():
        (folder / name).write_text("\n".join(each) + "\n")
    return folder / "task.toml"


def report(release, name, **wanted):
    every = read_rows(release, f"reports/{name}.parquet")
    return [row for row in every if wanted.items() <= row.items()]
