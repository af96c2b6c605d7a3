"""Store dated zones that rest on the past alone. Earlier fits keep their polygons and models, with no `dating`."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE conflict.zone_fit ADD dating text, ADD km float8;
        ALTER TABLE conflict.zone_group ADD dated_from date;

        -- Nothing read the static models.
        DELETE FROM conflict_store.zone_model WHERE NOT is_dated;
        ALTER TABLE conflict_store.zone_model DROP is_dated, ADD PRIMARY KEY (group_id);

        CREATE TABLE conflict_store.zone_year (
            group_id integer REFERENCES conflict.zone_group ON DELETE CASCADE, year integer,
            fingerprint text NOT NULL, nodes integer[], days integer[], weights real[], scales real[],
            PRIMARY KEY (group_id, year)) WITH (toast_tuple_target = 8160);
        ALTER TABLE conflict_store.zone_year ALTER nodes SET STORAGE EXTERNAL, ALTER days SET STORAGE EXTERNAL,
            ALTER weights SET STORAGE EXTERNAL, ALTER scales SET STORAGE EXTERNAL
    """)
