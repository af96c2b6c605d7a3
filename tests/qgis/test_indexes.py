"""A map request from real QGIS must reach the spatial index through our views."""

import time

from conflictgis.db.query import scalar
from tests.qgis.sample import qgis_uri
from tests.samples import ged_row, load_ged

SCANS = """
    SELECT sum(idx_scan) FROM pg_stat_user_indexes
    WHERE relname = %s AND pg_get_indexdef(indexrelid) LIKE '%%gist (geom)%%'
"""


def test_a_box_request_uses_the_spatial_index(db, database_url, qgis):
    load_ged(db, [ged_row(n + 1, longitude=n % 60 + 0.2, latitude=n // 60 + 0.2) for n in range(3000)])
    qgis("drag_in_all", qgis_uri(database_url))
    tables = {
        "location_of_ged": ["event_location", "ged", "spillover"],
        "priogrid": ["priogrid"],
        "h3": ["h3"],
    }
    before = {table: scalar(db, SCANS, [table]) for table in tables}
    for layer in ("event_location", "ged", "spillover"):
        assert sorted(qgis("keys_in_box", layer, [0, 0, 2, 1])) == [1, 2]
    assert sorted(qgis("keys_in_box", "priogrid", [0.1, 0.1, 0.6, 0.4])) == [129961, 129962]
    assert len(qgis("keys_in_box", "h3", [0, 0, 2, 1])) == 2

    # A session reports its scans when it ends.
    qgis("close_project")
    expected = {table: before[table] + len(layers) for table, layers in tables.items()}
    deadline = time.monotonic() + 30
    while (scans := {t: scalar(db, SCANS, [t]) for t in tables}) != expected and time.monotonic() < deadline:
        time.sleep(0.1)
    assert scans == expected
