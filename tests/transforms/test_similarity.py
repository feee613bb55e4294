import apache_beam as beam
from apache_beam.testing.util import assert_that, equal_to

from gramtune.phonetics.crf import PhoneCrf
from gramtune.phonetics.lexicon import Lexicon
from gramtune.phonetics.neighbours import Neighbours, blocks
from gramtune.phonetics.similarity import similarity
from gramtune.transforms.similarity import NearestEntries

WORDS = ["to", "know", "ticket", "leads", "yolk"]
ENTRIES = ["two", "too", "no", "go", "leeds", "york", "cricket"]
SAID = Lexicon().pronounce(WORDS + ENTRIES)


def lambdas(named):
    _, neighbours = named
    return zip(neighbours.words, neighbours.lambdas.round(9).tolist(), strict=True)


def test_blocks_give_the_mean_of_the_whole_matrixs_top_two():
    rows = {word: sorted(similarity(word, entry) for entry in ENTRIES) for word in WORDS}
    with beam.Pipeline("FnApiRunner") as p:
        entries = p | "entries" >> beam.Create((each, ["all"]) for each in blocks(ENTRIES, SAID, 3))
        crf = p | "crf" >> beam.Create([PhoneCrf.default()])
        found = p | beam.Create(blocks(WORDS, SAID, 2)) | NearestEntries(entries, crf)
        expected = [(word, round(sum(row[-2:]) / 2, 9)) for word, row in rows.items()]
        assert_that(found | beam.FlatMap(lambdas), equal_to(expected))


def test_a_single_entry_is_its_own_mean():
    [words], [entries] = blocks(["know"], SAID, 1), blocks(["no"], SAID, 1)
    assert Neighbours.between(words, entries, PhoneCrf.default()).lambdas.tolist() == [1]
