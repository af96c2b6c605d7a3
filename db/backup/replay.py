"""Running a backup's entries within one transaction."""

from collections.abc import Callable
from functools import partial
from itertools import chain, groupby

import psycopg

from conflictgis.db.backup import materialized
from conflictgis.db.backup.archive import Archive, Entry
from conflictgis.db.query import Connection

# pg_restore empties the path, where users' functions look for PostGIS and for each other.
_WIDEN_PATH = """
    SELECT set_config('search_path', string_agg(oid::regnamespace::text, ', ' ORDER BY nspname <> 'public', oid), true)
    FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$|conflict$|conflict_store$)'
"""
_USERS_CHECKS = """
    SELECT format('ALTER %s DROP CONSTRAINT %I', target, conname),
           format('ALTER %s ADD CONSTRAINT %I %s', target, conname, pg_get_constraintdef(oid)),
           format('COMMENT ON CONSTRAINT %I ON %s IS %L', conname, regexp_replace(target, '^TABLE ', ''),
                  obj_description(oid, 'pg_constraint'))
    FROM pg_constraint AS c,
         coalesce('TABLE ' || nullif(conrelid, 0)::regclass, 'DOMAIN ' || contypid::regtype) AS target
    WHERE contype = 'c' AND coninhcount = 0 AND convalidated AND oid >= 16384
      AND connamespace::regnamespace::text NOT IN ('conflict', 'conflict_store') AND NOT EXISTS (
          SELECT FROM pg_depend WHERE deptype = 'e' AND objid IN (conrelid, contypid))
"""


class Replay:
    """Something of a user's that cannot be made again is left out and named, so that it costs nobody the rest."""

    def __init__(self, connection: Connection, archive: Archive) -> None:
        self._connection, self._archive = connection, archive
        self._checks: list[tuple[str, str]] = []
        self.failures: list[str] = []
        self.notes: list[str] = []
        # By materialized view, the view that was put below it.
        self.query_views: dict[str, str] = {}

    def run(self, entries: list[Entry]) -> None:
        """Materialized views and all that needs them come last, so that each can be filled as it is made."""
        late = {entry.number for entry in entries if entry.is_materialized_view}
        while more := {entry.number for entry in entries if late.intersection(entry.needs)} - late:
            late |= more
        self._connection.execute("SET LOCAL check_function_bodies = off")
        self._in_order([entry for entry in entries if entry.number not in late])
        self._connection.execute("ANALYZE")
        self._in_order([entry for entry in entries if entry.number in late])
        self._put_checks_back()

    def _in_order(self, entries: list[Entry]) -> None:
        for kind, group in groupby(entries, _kind):
            run = list(group)
            if kind == "data":
                self._set_checks_aside()
            if kind in ("schema", "other"):
                self._together(run)
            else:
                action = {
                    "data": self._copy,
                    "large": self._large_objects,
                    "materialized": self._materialize,
                }[kind]
                for entry in run:
                    self.attempt(entry, partial(action, entry))
            self._connection.execute(_WIDEN_PATH)

    def _together(self, entries: list[Entry]) -> None:
        if len(entries) == 1:
            return self.attempt(entries[0], lambda: self._execute(entries))
        try:
            with self._connection.transaction():
                self._execute(entries)
        except psycopg.DatabaseError:
            self._together(entries[: len(entries) // 2])
            self._together(entries[len(entries) // 2 :])

    def attempt(self, entry: Entry, action: Callable[[], object]) -> None:
        try:
            with self._connection.transaction():
                action()
        except psycopg.DatabaseError as error:
            # Classes 08, 53, 57 and 58 are the server's troubles: a lost connection, a full disk.
            if entry.is_ours or (error.sqlstate or "08")[:2] in ("08", "53", "57", "58"):
                raise
            self.failures.append(f"{entry.text.rsplit(' ', 1)[0]} ({error.diag.message_primary})")

    def _execute(self, entries: list[Entry]) -> None:
        self._connection.execute(self._archive.script(entries))

    def _copy(self, entry: Entry) -> None:
        with self._archive.stream([entry]) as output:
            statement = next((line for line in output if line.startswith(b"COPY ")), b"")
            while statement and not statement.endswith(b" FROM stdin;\n"):
                statement += next(output)
            if (first_row := output.readline()) in (b"", b"\\.\n"):
                return
            # The server stops at the line that ends the rows, and ignores what follows.
            with self._connection.cursor().copy(statement) as rows:
                for chunk in chain([first_row], iter(partial(output.read, 1 << 17), b"")):
                    rows.write(chunk)

    def _large_objects(self, entry: Entry) -> None:
        script = self._archive.script([entry])
        self._connection.execute(script.replace(b"\nBEGIN;\n", b"\n").replace(b"\nCOMMIT;\n", b"\n"))

    def _materialize(self, entry: Entry) -> None:
        self._execute([entry])
        if (manifest := self._archive.manifest) and (
            below := materialized.fill(self._connection, self._archive, entry.oid)
        ):
            name = manifest.materialized[entry.oid][0]
            self.query_views[name] = below
            self.notes.append(
                f"{name} has its saved rows, which its query no longer gives. That is now in {below}."
            )

    def _set_checks_aside(self) -> None:
        """A user's check may read another table or the clock, and so refuse rows that it once let in."""
        self._connection.execute("SET LOCAL search_path = ''")
        checks = self._connection.execute(_USERS_CHECKS).fetchall()
        self._connection.execute(_WIDEN_PATH)
        for drop, add, comment in checks:
            self._connection.execute(drop.encode())
            self._checks.append((add, comment))

    def _put_checks_back(self) -> None:
        for add, comment in self._checks:
            try:
                with self._connection.transaction():
                    self._connection.execute(f"{add}; {comment}".encode())
            except psycopg.DatabaseError as error:
                self._connection.execute(f"{add} NOT VALID; {comment}".encode())
                self.notes.append(f"This check now holds for new rows only: {error.diag.message_primary}.")


def _kind(entry: Entry) -> str:
    if entry.is_data:
        return "data"
    if entry.is_large_object:
        return "large"
    if entry.is_materialized_view:
        return "materialized"
    return "schema" if entry.text.startswith("SCHEMA ") else "other"
