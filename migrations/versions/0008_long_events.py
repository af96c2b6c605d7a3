"""Index the events of several days, so that those which run past the end of a window are quick to find."""

from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.execute(
        "CREATE INDEX location_long_event_idx ON conflict_store.location "
        "(priogrid_gid, event_date_end, event_date_start) WHERE event_date_start < event_date_end"
    )
