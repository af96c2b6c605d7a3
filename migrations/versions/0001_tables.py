"""Create the tables."""

import sqlalchemy as sa
from alembic import op
from geoalchemy2 import Geometry
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "country",
        sa.Column(
            "country_id",
            sa.Integer(),
            sa.Computed("gw_code::integer * 1000 + coalesce(cow_code, 0)", persisted=True),
            nullable=False,
        ),
        sa.Column("gw_code", sa.SmallInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("cow_code", sa.SmallInteger(), nullable=True),
        sa.Column("iso3", sa.Text(), nullable=True),
        sa.Column("iso_numeric", sa.SmallInteger(), nullable=True),
        sa.Column("first_year", sa.SmallInteger(), nullable=True),
        sa.Column("last_year", sa.SmallInteger(), nullable=True),
        sa.Column("valid_from", sa.Date(), nullable=True),
        sa.Column("valid_to", sa.Date(), nullable=True),
        sa.PrimaryKeyConstraint("country_id", name=op.f("country_pkey")),
        schema="conflict",
    )
    op.create_table(
        "h3",
        sa.Column("h3_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("h3_cell", sa.Text(), nullable=False),
        sa.Column("area_km2", sa.Double(), nullable=False),
        sa.Column("geom", Geometry("MULTIPOLYGON", 4326, spatial_index=False), nullable=False),
        sa.PrimaryKeyConstraint("h3_id", name=op.f("h3_pkey")),
        sa.UniqueConstraint("h3_cell", name=op.f("h3_h3_cell_key")),
        schema="conflict",
    )
    op.create_index(
        op.f("h3_geom_idx"), "h3", ["geom"], unique=False, schema="conflict", postgresql_using="gist"
    )
    op.create_table(
        "indicator",
        sa.Column("layer", sa.Text(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("year", sa.SmallInteger(), nullable=True),
        sa.Column("variable", sa.Text(), nullable=False),
        sa.Column("value", sa.Double(), nullable=True),
        sa.Column("label", sa.Text(), nullable=True),
        sa.Column("gw_code", sa.SmallInteger(), nullable=True),
        schema="conflict",
    )
    op.create_index(
        op.f("indicator_layer_idx"),
        "indicator",
        ["layer", "variable", "code", "year"],
        unique=True,
        schema="conflict",
        postgresql_nulls_not_distinct=True,
    )
    op.create_table(
        "indicator_variable",
        sa.Column("layer", sa.Text(), nullable=False),
        sa.Column("variable", sa.Text(), nullable=False),
        sa.Column("file_name", sa.Text(), nullable=False),
        sa.Column("loaded_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("layer", "variable", name=op.f("indicator_variable_pkey")),
        schema="conflict",
    )
    op.create_table(
        "layer",
        sa.Column("layer", sa.Text(), nullable=False),
        sa.Column("level", sa.SmallInteger(), nullable=True),
        sa.Column("file_name", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("options", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("loaded_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("layer", name=op.f("layer_pkey")),
        schema="conflict",
    )
    op.create_table(
        "location_area",
        sa.Column("location_id", sa.BigInteger(), nullable=False),
        sa.Column("area_id", sa.BigInteger(), nullable=False),
        sa.Column("distance_km", sa.Double(), nullable=False),
        sa.Column("is_precise_enough", sa.Boolean(), nullable=False),
        sa.Column("layer", sa.Text(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("location_id", "area_id", name=op.f("location_area_pkey")),
        schema="conflict",
    )
    op.create_index(
        op.f("location_area_area_id_idx"), "location_area", ["area_id"], unique=False, schema="conflict"
    )
    op.create_table(
        "priogrid",
        sa.Column("gid", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("grid_row", sa.SmallInteger(), nullable=False),
        sa.Column("grid_col", sa.SmallInteger(), nullable=False),
        sa.Column("longitude", sa.Double(), nullable=False),
        sa.Column("latitude", sa.Double(), nullable=False),
        sa.Column("area_km2", sa.Double(), nullable=False),
        sa.Column("geom", Geometry("POLYGON", 4326, spatial_index=False), nullable=False),
        sa.PrimaryKeyConstraint("gid", name=op.f("priogrid_pkey")),
        schema="conflict",
    )
    op.create_index(
        op.f("priogrid_geom_idx"),
        "priogrid",
        ["geom"],
        unique=False,
        schema="conflict",
        postgresql_using="gist",
    )
    op.create_table(
        "release",
        sa.Column("release_id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=True),
        sa.Column("as_of", sa.Date(), nullable=False),
        sa.Column("is_candidate", sa.Boolean(), nullable=False),
        sa.Column("is_complete", sa.Boolean(), nullable=False),
        sa.Column("is_active", sa.Boolean(), server_default=sa.text("true"), nullable=False),
        sa.Column("file_name", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("n_events", sa.Integer(), nullable=False),
        sa.Column("n_locations", sa.Integer(), nullable=False),
        sa.Column("n_rejected", sa.Integer(), nullable=False),
        sa.Column("loaded_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("citation", sa.Text(), nullable=True),
        sa.Column("columns", postgresql.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.Column(
            "read_options", postgresql.JSONB(astext_type=sa.Text()), server_default="{}", nullable=False
        ),
        sa.Column("declared", postgresql.JSONB(astext_type=sa.Text()), server_default="{}", nullable=False),
        sa.PrimaryKeyConstraint("release_id", name=op.f("release_pkey")),
        sa.UniqueConstraint("source", "sha256", "read_options", name=op.f("release_source_key")),
        schema="conflict",
    )
    op.create_table(
        "run",
        sa.Column("run_id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("parameters", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("release_ids", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("product_version", sa.Text(), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("run_id", name=op.f("run_pkey")),
        schema="conflict",
    )
    op.create_table(
        "zone_priogrid",
        sa.Column("zone_id", sa.BigInteger(), nullable=False),
        sa.Column("gid", sa.Integer(), nullable=False),
        sa.Column("area_km2", sa.Double(), nullable=False),
        sa.Column("share", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("zone_id", "gid", name=op.f("zone_priogrid_pkey")),
        schema="conflict",
    )
    op.create_index(op.f("zone_priogrid_gid_idx"), "zone_priogrid", ["gid"], unique=False, schema="conflict")
    op.create_table(
        "acled_record",
        sa.Column("release_id", sa.Integer(), nullable=False),
        sa.Column("record_number", sa.Integer(), nullable=False),
        sa.Column("data_id", sa.BigInteger(), nullable=True),
        sa.Column("timestamp", sa.BigInteger(), nullable=True),
        sa.Column("latitude", sa.Double(), nullable=True),
        sa.Column("longitude", sa.Double(), nullable=True),
        sa.Column("year", sa.Integer(), nullable=True),
        sa.Column("time_precision", sa.Integer(), nullable=True),
        sa.Column("iso", sa.Integer(), nullable=True),
        sa.Column("geo_precision", sa.Integer(), nullable=True),
        sa.Column("fatalities", sa.Integer(), nullable=True),
        sa.Column("event_date", sa.Date(), nullable=True),
        sa.Column("inter1", sa.Text(), nullable=True),
        sa.Column("inter2", sa.Text(), nullable=True),
        sa.Column("interaction", sa.Text(), nullable=True),
        sa.Column("event_id_cnty", sa.Text(), nullable=True),
        sa.Column("disorder_type", sa.Text(), nullable=True),
        sa.Column("event_type", sa.Text(), nullable=True),
        sa.Column("sub_event_type", sa.Text(), nullable=True),
        sa.Column("actor1", sa.Text(), nullable=True),
        sa.Column("assoc_actor_1", sa.Text(), nullable=True),
        sa.Column("actor2", sa.Text(), nullable=True),
        sa.Column("assoc_actor_2", sa.Text(), nullable=True),
        sa.Column("civilian_targeting", sa.Text(), nullable=True),
        sa.Column("iso3", sa.Text(), nullable=True),
        sa.Column("region", sa.Text(), nullable=True),
        sa.Column("country", sa.Text(), nullable=True),
        sa.Column("admin1", sa.Text(), nullable=True),
        sa.Column("admin2", sa.Text(), nullable=True),
        sa.Column("admin3", sa.Text(), nullable=True),
        sa.Column("location", sa.Text(), nullable=True),
        sa.Column("source", sa.Text(), nullable=True),
        sa.Column("source_scale", sa.Text(), nullable=True),
        sa.Column("notes", sa.Text(), nullable=True),
        sa.Column("tags", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("release_id", "record_number", name=op.f("acled_record_pkey")),
        schema="conflict_store",
    )
    op.create_table(
        "covered_days",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("gw_code", sa.SmallInteger(), nullable=False),
        sa.Column("days", postgresql.DATEMULTIRANGE(), nullable=False),
        sa.PrimaryKeyConstraint("source", "gw_code", name=op.f("covered_days_pkey")),
        schema="conflict_store",
    )
    op.create_table(
        "ged_record",
        sa.Column("release_id", sa.Integer(), nullable=False),
        sa.Column("record_number", sa.Integer(), nullable=False),
        sa.Column("id", sa.BigInteger(), nullable=True),
        sa.Column("conflict_new_id", sa.BigInteger(), nullable=True),
        sa.Column("dyad_new_id", sa.BigInteger(), nullable=True),
        sa.Column("latitude", sa.Double(), nullable=True),
        sa.Column("longitude", sa.Double(), nullable=True),
        sa.Column("year", sa.Integer(), nullable=True),
        sa.Column("type_of_violence", sa.Integer(), nullable=True),
        sa.Column("side_a_new_id", sa.Integer(), nullable=True),
        sa.Column("side_b_new_id", sa.Integer(), nullable=True),
        sa.Column("number_of_sources", sa.Integer(), nullable=True),
        sa.Column("where_prec", sa.Integer(), nullable=True),
        sa.Column("priogrid_gid", sa.Integer(), nullable=True),
        sa.Column("country_id", sa.Integer(), nullable=True),
        sa.Column("event_clarity", sa.Integer(), nullable=True),
        sa.Column("date_prec", sa.Integer(), nullable=True),
        sa.Column("deaths_a", sa.Integer(), nullable=True),
        sa.Column("deaths_b", sa.Integer(), nullable=True),
        sa.Column("deaths_civilians", sa.Integer(), nullable=True),
        sa.Column("deaths_unknown", sa.Integer(), nullable=True),
        sa.Column("best", sa.Integer(), nullable=True),
        sa.Column("high", sa.Integer(), nullable=True),
        sa.Column("low", sa.Integer(), nullable=True),
        sa.Column("date_start", sa.Date(), nullable=True),
        sa.Column("date_end", sa.Date(), nullable=True),
        sa.Column("active_year", sa.Boolean(), nullable=True),
        sa.Column("conflict_dset_id", sa.Text(), nullable=True),
        sa.Column("dyad_dset_id", sa.Text(), nullable=True),
        sa.Column("side_a_dset_id", sa.Text(), nullable=True),
        sa.Column("side_b_dset_id", sa.Text(), nullable=True),
        sa.Column("gwnoa", sa.Text(), nullable=True),
        sa.Column("gwnob", sa.Text(), nullable=True),
        sa.Column("relid", sa.Text(), nullable=True),
        sa.Column("code_status", sa.Text(), nullable=True),
        sa.Column("conflict_name", sa.Text(), nullable=True),
        sa.Column("dyad_name", sa.Text(), nullable=True),
        sa.Column("side_a", sa.Text(), nullable=True),
        sa.Column("side_b", sa.Text(), nullable=True),
        sa.Column("country", sa.Text(), nullable=True),
        sa.Column("region", sa.Text(), nullable=True),
        sa.Column("adm_1", sa.Text(), nullable=True),
        sa.Column("adm_2", sa.Text(), nullable=True),
        sa.Column("where_coordinates", sa.Text(), nullable=True),
        sa.Column("where_description", sa.Text(), nullable=True),
        sa.Column("source_article", sa.Text(), nullable=True),
        sa.Column("source_office", sa.Text(), nullable=True),
        sa.Column("source_date", sa.Text(), nullable=True),
        sa.Column("source_headline", sa.Text(), nullable=True),
        sa.Column("source_original", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("release_id", "record_number", name=op.f("ged_record_pkey")),
        schema="conflict_store",
    )
    op.create_table(
        "icews_record",
        sa.Column("release_id", sa.Integer(), nullable=False),
        sa.Column("record_number", sa.Integer(), nullable=False),
        sa.Column("event_id", sa.BigInteger(), nullable=True),
        sa.Column("story_id", sa.BigInteger(), nullable=True),
        sa.Column("intensity", sa.Double(), nullable=True),
        sa.Column("latitude", sa.Double(), nullable=True),
        sa.Column("longitude", sa.Double(), nullable=True),
        sa.Column("sentence_number", sa.Integer(), nullable=True),
        sa.Column("event_date", sa.Date(), nullable=True),
        sa.Column("cameo_code", sa.Text(), nullable=True),
        sa.Column("source_name", sa.Text(), nullable=True),
        sa.Column("source_sectors", sa.Text(), nullable=True),
        sa.Column("source_country", sa.Text(), nullable=True),
        sa.Column("event_text", sa.Text(), nullable=True),
        sa.Column("target_name", sa.Text(), nullable=True),
        sa.Column("target_sectors", sa.Text(), nullable=True),
        sa.Column("target_country", sa.Text(), nullable=True),
        sa.Column("publisher", sa.Text(), nullable=True),
        sa.Column("city", sa.Text(), nullable=True),
        sa.Column("district", sa.Text(), nullable=True),
        sa.Column("province", sa.Text(), nullable=True),
        sa.Column("country", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("release_id", "record_number", name=op.f("icews_record_pkey")),
        schema="conflict_store",
    )
    op.create_table(
        "location",
        sa.Column("release_id", sa.Integer(), nullable=False),
        sa.Column("date_start", sa.Date(), nullable=False),
        sa.Column("location_id", sa.BigInteger(), nullable=False),
        sa.Column("event_id", sa.BigInteger(), nullable=False),
        sa.Column("longitude", sa.Double(), nullable=False),
        sa.Column("latitude", sa.Double(), nullable=False),
        sa.Column("is_current", sa.Boolean(), nullable=False),
        sa.Column("is_first", sa.Boolean(), nullable=False),
        sa.Column("is_centroid", sa.Boolean(), nullable=False),
        sa.Column("geo_precision", sa.SmallInteger(), nullable=False),
        sa.Column("date_end", sa.Date(), nullable=False),
        sa.Column("priogrid_gid", sa.Integer(), nullable=False),
        sa.Column("record_number", sa.Integer(), nullable=False),
        sa.Column("event_date_start", sa.Date(), nullable=False),
        sa.Column("event_date_end", sa.Date(), nullable=False),
        sa.Column("n_locations", sa.Integer(), nullable=False),
        sa.Column("event_deaths", sa.Integer(), nullable=True),
        sa.Column("deaths_share", sa.Double(), nullable=True),
        sa.Column("dyad_id", sa.BigInteger(), nullable=True),
        sa.Column("conflict_id", sa.BigInteger(), nullable=True),
        sa.Column("gw_code", sa.SmallInteger(), nullable=True),
        sa.Column("type_of_violence", sa.SmallInteger(), nullable=True),
        sa.Column("date_precision", sa.SmallInteger(), nullable=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("geom", Geometry("POINT", 4326, spatial_index=False), nullable=False),
        sa.Column("h3_cell", sa.Text(), nullable=False),
        sa.Column("source_event_id", sa.Text(), nullable=False),
        sa.Column("region", sa.Text(), nullable=True),
        sa.Column("country", sa.Text(), nullable=True),
        sa.Column("event_type", sa.Text(), nullable=True),
        sa.Column("actor_1", sa.Text(), nullable=True),
        sa.Column("actor_2", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("release_id", "record_number", "source", name=op.f("location_pkey")),
        schema="conflict_store",
        postgresql_partition_by="LIST (source)",
    )
    op.create_index(
        op.f("location_date_start_idx"),
        "location",
        ["date_start"],
        unique=False,
        schema="conflict_store",
        postgresql_where=sa.text("is_current"),
    )
    op.create_index(
        op.f("location_dyad_id_idx"),
        "location",
        ["dyad_id"],
        unique=False,
        schema="conflict_store",
        postgresql_where=sa.text("is_current"),
    )
    op.create_index(
        op.f("location_priogrid_gid_idx"),
        "location",
        ["priogrid_gid", "event_date_end"],
        unique=False,
        schema="conflict_store",
        postgresql_where=sa.text("is_current"),
    )
    op.create_index(
        op.f("location_event_id_idx"), "location", ["event_id"], unique=False, schema="conflict_store"
    )
    op.create_index(
        op.f("location_geom_idx"),
        "location",
        ["geom"],
        unique=False,
        schema="conflict_store",
        postgresql_using="gist",
        postgresql_where=sa.text("is_current"),
    )
    op.create_index(
        op.f("location_location_id_idx"),
        "location",
        ["location_id", "source"],
        unique=True,
        schema="conflict_store",
        postgresql_where=sa.text("is_current"),
    )
    op.create_index(
        op.f("location_source_idx"),
        "location",
        ["source"],
        unique=False,
        schema="conflict_store",
        postgresql_where=sa.text("is_current AND is_centroid"),
    )
    op.create_table(
        "overlaid_zone",
        sa.Column("zone_id", sa.BigInteger(), nullable=False),
        sa.Column("layer", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("zone_id", "layer", name=op.f("overlaid_zone_pkey")),
        schema="conflict_store",
    )
    op.create_table(
        "refreshed",
        sa.Column("step", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("step", "source", name=op.f("refreshed_pkey")),
        schema="conflict_store",
    )
    op.create_table(
        "scad_record",
        sa.Column("release_id", sa.Integer(), nullable=False),
        sa.Column("record_number", sa.Integer(), nullable=False),
        sa.Column("eventid", sa.Double(), nullable=True),
        sa.Column("id", sa.Double(), nullable=True),
        sa.Column("latitude", sa.Double(), nullable=True),
        sa.Column("longitude", sa.Double(), nullable=True),
        sa.Column("ccode", sa.Integer(), nullable=True),
        sa.Column("duration", sa.Integer(), nullable=True),
        sa.Column("stday", sa.Integer(), nullable=True),
        sa.Column("stmo", sa.Integer(), nullable=True),
        sa.Column("styr", sa.Integer(), nullable=True),
        sa.Column("eday", sa.Integer(), nullable=True),
        sa.Column("emo", sa.Integer(), nullable=True),
        sa.Column("eyr", sa.Integer(), nullable=True),
        sa.Column("etype", sa.Integer(), nullable=True),
        sa.Column("escalation", sa.Integer(), nullable=True),
        sa.Column("cgovtarget", sa.Integer(), nullable=True),
        sa.Column("rgovtarget", sa.Integer(), nullable=True),
        sa.Column("npart", sa.Integer(), nullable=True),
        sa.Column("ndeath", sa.Integer(), nullable=True),
        sa.Column("repress", sa.Integer(), nullable=True),
        sa.Column("sublocal", sa.Integer(), nullable=True),
        sa.Column("locnum", sa.Integer(), nullable=True),
        sa.Column("gislocnum", sa.Integer(), nullable=True),
        sa.Column("issue1", sa.Integer(), nullable=True),
        sa.Column("issue2", sa.Integer(), nullable=True),
        sa.Column("issue3", sa.Integer(), nullable=True),
        sa.Column("female_event", sa.Integer(), nullable=True),
        sa.Column("lgbtq_issue", sa.Integer(), nullable=True),
        sa.Column("acd_questionable", sa.Integer(), nullable=True),
        sa.Column("countryname", sa.Text(), nullable=True),
        sa.Column("startdate", sa.Text(), nullable=True),
        sa.Column("enddate", sa.Text(), nullable=True),
        sa.Column("actor1", sa.Text(), nullable=True),
        sa.Column("actor2", sa.Text(), nullable=True),
        sa.Column("actor3", sa.Text(), nullable=True),
        sa.Column("target1", sa.Text(), nullable=True),
        sa.Column("target2", sa.Text(), nullable=True),
        sa.Column("elocal", sa.Text(), nullable=True),
        sa.Column("ilocal", sa.Text(), nullable=True),
        sa.Column("issuenote", sa.Text(), nullable=True),
        sa.Column("nsource", sa.Text(), nullable=True),
        sa.Column("notes", sa.Text(), nullable=True),
        sa.Column("coder", sa.Text(), nullable=True),
        sa.Column("geo_comments", sa.Text(), nullable=True),
        sa.Column("location_precision", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("release_id", "record_number", name=op.f("scad_record_pkey")),
        schema="conflict_store",
    )
    op.create_table(
        "source",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("source", name=op.f("source_pkey")),
        schema="conflict_store",
    )
    op.create_table(
        "source_change",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("first_date", sa.Date(), nullable=False),
        sa.Column("last_date", sa.Date(), nullable=False),
        sa.PrimaryKeyConstraint("source", "revision", name=op.f("source_change_pkey")),
        schema="conflict_store",
    )
    op.create_table(
        "spillover_flag",
        sa.Column("location_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("is_spillover", sa.Boolean(), nullable=False),
        sa.Column("is_spillover_located", sa.Boolean(), nullable=True),
        sa.PrimaryKeyConstraint("location_id", name=op.f("spillover_flag_pkey")),
        schema="conflict_store",
    )
    op.create_table(
        "area",
        sa.Column("area_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("layer", sa.Text(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("gw_code", sa.SmallInteger(), nullable=True),
        sa.Column("valid_from", sa.Date(), nullable=True),
        sa.Column("valid_to", sa.Date(), nullable=True),
        sa.Column("area_km2", sa.Double(), nullable=False),
        sa.Column("repair", sa.Text(), nullable=True),
        sa.Column("properties", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("geom", Geometry("MULTIPOLYGON", 4326, spatial_index=False), nullable=False),
        sa.ForeignKeyConstraint(["layer"], ["conflict.layer.layer"], name=op.f("area_layer_fkey")),
        sa.PrimaryKeyConstraint("area_id", name=op.f("area_pkey")),
        schema="conflict",
    )
    op.create_index(
        op.f("area_geom_idx"), "area", ["geom"], unique=False, schema="conflict", postgresql_using="gist"
    )
    op.create_index(op.f("area_layer_idx"), "area", ["layer", "code"], unique=False, schema="conflict")
    op.create_table(
        "estimate",
        sa.Column("estimate_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("subset", sa.Text(), nullable=False),
        sa.Column("value", sa.Double(), nullable=True),
        sa.Column("std_error", sa.Double(), nullable=True),
        sa.Column("lower", sa.Double(), nullable=True),
        sa.Column("upper", sa.Double(), nullable=True),
        sa.Column("p_value", sa.Double(), nullable=True),
        sa.Column("n", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"], ["conflict.run.run_id"], name=op.f("estimate_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("estimate_id", name=op.f("estimate_pkey")),
        schema="conflict",
    )
    op.create_index(op.f("estimate_run_id_idx"), "estimate", ["run_id"], unique=False, schema="conflict")
    op.create_table(
        "onset_prediction",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("year", sa.SmallInteger(), nullable=False),
        sa.Column("gw_code", sa.SmallInteger(), nullable=True),
        sa.Column("risk", sa.Double(), nullable=False),
        sa.Column("is_onset", sa.Boolean(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"], ["conflict.run.run_id"], name=op.f("onset_prediction_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "model", "code", "year", name=op.f("onset_prediction_pkey")),
        schema="conflict",
    )
    op.create_table(
        "rejected_row",
        sa.Column("release_id", sa.Integer(), nullable=False),
        sa.Column("record_number", sa.BigInteger(), nullable=False),
        sa.Column("event_id", sa.BigInteger(), nullable=True),
        sa.Column("source_event_id", sa.Text(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("row_as_read", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.ForeignKeyConstraint(
            ["release_id"],
            ["conflict.release.release_id"],
            name=op.f("rejected_row_release_id_fkey"),
            initially="DEFERRED",
            deferrable=True,
        ),
        sa.PrimaryKeyConstraint("release_id", "record_number", name=op.f("rejected_row_pkey")),
        schema="conflict",
    )
    op.create_index(
        op.f("rejected_row_event_id_idx"), "rejected_row", ["event_id"], unique=False, schema="conflict"
    )
    op.create_table(
        "score",
        sa.Column("score_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("subset", sa.Text(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=True),
        sa.Column("value", sa.Double(), nullable=True),
        sa.Column("std_error", sa.Double(), nullable=True),
        sa.Column("lower", sa.Double(), nullable=True),
        sa.Column("upper", sa.Double(), nullable=True),
        sa.Column("p_value", sa.Double(), nullable=True),
        sa.Column("n", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"], ["conflict.run.run_id"], name=op.f("score_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("score_id", name=op.f("score_pkey")),
        schema="conflict",
    )
    op.create_index(op.f("score_run_id_idx"), "score", ["run_id"], unique=False, schema="conflict")
    op.create_table(
        "severity_prediction",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("location_id", sa.BigInteger(), nullable=False),
        sa.Column("event_id", sa.BigInteger(), nullable=False),
        sa.Column("split", sa.Text(), nullable=False),
        sa.Column("is_high", sa.Boolean(), nullable=True),
        sa.Column("probability", sa.Double(), nullable=True),
        sa.Column("is_warned", sa.Boolean(), nullable=True),
        sa.Column("fitted_deaths", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["conflict.run.run_id"],
            name=op.f("severity_prediction_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "location_id", name=op.f("severity_prediction_pkey")),
        schema="conflict",
    )
    op.create_index(
        op.f("severity_prediction_event_id_idx"),
        "severity_prediction",
        ["event_id"],
        unique=False,
        schema="conflict",
    )
    op.create_table(
        "validation_roc",
        sa.Column("validation_roc_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("period", sa.Text(), nullable=False),
        sa.Column("threshold", sa.Double(), nullable=False),
        sa.Column("false_positive_rate", sa.Double(), nullable=False),
        sa.Column("true_positive_rate", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["conflict.run.run_id"], name=op.f("validation_roc_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("validation_roc_id", name=op.f("validation_roc_pkey")),
        schema="conflict",
    )
    op.create_index(
        op.f("validation_roc_run_id_idx"), "validation_roc", ["run_id"], unique=False, schema="conflict"
    )
    op.create_table(
        "validation_unit",
        sa.Column("validation_unit_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("reference", sa.Text(), nullable=False),
        sa.Column("period", sa.Text(), nullable=False),
        sa.Column("area_id", sa.BigInteger(), nullable=True),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("distance_km", sa.Double(), nullable=True),
        sa.Column("remoteness", sa.Text(), nullable=True),
        sa.Column("events", sa.Double(), nullable=False),
        sa.Column("reference_events", sa.Double(), nullable=False),
        sa.Column("is_under_reported", sa.Boolean(), nullable=False),
        sa.Column("probability", sa.Double(), nullable=True),
        sa.Column("field_mean", sa.Double(), nullable=True),
        sa.Column("field_sd", sa.Double(), nullable=True),
        sa.Column("under_probability", sa.Double(), nullable=True),
        sa.Column("under_field_mean", sa.Double(), nullable=True),
        sa.Column("under_field_sd", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"], ["conflict.run.run_id"], name=op.f("validation_unit_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("validation_unit_id", name=op.f("validation_unit_pkey")),
        schema="conflict",
    )
    op.create_index(
        op.f("validation_unit_run_id_idx"), "validation_unit", ["run_id"], unique=False, schema="conflict"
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
        "cell_country",
        sa.Column("cell_country_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("gid", sa.Integer(), nullable=False),
        sa.Column("land_share", sa.Double(), nullable=False),
        sa.Column("gw_code", sa.SmallInteger(), nullable=True),
        sa.Column("layer", sa.Text(), nullable=False),
        sa.Column("days", postgresql.DATEMULTIRANGE(), nullable=False),
        sa.ForeignKeyConstraint(
            ["layer"], ["conflict.layer.layer"], name=op.f("cell_country_layer_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("cell_country_id", name=op.f("cell_country_pkey")),
        schema="conflict_store",
    )
    op.create_index(
        op.f("cell_country_layer_idx"),
        "cell_country",
        ["layer", "gid"],
        unique=False,
        schema="conflict_store",
    )
    op.create_table(
        "coverage",
        sa.Column("coverage_id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("release_id", sa.Integer(), nullable=False),
        sa.Column("gw_code", sa.SmallInteger(), nullable=True),
        sa.Column("valid_from", sa.Date(), nullable=False),
        sa.Column("valid_to", sa.Date(), nullable=False),
        sa.ForeignKeyConstraint(
            ["release_id"], ["conflict.release.release_id"], name=op.f("coverage_release_id_fkey")
        ),
        sa.PrimaryKeyConstraint("coverage_id", name=op.f("coverage_pkey")),
        schema="conflict_store",
    )
    op.create_index(
        op.f("coverage_release_id_idx"), "coverage", ["release_id"], unique=False, schema="conflict_store"
    )
    op.create_table(
        "dyad",
        sa.Column("release_id", sa.Integer(), nullable=False),
        sa.Column("dyad_id", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("conflict_id", sa.BigInteger(), nullable=True),
        sa.Column("conflict_name", sa.Text(), nullable=True),
        sa.Column("type_of_violence", sa.SmallInteger(), nullable=True),
        sa.Column("is_placeholder", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["release_id"],
            ["conflict.release.release_id"],
            name=op.f("dyad_release_id_fkey"),
            initially="DEFERRED",
            deferrable=True,
        ),
        sa.PrimaryKeyConstraint("release_id", "dyad_id", name=op.f("dyad_pkey")),
        schema="conflict_store",
    )
    op.create_table(
        "forecast_fit",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("violence", sa.Text(), nullable=False),
        sa.Column("is_backtest", sa.Boolean(), nullable=False),
        sa.Column("trained_to", sa.Date(), nullable=False),
        sa.Column("gids", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["conflict.run.run_id"], name=op.f("forecast_fit_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("forecast_fit_pkey")),
        schema="conflict_store",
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
    op.create_index(op.f("zone_area_area_id_idx"), "zone_area", ["area_id"], unique=False, schema="conflict")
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
    op.create_index(
        op.f("zone_group_dyad_id_idx"), "zone_group", ["dyad_id", "fit_id"], unique=False, schema="conflict"
    )
    op.create_table(
        "area_piece",
        sa.Column("piece_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("area_id", sa.BigInteger(), nullable=False),
        sa.Column("layer", sa.Text(), nullable=False),
        sa.Column("geom", Geometry("POLYGON", 4326, spatial_index=False), nullable=False),
        sa.ForeignKeyConstraint(
            ["area_id"], ["conflict.area.area_id"], name=op.f("area_piece_area_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("piece_id", name=op.f("area_piece_pkey")),
        schema="conflict_store",
    )
    op.create_index(
        op.f("area_piece_area_id_idx"), "area_piece", ["area_id"], unique=False, schema="conflict_store"
    )
    op.create_index(
        op.f("area_piece_geom_idx"),
        "area_piece",
        ["geom"],
        unique=False,
        schema="conflict_store",
        postgresql_using="gist",
    )
    op.create_table(
        "forecast_month",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("month_id", sa.Integer(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("log_deaths", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("origin_deaths", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("observed_deaths", postgresql.ARRAY(sa.REAL()), nullable=True),
        sa.Column("probability", postgresql.ARRAY(sa.REAL()), nullable=True),
        sa.Column("deaths_mean", postgresql.ARRAY(sa.REAL()), nullable=True),
        sa.Column("deaths_low", postgresql.ARRAY(sa.REAL()), nullable=True),
        sa.Column("deaths_median", postgresql.ARRAY(sa.REAL()), nullable=True),
        sa.Column("deaths_high", postgresql.ARRAY(sa.REAL()), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["conflict_store.forecast_fit.run_id"],
            name=op.f("forecast_month_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "month_id", "step", name=op.f("forecast_month_pkey")),
        schema="conflict_store",
    )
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
        op.f("zone_polygon_fit_id_idx"),
        "zone_polygon",
        ["fit_id", "valid_from"],
        unique=False,
        schema="conflict_store",
    )
    op.create_index(
        op.f("zone_polygon_geom_idx"),
        "zone_polygon",
        ["geom"],
        unique=False,
        schema="conflict_store",
        postgresql_using="gist",
    )
    op.create_index(
        op.f("zone_polygon_group_id_idx"),
        "zone_polygon",
        ["group_id", "bound", "valid_from"],
        unique=False,
        schema="conflict_store",
    )
