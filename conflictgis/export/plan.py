"""What a query reads by itself, according to PostgreSQL's plan for it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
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
    conditions: tuple[str, ...] = ()
    is_joined_by_area: bool = False

    def values(self, connection: Connection, question: str) -> set[Any]:
        """The answers to a query on `rows_read`, the rows that pass the conditions."""
        rows = (
            f"SELECT * FROM {self.relation} AS {self.alias} WHERE {' AND '.join(self.conditions) or 'true'}"
        )
        try:
            with connection.transaction():
                answers = connection.execute(f"WITH rows_read AS ({rows}) {question}".encode())
        except psycopg.DataError:
            # The query's joins kept the condition from a row on which it fails.
            if not self.conditions:
                raise
            return replace(self, conditions=()).values(connection, question)
        return {value for (value,) in answers if value is not None}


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
            relation = f"{schema}.{name}"
            [(table, columns)] = connection.execute(_TABLE, [relation])
            # Asked again, a random condition would pass other rows. Leaving one out can only pass more.
            conditions = tuple(
                part
                for part in _conjuncts(_with_constants(node.get("Filter", ""), nodes))
                if not volatile.intersection(_calls(part))
                and _stands_alone(connection, relation, alias, part)
            )
            is_joined = bool(re.search(rf"\b{re.escape(node['Alias'])}\.area_id\b", joins))
            scans.append(Scan(table, columns, relation, alias, conditions, is_joined))
    return scans, any(is_users for _, _, is_users in functions)


def _nodes(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield node
    for child in node.get("Plans", []):
        yield from _nodes(child)


def _with_constants(condition: str, nodes: list[dict[str, Any]]) -> str:
    """Writes out subqueries that read no table, such as (SELECT border_layer())."""
    for node in nodes:
        is_constant = (
            node["Node Type"] == "Result" and "Plans" not in node and len(node.get("Output", ())) == 1
        )
        if is_constant and node.get("Parent Relationship") == "InitPlan":
            # PostgreSQL 17 changed how a plan refers to them.
            old_name = re.search(r"\$\d+", node["Subplan Name"])
            name = old_name[0] if old_name else f"({node['Subplan Name']}).col1"
            condition = f"({node['Output'][0]})".join(re.split(rf"{re.escape(name)}\b", condition))
    return condition


def _conjuncts(condition: str) -> list[str]:
    """The parts of "(a AND b)". A plan brackets every operation, so an AND at depth one is the outermost."""
    depth, cuts = 0, []
    for token in re.finditer(r"'[^']*'|\"[^\"]*\"|[()]|\bCASE\b|\bEND\b| AND ", condition):
        depth += (token[0] in ("(", "CASE")) - (token[0] in (")", "END"))
        if token[0] == " AND " and depth == 1:
            cuts.append(token.span())
    if not cuts or not condition.startswith("("):
        return [condition] * bool(condition)
    starts, ends = [1, *(end for _, end in cuts)], [*(start for start, _ in cuts), -1]
    return [condition[start:end] for start, end in zip(starts, ends, strict=True)]


def _stands_alone(connection: Connection, relation: str, alias: str, condition: str) -> bool:
    """Whether a condition means something without the rest of its query."""
    try:
        with connection.transaction():
            connection.execute(f"SELECT FROM {relation} AS {alias} WHERE {condition} LIMIT 0".encode())
    except psycopg.ProgrammingError, psycopg.DataError:
        return False
    return True


def _calls(text: str) -> list[str]:
    return [quoted or plain for quoted, plain in re.findall(r'(?:"([^"\\]+)\\?"|(\w+))\(', text)]
