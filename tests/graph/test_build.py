import math
import pickle

import pynini
import pytest

from gramtune.errors import InputError
from gramtune.grammar.rules import NULL, Grammar, Repeat, Text
from gramtune.graph.build import build_graph
from gramtune.graph.class_graph import ClassGraph
from tests.graph.small import GRAMMARS, best_path, grammar, sentence_cost, trained


def test_a_path_costs_its_ngrams_and_its_entry(lm, graph):
    cost, meaning = best_path(graph, "to new york please")
    assert cost == pytest.approx(sentence_cost(lm, ["to", "[city]", "please"]) + math.log(3))
    assert meaning == {"city": "New York"}


def test_lm_words_mean_nothing(graph):
    assert best_path(graph, "i want a new ticket")[1] is None


def test_an_unknown_word_costs_the_unseen_mass_and_being_one_of_many(lm, graph):
    expected = sentence_cost(lm, ["<unk>"]) + math.log(20_000)
    assert best_path(graph, "<unk>")[0] == pytest.approx(expected)


def test_word_lists(graph):
    assert graph.start_words() == ["new", "no", "route", "yes", "york"]
    assert (
        " ".join(graph.lm_words()) == "a agent an from go hello i new please thanks ticket to want"
    )
    assert set(graph.words()) == {*graph.lm_words(), *graph.start_words(), "sixty", "six"}


def test_each_grammar_is_in_the_graph_once(graph):
    arcs = [arc for state in graph.fst.states() for arc in graph.fst.arcs(state)]
    assert [arc.ilabel for arc in arcs].count(graph.symbols.find("route")) == 1


def test_files_and_pickles_round_trip_and_repeat(lm, graph):
    files = graph.to_files()
    assert build_graph(GRAMMARS, lm).to_files() == files
    assert ClassGraph.from_files(files).to_files() == files
    assert pickle.loads(pickle.dumps(graph)).to_files() == files
    assert graph.fst.properties(pynini.I_LABEL_SORTED, True) == pynini.I_LABEL_SORTED


def test_with_no_lm_the_graph_is_one_phrase():
    graph = build_graph(GRAMMARS, None)
    assert best_path(graph, "yes") == (pytest.approx(math.log(4)), {"answer": "yes"})
    assert best_path(graph, "yes york")[0] == best_path(graph, "")[0] == math.inf
    assert graph.lm_words() == []


@pytest.mark.parametrize("with_lm", [False, True])
def test_a_large_concept_does_not_starve_a_small_one(lm, with_lm):
    many = GRAMMARS | {"city": grammar(*(f"Platform {n}" for n in range(5000)))}
    costs = [best_path(build_graph(g, lm if with_lm else None), "yes") for g in (GRAMMARS, many)]
    assert costs[0] == costs[1]


def test_an_optional_grammar_gives_no_epsilon_cycle_and_no_meaning_from_nothing(tmp_path):
    grammars = {"polite": Grammar({"root": Repeat(Text("please"), 0, None)}, "root")}
    graph = build_graph(grammars, trained(tmp_path, grammars=grammars))
    silent = pynini.compose(pynini.accep(""), graph.fst)
    assert silent.properties(pynini.ACYCLIC, True) == pynini.ACYCLIC
    assert list(silent.paths().ostrings()) == [""]
    assert best_path(graph, "yes please")[1] == {"polite": "please"}
    assert best_path(build_graph(grammars, None), "")[0] == math.inf


def test_a_grammar_of_only_the_empty_phrase_is_refused():
    with pytest.raises(InputError, match="matches no phrase"):
        build_graph({"nothing": Grammar({"root": NULL}, "root")}, None)


def test_a_class_without_a_grammar_is_refused(lm):
    with pytest.raises(InputError, match=r"\[answer\] has no grammar"):
        build_graph({"city": GRAMMARS["city"]}, lm)


def test_a_grammar_without_a_class_is_refused(lm):
    with pytest.raises(InputError, match="no class for the concept 'day'"):
        build_graph(GRAMMARS | {"day": grammar("monday")}, lm)
