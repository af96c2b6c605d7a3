"""Keep the kernel's length with each year of dated zones, so that in_zone agrees with polygons fitted earlier."""

from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE conflict_store.zone_year ADD length_km float8 NOT NULL DEFAULT 12;
        ALTER TABLE conflict_store.zone_year ALTER length_km DROP DEFAULT
    """)
