"""The settings that our code relies on, whatever the server, the role or the user's environment prefers."""

from psycopg.abc import Buffer
from psycopg.types.string import StrBinaryDumper, StrDumperUnknown

from conflictgis.db.query import Connection

_SETTINGS = {
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "extra_float_digits": "1",
    "bytea_output": "hex",
    "standard_conforming_strings": "on",
    "array_nulls": "on",
    "transform_null_equals": "off",
    "quote_all_identifiers": "off",
    "xmloption": "content",
    "client_min_messages": "notice",
    "default_transaction_isolation": "read committed",
    # Hosted servers set these for web applications. A job may parse or fit for minutes between two statements.
    "statement_timeout": "0",
    "idle_in_transaction_session_timeout": "0",
    "idle_session_timeout": "0",
}


def readable(text: str) -> str:
    """A file's name that the locale could not decode, as UTF-8 where it is that."""
    return text if text.isascii() else text.encode(errors="surrogateescape").decode(errors="replace")


class _Text(StrDumperUnknown):
    def dump(self, obj: str) -> Buffer | None:
        return super().dump(readable(obj))


class _BinaryText(StrBinaryDumper):
    def dump(self, obj: str) -> Buffer | None:
        return super().dump(readable(obj))


def prepare(connection: Connection) -> None:
    settings = _SETTINGS | ({"transaction_timeout": "0"} if connection.info.server_version >= 170000 else {})
    if connection.info.server_version >= 150000:
        connection.execute("; ".join(f"SET {name} = '{value}'" for name, value in settings.items()).encode())
    connection.adapters.register_dumper(str, _BinaryText)
    connection.adapters.register_dumper(str, _Text)
