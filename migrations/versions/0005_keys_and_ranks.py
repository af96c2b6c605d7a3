"""Key ICEWS events by id and date, and let a release rank by when its publisher last revised it.

Coverage, ranks and the current rows are worked out anew afterwards, by etl/upgrading.py.
"""

from alembic import op

revision = "0005"
down_revision = "0004"

ICEWS_KEYS = """
    CREATE TEMP TABLE rekeyed AS
    SELECT release_id, record_number, is_current, event_id AS old_key,
           1000000000000 + (event_id - 200000000000) * 100000 + (date_start - '1800-01-01') AS new_key
    FROM conflict_store.location WHERE source = 'icews';
    ANALYZE pg_temp.rekeyed;

    UPDATE conflict_store.location AS l SET event_id = new_key, location_id = new_key FROM pg_temp.rekeyed AS k
    WHERE l.source = 'icews' AND (l.release_id, l.record_number) = (k.release_id, k.record_number);
    UPDATE conflict_store.area_link AS link SET location_id = new_key FROM pg_temp.rekeyed AS k
    WHERE (link.release_id, link.location_id) = (k.release_id, k.old_key);
    UPDATE conflict.location_area SET location_id = new_key FROM pg_temp.rekeyed
    WHERE location_id = old_key AND is_current;
    UPDATE conflict_store.spillover_flag SET location_id = new_key FROM pg_temp.rekeyed
    WHERE location_id = old_key AND is_current;
    DROP TABLE pg_temp.rekeyed
"""


def upgrade() -> None:
    op.execute("ALTER TABLE conflict.release ADD revised_at timestamptz")
    op.execute(ICEWS_KEYS)
