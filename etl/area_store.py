"""Storing a layer's areas. A reload writes only those that differ, since users' rows refer to them."""

import pyarrow as pa

from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.etl.binary_rows import BinaryRows
from conflictgis.etl.user_references import table_that_refers

_VALUES = ("code", "name", "gw_code", "valid_from", "valid_to", "repair", "properties", "geom")
_COLUMNS = ", ".join(_VALUES)
_AREAS_AT_ONCE = 1000
# Each stored area that the file lacks, or gives another polygon.
_ALTERED = """
    SELECT area_id, new.area_id IS NULL FROM conflict.area AS old LEFT JOIN pg_temp.staged_area AS new USING (area_id)
    WHERE old.layer = %s AND ST_AsEWKB(old.geom) IS DISTINCT FROM ST_AsEWKB(new.geom)
"""
# Those whose code now names another place, while their own polygon has gone to another code.
_RENUMBERED = """
    WITH match AS (
        SELECT old.area_id, old.code, new.area_id AS new_id, new.code AS new_code
        FROM conflict.area AS old JOIN pg_temp.staged_area AS new
          ON new.geom && old.geom AND new.valid_from IS NOT DISTINCT FROM old.valid_from
        WHERE old.area_id = ANY (%s) AND old.area_id IN (SELECT area_id FROM pg_temp.staged_area)
          AND 2 * ST_Area(ST_Intersection(old.geom, new.geom)) > greatest(ST_Area(old.geom), ST_Area(new.geom))
    )
    SELECT area_id, code, min(new_code) FROM match GROUP BY 1, 2 HAVING bool_and(new_id <> area_id) ORDER BY 2
"""


def store_areas(connection: Connection, layer: str, areas: pa.Table) -> None:
    connection.execute(
        f"CREATE TEMP TABLE staged_area ON COMMIT DROP AS SELECT area_id, {_COLUMNS} FROM conflict.area WITH NO DATA"
    )
    # The stage is read once, so its polygons are not worth compressing.
    connection.execute("ALTER TABLE staged_area ALTER properties TYPE text, ALTER geom SET STORAGE EXTERNAL")
    for start in range(0, len(areas), _AREAS_AT_ONCE):
        BinaryRows(areas.slice(start, _AREAS_AT_ONCE)).copy_to(connection, "pg_temp.staged_area")
    altered = connection.execute(_ALTERED, [layer]).fetchall()
    gone = [area_id for area_id, is_gone in altered if is_gone]
    reshaped = [area_id for area_id, is_gone in altered if not is_gone]
    _refuse_renumbering(connection, layer, reshaped)
    if gone and (table := table_that_refers(connection, "conflict.area", "area_id = ANY (%s)", [gone])):
        raise UsageError(
            f"The file lacks {len(gone):,} areas of {layer}, and rows of {table} refer to some of them. "
            "Delete those rows first, or load the file under another --layer."
        )
    connection.execute("DELETE FROM conflict.area WHERE area_id = ANY (%s)", [gone])
    for derived in ("conflict_store.area_piece", "conflict.zone_area"):
        connection.execute(f"DELETE FROM {derived} WHERE area_id = ANY (%s)".encode(), [reshaped])
    stored, staged = (", ".join(f"{row}.{name}" for name in _VALUES) for row in ("area", "excluded"))
    connection.execute(
        f"""INSERT INTO conflict.area (area_id, {_COLUMNS}, layer, area_km2)
            SELECT area_id, {_COLUMNS.replace("properties", "properties::jsonb")}, %s, conflict.area_km2(geom)
            FROM pg_temp.staged_area
            ON CONFLICT (area_id) DO UPDATE SET ({_COLUMNS}, area_km2) = ({staged}, excluded.area_km2)
            WHERE ({stored}) IS DISTINCT FROM ({staged})""".encode(),
        [layer],
    )
    connection.execute("CALL conflict_store.index_layer(%s)", [layer])


def _refuse_renumbering(connection: Connection, layer: str, reshaped: list[int]) -> None:
    """Values and users' rows name an area by its code, and would move to another polygon with it."""
    if not reshaped:
        return
    connection.execute(
        "CREATE INDEX ON pg_temp.staged_area USING gist (geom); ANALYZE pg_temp.staged_area (area_id)"
    )
    if not (moved := connection.execute(_RENUMBERED, [reshaped]).fetchall()):
        return
    area_ids, codes, new_codes = map(list, zip(*moved, strict=True))
    query = "SELECT 'the values of ' || variable FROM conflict.indicator WHERE layer = %s AND code = ANY (%s) LIMIT 1"
    table = table_that_refers(connection, "conflict.area", "area_id = ANY (%s)", [area_ids])
    if attached := f"the rows of {table}" if table else scalar(connection, query, [layer, codes]):
        raise UsageError(
            f'The polygon that was "{codes[0]}" in {layer} is "{new_codes[0]}" in this file, so {attached} would '
            "move to other polygons. Keep the features' order and codes, or load the file under another --layer."
        )
