"""Know new versions of a file, withdraw events by name, and store only the chosen columns of a log."""

from alembic import op

revision = "0007"
down_revision = "0006"

TABLES = """
    ALTER TABLE conflict.release ADD origins text[] NOT NULL DEFAULT '{}';
    CREATE TABLE conflict_store.withdrawal (
        release_id integer REFERENCES conflict.release DEFERRABLE INITIALLY DEFERRED, event_id bigint,
        PRIMARY KEY (release_id, event_id));
    CREATE TABLE conflict_store.kept_value (
        release_id integer, record_number integer, name text, value text NOT NULL,
        PRIMARY KEY (release_id, record_number, name));
"""
# ICEWS's rows are read again after the upgrade.
# Which of a log's columns a load used was not recorded, so all go. Readers can also see the planner's samples.
PRIVACY = """
    UPDATE conflict.rejected_row AS rejected SET row_as_read = (
        SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(row_as_read)
        WHERE r.source IN ('ged', 'scad', 'acled') AND regexp_replace(lower(key), '[^a-z0-9]', '', 'g') IN (
            SELECT replace(name, '_', '') FROM unnest(r.columns) AS name))
    FROM conflict.release AS r WHERE r.release_id = rejected.release_id AND r.source <> 'icews';
    ANALYZE conflict.rejected_row;
    ALTER TABLE conflict.rejected_row ALTER row_as_read SET STATISTICS 0, ALTER reason SET STATISTICS 0;
    ALTER TABLE conflict_store.kept_value ALTER value SET STATISTICS 0;
"""


def upgrade() -> None:
    op.execute(TABLES + PRIVACY)
