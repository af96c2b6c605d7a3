"""The owner's two companions: OWNER_loader changes data but not the schema, and OWNER_reader only reads."""

from urllib.parse import quote, urlencode

from psycopg.conninfo import conninfo_to_dict

from conflictgis.db.connection import connect, database_url
from conflictgis.errors import UsageError

_SECRET_KEYS = ("password", "sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key")


def read_only_url(url: str | None = None) -> str:
    """A URL that cannot write. It has a password only on the embedded server, whose passwords are known."""
    return role_url("reader", url)


def role_url(kind: str, url: str | None = None) -> str:
    """The URL of the same database for the "reader" or the "loader"."""
    from conflictgis.db import embedded

    url = database_url(url)
    with connect(url) as connection:
        [(role, exists)] = connection.execute(
            """
            SELECT name, EXISTS (SELECT FROM pg_roles WHERE rolname = name)
            FROM pg_namespace, concat(pg_get_userbyid(nspowner), '_', %s::text) AS name
            WHERE nspname = 'conflict'
            """,
            [kind],
        )
        database = connection.info.dbname
    if not exists:
        raise UsageError(
            f'This server has no {kind} role. As a superuser run CREATE ROLE "{role}" LOGIN and give it a '
            "password, then run `conflictgis db upgrade` to grant its rights."
        )
    if embedded.serves(url):
        embedded.mend_reader()
        return embedded.url(role, database)
    return _as_url(conninfo_to_dict(without_password(url)) | {"user": role, "dbname": database})


def without_password(url: str) -> str:
    """A URL for the same database and user that is safe to show, log or pass as an argument."""
    return _as_url({key: value for key, value in conninfo_to_dict(url).items() if key not in _SECRET_KEYS})


def _as_url(parameters: dict[str, str | int | None]) -> str:
    rest = {key: str(value) for key, value in parameters.items()}
    user = f"{quote(rest.pop('user'), safe='')}@" if "user" in rest else ""
    address = ""
    if rest.get("host") and not set(rest["host"]) & set("/,:@"):
        address = rest.pop("host") + (f":{rest.pop('port')}" if "port" in rest else "")
    database = quote(rest.pop("dbname", ""), safe="")
    return f"postgresql://{user}{address}/{database}" + (
        f"?{urlencode(rest, quote_via=quote)}" if rest else ""
    )
