import random
from collections import Counter

import apache_beam as beam
import pyarrow as pa
from apache_beam.testing.util import assert_that, equal_to

from gramtune.transforms.counting import SumCounts


def test_counts_add_up_however_they_are_split():
    rng = random.Random(0)
    batches = [rng.choices("abc", k=rng.randint(0, 4)) for _ in range(200)]
    tables = [pa.Table.from_pylist([{"key": key, "count": 1} for key in each]) for each in batches]
    expected = Counter(key for each in batches for key in each)
    with beam.Pipeline("FnApiRunner") as p:
        total = p | beam.Create(tables) | beam.CombineGlobally(SumCounts())
        rows = total | beam.FlatMap(
            lambda table: [(r["key"], r["count"]) for r in table.to_pylist()]
        )
        assert_that(rows, equal_to(list(expected.items())))
