"""PocketSphinx as a pass: a phone HMM, like the papers' own recognizer.

One decode, with the words of all the graphs and every lone phone, gives a lattice whose scores are
purely acoustic. Each graph picks its best texts from that, and a text's score is its share of the
lattice. The phones spell what no graph has, so a text that merely fits least badly gets little.
"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pocketsphinx
import pynini

from gramtune.grammar.words import ANY_WORD
from gramtune.graph.language_model import END, START, LanguageModel
from gramtune.phonetics.lexicon import Lexicon
from gramtune.phonetics.phones import PHONES, Pronunciation
from gramtune.recognition import lattices
from gramtune.recognition.audio import Samples
from gramtune.recognition.conditioning import condition
from gramtune.recognition.transcripts import Search, Transcripts
from gramtune.recognition.walker import Walker

ACOUSTIC_SCALE = 1 / 9.5
"""Frames are not independent, as an HMM assumes. 9.5 is PocketSphinx's own weight for lattices."""
NATS_PER_UNIT = ACOUSTIC_SCALE * math.log(1.0001)
"""Of the scores in a lattice file."""

# An HMM gives P(audio | text). P(text | audio) needs a prior, and this one favours no word.
WORD_COST = 5.0
PHONE_COST = 2.5
# Costs while decoding. Cheaper words and phones would flood the lattice.
LEAST_SEARCH_COST = 2.0
PHONE_SEARCH_COST = 6.0

SETTINGS = {
    "loglevel": "FATAL",
    "lm": None,
    "dict": None,
    # The graphs take the place of its second and third passes.
    "fwdflat": False,
    "bestpath": False,
    # Words that could end in one frame only are most of a lattice, and hardly ever right.
    "min_endfr": 1,
    # Without a limit on the words that end in a frame, noise makes thousands of names do so.
    "maxwpf": 40,
}
GARBAGE: Pronunciation = ("+SPN+",)
"""The model's phone for speech that it cannot make out."""
SEARCH_NAME = "words"


class PocketSphinxEngine:
    def transcribe(
        self, clips: Sequence[Samples], graphs: Sequence[Walker], search: Search
    ) -> list[Transcripts]:
        return list(map(_decoder(tuple(graphs), search).transcribe, clips))


class _Decoder:
    """PocketSphinx knows the words by their labels, since it gives some spellings a meaning."""

    def __init__(self, graphs: Sequence[Walker], search: Search) -> None:
        costs = lattices.word_costs(each.graph for each in graphs)
        self._spellings = dict(enumerate(sorted(costs), 1))
        labels = {word: label for label, word in self._spellings.items()}
        self._graphs = [lattices.acceptor(each.graph, labels, search.lm_weight) for each in graphs]
        self._search = search

        self._sphinx = pocketsphinx.Decoder(**SETTINGS)
        self._words: dict[str, lattices.Word] = {}
        unigrams = {}
        lexicon = Lexicon({**graphs[0].pronunciations, ANY_WORD: [GARBAGE]})
        pronunciations = lexicon.pronounce(labels)
        for word, label in labels.items():
            self._add(lattices.Word(label, WORD_COST), pronunciations[word])
            unigrams[label] = max(costs[word], LEAST_SEARCH_COST)
        for label, phone in enumerate(PHONES, len(labels) + 1):
            self._add(lattices.Word(label, PHONE_COST), [(phone,)])
            unigrams[label] = PHONE_SEARCH_COST
        self._search_with(unigrams)

    def transcribe(self, clip: Samples) -> Transcripts:
        if (lattice := self._lattice(clip)) is None:
            return Transcripts({}, silence=1.0)
        found = (lattices.best_texts(lattice, graph, self._search) for graph in self._graphs)
        texts = sorted(set().union(*found) - {()})
        scores = np.array([-lattices.cost_in(lattice, text) for text in texts])
        total = max(-lattices.least_cost(lattice), np.logaddexp.reduce(scores, initial=-np.inf))
        written = (" ".join(self._spellings[label] for label in text) for text in texts)
        silence = math.exp(min(-lattices.cost_in(lattice, ()) - total, 0))
        return Transcripts(dict(zip(written, (scores - total).tolist(), strict=True)), silence)

    def _lattice(self, clip: Samples) -> pynini.Fst | None:
        audio = (condition(clip) * 2**15).astype(np.int16).tobytes()
        sphinx = self._sphinx
        sphinx.start_stream()  # Forgets the noise of earlier clips.
        sphinx.start_utt()
        sphinx.process_raw(audio, full_utt=True)  # Takes the cepstral mean from this clip alone.
        sphinx.end_utt()
        if (lattice := sphinx.get_lattice()) is None:
            return None
        with TemporaryDirectory() as folder:  # PocketSphinx offers no other way to read it.
            file = Path(folder, "lattice")
            lattice.write(str(file))
            return lattices.read_lattice(file.read_text(), self._words, NATS_PER_UNIT)

    def _add(self, word: lattices.Word, pronunciations: Sequence[Pronunciation]) -> None:
        for number, phones in enumerate(pronunciations, 1):
            name = f"{word.label}({number})" if number > 1 else f"{word.label}"
            self._sphinx.add_word(name, " ".join(phones) or "SIL", update=False)
            self._words[name] = word

    def _search_with(self, costs: Mapping[int, float]) -> None:
        """A unigram model, which only steers the pruning. Its costs do not reach the lattice."""
        unigrams = {(f"{label}",): cost for label, cost in costs.items()}
        lm = LanguageModel({**unigrams, (END,): 0.0, (START, END): 0.0}, {})
        with TemporaryDirectory() as folder:
            file = Path(folder, "lm.arpa")
            file.write_text(lm.to_arpa())
            self._sphinx.add_lm_file(SEARCH_NAME, str(file))
        self._sphinx.activate_search(SEARCH_NAME)


_decoder = lru_cache(maxsize=2)(_Decoder)
"""A worker has one for the wide search, and one for the published graph."""
