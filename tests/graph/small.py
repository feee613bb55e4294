"""A miniature railway task, and OpenFst's own answers about a graph."""

import math

import pynini

from gramtune.files import locate
from gramtune.grammar.meaning import meaning_of
from gramtune.grammar.phrase_list import Phrase, phrase_grammar
from gramtune.graph.training import train_language_model


def grammar(*phrases):
    return phrase_grammar([Phrase(phrase) for phrase in phrases])


GRAMMARS = {"city": grammar("York", "New York", "Route 66"), "answer": grammar("yes", "no")}
TEXT = """\
I want to go to New York
I want a new ticket
to York please
from York to route 66
yes
yes please
no
no thanks
I want an agent
hello
"""


def saved(folder, text, name="lm.txt"):
    (folder / name).write_bytes(text.encode())
    return locate(folder / name)


def trained(folder, text=TEXT, grammars=GRAMMARS):
    return train_language_model(saved(folder, text), grammars)


def acceptor(symbols, sentence):
    return pynini.accep(sentence, token_type=symbols)


def best_path(graph, sentence):
    """The cost and meaning of the cheapest path that reads the sentence."""
    paths = pynini.shortestpath(acceptor(graph.symbols, sentence) @ graph.fst).paths()
    if paths.done():
        return math.inf, None
    symbols = []
    for word, output in zip(paths.ilabels(), paths.olabels(), strict=True):
        symbols += [graph.symbols.find(label) for label in dict.fromkeys([word, output]) if label]
    return float(paths.weight()), meaning_of(symbols)


def sentence_cost(lm, tokens):
    tokens = ["<s>", *tokens, "</s>"]
    return sum(lm.cost(tuple(tokens[:i][-2:]), tokens[i]) for i in range(1, len(tokens)))
