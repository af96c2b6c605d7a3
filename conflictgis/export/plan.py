"""What a query reads by itself, according to PostgreSQL's plan for it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg import sql

from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar

# Without indexes and loops, each table's own conditions stand together in one filter, as valid SQL.
_PLAIN_SCANS = "; ".join(
    f"SET LOCAL enable_{method} = off" for method in ("indexscan", "indexonlyscan", "bitmapscan", "nestloop")
)
_TABLE = """
    SELECT (pg_identify_object('pg_class'::regclass, root, 0)).identity, array_agg(attname::text)
    FROM to_regclass(%s) AS part, coalesce(pg_partition_root(part), part) AS root
    JOIN pg_attribute ON attrelid = root AND attnum > 0 GROUP BY root
"""
_FUNCTIONS = """
    SELECT proname, provolatile = 'v',
           pronamespace::regnamespace::text NOT IN ('pg_catalog', 'conflict', 'conflict_store') AND NOT EXISTS (
               SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_proc'::regclass, p.oid, 'e'))
    FROM pg_proc AS p WHERE proname = ANY (%s)
"""


@dataclass(frozen=True)
class Scan:
    """One reading of a table. For a partition, `table` is the whole and `relation` the part."""

    table: str
    columns: list[str]
    relation: str
    alias: str
    condition: str = "true"
    is_joined_by_area: bool = False

    def values(self, connection: Connection, question: str) -> set[Any]:
        """The answers to a query on `rows_read`: the rows that pass the condition, or all if it cannot stand alone."""
        for condition in (self.condition, "true"):
            rows = f"SELECT * FROM {self.relation} AS {self.alias} WHERE {condition}"
            try:
                with connection.transaction():
                    answers = connection.execute(f"WITH rows_read AS ({rows}) {question}".encode())
                    return {value for (value,) in answers if value is not None}
            except (psycopg.ProgrammingError, psycopg.DataError):
                if condition == "true":
                    raise
        return set()


def whole_table(connection: Connection, relation: str) -> Scan:
    [(table, columns)] = connection.execute(_TABLE, [relation])
    return Scan(table, columns, relation, "whole")


def read_plan(connection: Connection, query: str) -> tuple[list[Scan], bool]:
    """The query's scans, and whether it calls a function of the user's, which may read anything."""
    with connection.transaction(force_rollback=True):
        connection.execute(f"{_PLAIN_SCANS}; SET LOCAL jit = off")
        explain = f"EXPLAIN (VERBOSE, FORMAT JSON) SELECT * FROM ({query}\n) AS query"
        plan = scalar(connection, explain.encode())[0]["Plan"]
    nodes = list(_nodes(plan))
    functions = connection.execute(_FUNCTIONS, [_calls(json.dumps(plan, ensure_ascii=False))]).fetchall()
    volatile = {name for name, is_volatile, _ in functions if is_volatile}
    joins = " ".join(node.get("Hash Cond", "") + node.get("Merge Cond", "") for node in nodes)
    scans = []
    for node in nodes:
        if "Relation Name" in node:
            schema, name, alias = (
                sql.Identifier(node[key]).as_string() for key in ("Schema", "Relation Name", "Alias")
            )
            [(table, columns)] = connection.execute(_TABLE, [f"{schema}.{name}"])
            condition = node.get("Filter", "true")
            # Asked again, a random condition would pass other rows.
            condition = "true" if volatile.intersection(_calls(condition)) else condition
            is_joined = bool(re.search(rf"\b{re.escape(node['Alias'])}\.area_id\b", joins))
            scans.append(Scan(table, columns, f"{schema}.{name}", alias, condition, is_joined))
    return scans, any(is_users for _, _, is_users in functions)


def _nodes(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield node
    for child in node.get("Plans", []):
        yield from _nodes(child)


def _calls(text: str) -> list[str]:
    return [quoted or plain for quoted, plain in re.findall(r'(?:"([^"\\]+)\\?"|(\w+))\(', text)]
