"""Storing a layer's areas."""

import pyarrow as pa

from conflictgis.db.bulk import write_rows
from conflictgis.db.connection import Connection


def store_areas(connection: Connection, layer: str, areas: pa.Table) -> None:
    connection.execute(
        """CREATE TEMP TABLE staged_area ON COMMIT DROP AS
           SELECT area_id, code, name, gw_code, valid_from, valid_to, repair, properties, geom
           FROM conflict.area WITH NO DATA"""
    )
    write_rows(connection, "pg_temp.staged_area", areas)
    connection.execute("DELETE FROM conflict.area WHERE layer = %s", [layer])
    connection.execute(
        """INSERT INTO conflict.area
               (area_id, code, name, gw_code, valid_from, valid_to, repair, properties, geom, layer, area_km2)
           SELECT *, %s, conflict.area_km2(geom) FROM pg_temp.staged_area""",
        [layer],
    )
    connection.execute("CALL conflict_store.index_layer(%s)", [layer])
