"""Zones and their overlays."""

import sqlalchemy as sa
from alembic import op
from geoalchemy2 import Geometry
from sqlalchemy.dialects import postgresql

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "zone_priogrid",
        sa.Column("zone_id", sa.BigInteger(), nullable=False),
        sa.Column("gid", sa.Integer(), nullable=False),
        sa.Column("area_km2", sa.Double(), nullable=False),
        sa.Column("share", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("zone_id", "gid", name=op.f("zone_priogrid_pkey")),
        schema="conflict",
    )
    op.create_index(op.f("zone_priogrid_gid_idx"), "zone_priogrid", ["gid"], schema="conflict")
    op.create_table(
        "overlaid_zone",
        sa.Column("zone_id", sa.BigInteger(), nullable=False),
        sa.Column("layer", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("zone_id", "layer", name=op.f("overlaid_zone_pkey")),
        schema="conflict_store",
    )
    op.create_table(
        "zone_fit",
        sa.Column("fit_id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("grouping", sa.Text(), nullable=False),
        sa.Column("step", sa.Text(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("preset", sa.Text(), nullable=False),
        sa.Column("weights", sa.Text(), nullable=False),
        sa.Column("max_precision", sa.SmallInteger(), nullable=False),
        sa.Column("min_events", sa.Integer(), nullable=False),
        sa.Column("replicates", sa.Integer(), nullable=False),
        sa.Column("seed", sa.BigInteger(), nullable=False),
        sa.Column("trailing_days", sa.Integer(), nullable=True),
        sa.Column("layer", sa.Text(), nullable=True),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["conflict.run.run_id"], name=op.f("zone_fit_run_id_fkey")),
        sa.PrimaryKeyConstraint("fit_id", name=op.f("zone_fit_pkey")),
        sa.UniqueConstraint("name", name=op.f("zone_fit_name_key")),
        schema="conflict",
    )
    op.create_table(
        "zone_area",
        sa.Column("zone_id", sa.BigInteger(), nullable=False),
        sa.Column("area_id", sa.BigInteger(), nullable=False),
        sa.Column("layer", sa.Text(), nullable=False),
        sa.Column("area_km2", sa.Double(), nullable=False),
        sa.Column("share", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["area_id"], ["conflict.area.area_id"], name=op.f("zone_area_area_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("zone_id", "area_id", name=op.f("zone_area_pkey")),
        schema="conflict",
    )
    op.create_index(op.f("zone_area_area_id_idx"), "zone_area", ["area_id"], schema="conflict")
    op.create_table(
        "zone_group",
        sa.Column("group_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("fit_id", sa.Integer(), nullable=False),
        sa.Column("group_key", sa.Text(), nullable=False),
        sa.Column("group_name", sa.Text(), nullable=True),
        sa.Column("dyad_id", sa.BigInteger(), nullable=True),
        sa.Column("n_events", sa.Integer(), nullable=False),
        sa.Column("n_imprecise", sa.Integer(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=True),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["fit_id"], ["conflict.zone_fit.fit_id"], name=op.f("zone_group_fit_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("group_id", name=op.f("zone_group_pkey")),
        sa.UniqueConstraint("fit_id", "group_key", name=op.f("zone_group_fit_id_key")),
        schema="conflict",
    )
    op.create_index(op.f("zone_group_dyad_id_idx"), "zone_group", ["dyad_id", "fit_id"], schema="conflict")
    op.create_table(
        "zone_model",
        sa.Column("group_id", sa.Integer(), nullable=False),
        sa.Column("is_dated", sa.Boolean(), nullable=False),
        sa.Column("first_date", sa.Date(), nullable=False),
        sa.Column("last_date", sa.Date(), nullable=False),
        sa.Column("length_km", sa.Double(), nullable=True),
        sa.Column("length_longitude", sa.Double(), nullable=True),
        sa.Column("length_latitude", sa.Double(), nullable=True),
        sa.Column("length_days", sa.Double(), nullable=False),
        sa.Column("x", postgresql.ARRAY(sa.Double()), nullable=False),
        sa.Column("y", postgresql.ARRAY(sa.Double()), nullable=False),
        sa.Column("z", postgresql.ARRAY(sa.Double()), nullable=False),
        sa.Column("t", postgresql.ARRAY(sa.Double()), nullable=False),
        sa.Column("coefficient", postgresql.ARRAY(sa.Double()), nullable=False),
        sa.ForeignKeyConstraint(
            ["group_id"],
            ["conflict.zone_group.group_id"],
            name=op.f("zone_model_group_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("group_id", "is_dated", name=op.f("zone_model_pkey")),
        schema="conflict_store",
    )
    op.create_table(
        "zone_polygon",
        sa.Column("fitted_zone_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("fit_id", sa.Integer(), nullable=False),
        sa.Column("group_id", sa.Integer(), nullable=False),
        sa.Column("valid_from", sa.Date(), nullable=True),
        sa.Column("valid_to", sa.Date(), nullable=True),
        sa.Column("area_km2", sa.Double(), nullable=False),
        sa.Column("gamma", sa.Double(), nullable=True),
        sa.Column("nu", sa.Double(), nullable=True),
        sa.Column("n_events", sa.Integer(), nullable=False),
        sa.Column("bound", sa.Text(), nullable=False),
        sa.Column("geom", Geometry("MULTIPOLYGON", 4326, spatial_index=False), nullable=False),
        sa.ForeignKeyConstraint(
            ["group_id"],
            ["conflict.zone_group.group_id"],
            name=op.f("zone_polygon_group_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("fitted_zone_id", name=op.f("zone_polygon_pkey")),
        schema="conflict_store",
    )
    op.create_index(
        op.f("zone_polygon_fit_id_idx"), "zone_polygon", ["fit_id", "valid_from"], schema="conflict_store"
    )
    op.create_index(
        op.f("zone_polygon_geom_idx"),
        "zone_polygon",
        ["geom"],
        schema="conflict_store",
        postgresql_using="gist",
    )
    op.create_index(
        op.f("zone_polygon_group_id_idx"),
        "zone_polygon",
        ["group_id", "bound", "valid_from"],
        schema="conflict_store",
    )
    # Coordinates hardly compress, and trying would take most of the time of writing daily zones.
    op.execute("ALTER TABLE conflict_store.zone_polygon ALTER geom SET STORAGE EXTERNAL")
    op.execute("ALTER TABLE conflict_store.zone_polygon SET (toast_tuple_target = 8160)")
    for column in ("x", "y", "z", "t", "coefficient"):
        op.execute(f"ALTER TABLE conflict_store.zone_model ALTER {column} SET STORAGE EXTERNAL")
