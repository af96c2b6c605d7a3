"""Write docs/sql-reference.md from the comments in a database: `python scripts/sql_reference.py`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from conflictgis.db import embedded
from conflictgis.db.connection import Connection, connect

PAGE = Path(__file__).parent.parent / "docs" / "sql-reference.md"
INTRODUCTION = """# SQL reference

Everything in schema `conflict`. This page is generated from the database's own comments, which `\\d+` in psql
and QGIS also show, by `python scripts/sql_reference.py`.
"""
RELATIONS = """
    SELECT c.relname, coalesce(obj_description(c.oid, 'pg_class'), obj_description(c.reltype, 'pg_type')),
           array_agg(ARRAY[a.attname, format_type(a.atttypid, a.atttypmod), col_description(c.oid, a.attnum)]
                     ORDER BY a.attnum)
    FROM pg_class AS c JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    WHERE c.relnamespace = 'conflict'::regnamespace AND c.relkind::text = ANY (%s)
    GROUP BY c.oid ORDER BY c.relname
"""
FUNCTIONS = """
    SELECT proname, pg_get_function_arguments(oid), pg_get_function_result(oid), obj_description(oid, 'pg_proc')
    FROM pg_proc WHERE pronamespace = 'conflict'::regnamespace ORDER BY proname, pronargs
"""


def render(connection: Connection) -> str:
    sections = {
        "Tables and views": _relations(connection, "rpv"),
        "Functions": {
            name: f"```\n{_usage(name, arguments, result)}\n```\n\n{comment}\n"
            for name, arguments, result, comment in connection.execute(FUNCTIONS)
        },
        "Row types": _relations(connection, "c"),
    }
    contents = [
        f"**{title}:** {', '.join(f'[{name}](#{name})' for name in entries)}\n"
        for title, entries in sections.items()
    ]
    bodies = [
        "\n".join([f"## {title}\n", *(f"### {name}\n\n{body}" for name, body in entries.items())])
        for title, entries in sections.items()
    ]
    return "\n".join([INTRODUCTION, *contents, *bodies])


def _relations(connection: Connection, kinds: str) -> dict[str, str]:
    return {
        name: f"{comment}\n\n| Column | Type | Meaning |\n|---|---|---|\n"
        + "".join(
            f"| `{column}` | {_short(kind)} | {note.replace('|', '/')} |\n" for column, kind, note in columns
        )
        for name, comment, columns in connection.execute(RELATIONS, [list(kinds)])
    }


def _usage(name: str, arguments: str, result: str | None) -> str:
    if result is None:
        return f"CALL {_signature(name, arguments.replace('IN ', ''))}"
    return f"{_signature(name, arguments)}\n  returns {_short(result)}"


def _signature(name: str, arguments: str) -> str:
    parts = [part.split("::")[0].replace(" DEFAULT ", " => ") for part in _short(arguments).split(", ")]
    lines = [f"{name}({parts[0]}"]
    for part in parts[1:]:
        if len(lines[-1]) + len(part) > 95:
            lines[-1] += ","
            lines.append(f"    {part}")
        else:
            lines[-1] += f", {part}"
    return "\n".join(lines) + ")"


def _short(text: str) -> str:
    return text.replace("double precision", "float8").replace("timestamp with time zone", "timestamptz")


if __name__ == "__main__":
    # A new database, since an older one keeps the functions that were removed.
    with TemporaryDirectory() as folder:
        home = Path(folder, "home")
        try:
            with connect(embedded.ensure_running(home, "reference")) as db:
                PAGE.write_text(render(db), encoding="utf-8")
        finally:
            embedded.stop(home)
