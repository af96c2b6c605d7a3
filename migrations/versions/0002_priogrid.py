"""Fill PRIO-GRID, which is pure arithmetic."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # Building the index afterwards is several times faster than keeping it up.
    op.drop_index("priogrid_geom_idx", schema="conflict")
    op.execute("""
        WITH band AS MATERIALIZED (
            SELECT r, south, ST_Area(ST_Transform(ST_MakeEnvelope(0, south, 0.5, south + 0.5, 4326), 6933)) AS m2
            FROM generate_series(1, 360) AS r, LATERAL (SELECT (r - 1) / 2::float8 - 90 AS south) AS edge
        )
        INSERT INTO conflict.priogrid (gid, grid_row, grid_col, longitude, latitude, area_km2, geom)
        SELECT (r - 1) * 720 + c, r, c, west + 0.25, south + 0.25, m2 / 1e6,
               ST_MakeEnvelope(west, south, west + 0.5, south + 0.5, 4326)
        FROM band, generate_series(1, 720) AS c, LATERAL (SELECT (c - 1) / 2::float8 - 180 AS west) AS edge
        ORDER BY 1
    """)
    op.create_index("priogrid_geom_idx", "priogrid", ["geom"], schema="conflict", postgresql_using="gist")
    op.execute("ANALYZE conflict.priogrid")
