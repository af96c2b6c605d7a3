"""Rows that name no country take the one that the admin layers give them, whichever is loaded first."""

from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.etl import releases
from conflictgis.etl.coverage import NO_COUNTRY
from conflictgis.etl.places import FIRST_CODES, REGIONS


def place_in_countries(connection: Connection, release_ids: list[int]) -> list[int]:
    """Returns the releases that gained countries. Their sources must be resolved afterwards."""
    connection.execute("CALL conflict_store.find_countries(%s::integer[])", [release_ids])
    return store_placed(connection)


def store_placed(connection: Connection) -> list[int]:
    query = "SELECT conflict_store.store_countries(%s::text[], %s::integer[])"
    changed: list[int] = scalar(connection, query, [list(REGIONS), list(FIRST_CODES)])
    for release_id in changed:
        releases.describe_again(connection, release_id)
    return changed


def apply_borders(connection: Connection) -> None:
    """To every release that has rows without a country."""
    query = "SELECT DISTINCT release_id FROM conflict_store.coverage WHERE coalesce(gw_code, %s) = %s"
    if release_ids := [release_id for (release_id,) in connection.execute(query, [NO_COUNTRY] * 2)]:
        releases.resolve_sources(connection, place_in_countries(connection, release_ids))
