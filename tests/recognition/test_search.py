"""The beam search against an exhaustive one, on a model small enough to enumerate."""

import zlib
from collections import defaultdict

import numpy as np
import pytest

from gramtune.graph.build import build_graph
from gramtune.recognition import search
from gramtune.recognition.pieces import END, Pieces, piece_of
from gramtune.recognition.prefixes import PrefixTree
from gramtune.recognition.transcripts import WIDE, Search
from gramtune.recognition.walker import Walker
from tests.graph.small import grammar

TOKENS = ["▁no", "▁No", "▁n", "o", "▁go", "▁on", "▁o", "n", "▁now", "w"]
PIECES = Pieces(("", *map(piece_of, TOKENS)))
ENTRIES = ["no", "now", "go", "go on", "no no"]
UNPRUNED = Search(width=1000, beam=1000, free_width=1, free_beam=1)


def next_tokens(seed, text):
    """Random, but the same for every way of writing the text."""
    rng = np.random.default_rng([seed, zlib.crc32(text.encode())])
    probabilities = rng.dirichlet(np.ones(len(PIECES.of_token))) + 0.02
    probabilities[END] *= bool(text)
    with np.errstate(divide="ignore"):
        return np.log(probabilities / probabilities.sum()).astype(np.float32)


class RandomModel:
    pieces = PIECES

    def listen(self, clips):
        self.rows = [(int(clip[0]), "") for clip in clips]
        return self

    def begin(self):
        return self.scores(), np.zeros((len(self.rows), 1))

    def extend(self, parents, tokens):
        grown = zip((self.rows[n] for n in parents), tokens, strict=True)
        self.rows = [(seed, text + PIECES.of_token[token]) for (seed, text), token in grown]
        return self.scores()

    def scores(self):
        return np.array([next_tokens(*row) for row in self.rows])


def exhaustive(seed):
    """Each entry's probability, summed over all the token sequences that spell it."""
    totals, pending = defaultdict(float), [("", 0.0)]
    while pending:
        text, score = pending.pop()
        scores = next_tokens(seed, text)
        if text[1:] in ENTRIES:
            totals[text[1:]] += np.exp(score + scores[END])
        for token, piece in enumerate(PIECES.of_token[1:], 1):
            if any(f" {entry}".startswith(text + piece) for entry in ENTRIES):
                pending.append((text + piece, score + scores[token]))
    return {entry: np.log(total) for entry, total in totals.items()}


def found(seeds, how, *graphs):
    walkers = [Walker(build_graph({"it": grammar(*each)}, None), {}) for each in graphs]
    trees = [PrefixTree(walker, PIECES) for walker in walkers]
    clips = [np.full(1, seed, np.float32) for seed in seeds]
    return [each.scores for each in search.search_clips(RandomModel(), clips, trees, how)]


def test_an_unpruned_search_sums_every_written_form(monkeypatch):
    monkeypatch.setattr(search, "HOPELESS", 1000)
    for seed, scores in enumerate(found(range(30), UNPRUNED, ENTRIES)):
        assert {entry: scores[entry] for entry in ENTRIES} == pytest.approx(exhaustive(seed), 1e-4)


def test_the_usual_beam_finds_the_best_entry():
    for seed, scores in enumerate(found(range(100), WIDE, ENTRIES)):
        expected = exhaustive(seed)
        assert max(ENTRIES, key=lambda each: scores.get(each, -99)) == max(
            ENTRIES, key=expected.get
        )


def test_a_graphs_texts_do_not_depend_on_other_graphs_or_clips():
    together = found(range(20), WIDE, ENTRIES, ["on", "on on"])
    for seed in range(20):
        [alone] = found([seed], WIDE, ENTRIES)
        assert all(together[seed][text] >= score for text, score in alone.items())
