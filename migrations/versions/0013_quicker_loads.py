"""Quicker loads: links have one index, in the order in which they are written, and the loader numbers lineups."""

from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.execute("ALTER TABLE conflict_store.lineup ALTER lineup_id DROP IDENTITY")
    op.execute("DROP INDEX conflict_store.area_link_layer_idx")
    op.execute(
        "ALTER TABLE conflict_store.area_link DROP CONSTRAINT area_link_pkey, "
        "ADD CONSTRAINT area_link_pkey PRIMARY KEY (release_id, layer, location_id, area_id)"
    )
