"""Adds up tables of counts."""

from collections.abc import Iterable
from dataclasses import dataclass

import apache_beam as beam
import pyarrow as pa

_TABLES_BEFORE_ADDING = 64


@dataclass
class SumCounts(beam.CombineFn):
    """Rows that agree in all other columns become one, with their counts added."""

    counts: tuple[str, ...] = ("count",)

    def create_accumulator(self) -> list[pa.Table]:
        return []

    def add_input(self, tables: list[pa.Table], table: pa.Table) -> list[pa.Table]:
        return self.merge_accumulators([tables, [table] if len(table) else []])

    def merge_accumulators(self, parts: Iterable[list[pa.Table]]) -> list[pa.Table]:
        tables = [table for each in parts for table in each]
        return self.compact(tables) if len(tables) > _TABLES_BEFORE_ADDING else tables

    def compact(self, tables: list[pa.Table]) -> list[pa.Table]:
        return [sum_counts(tables, self.counts)] if tables else []

    def extract_output(self, tables: list[pa.Table]) -> pa.Table:
        return sum_counts(tables, self.counts) if tables else pa.table({})


def sum_counts(tables: list[pa.Table], sums: tuple[str, ...]) -> pa.Table:
    """Sorted, so that nothing later depends on the order in which the tables came."""
    table = pa.concat_tables(tables)
    keys = [name for name in table.column_names if name not in sums]
    added = table.group_by(keys, use_threads=False).aggregate([(name, "sum") for name in sums])
    return added.rename_columns([*keys, *sums]).sort_by([(name, "ascending") for name in keys])
