"""Let a forecast be of countries or of a layer's areas."""

from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.execute("ALTER TABLE conflict_store.forecast_fit RENAME gids TO unit_ids")
    op.execute(
        """ALTER TABLE conflict_store.forecast_fit ALTER unit_ids TYPE bigint[],
           ADD unit text NOT NULL DEFAULT 'priogrid', ADD codes text[], ADD names text[]"""
    )
