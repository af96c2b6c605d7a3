"""Layers of points and lines."""

from alembic import op

revision = "0010"
down_revision = "0009"

LAYERS = """
    CREATE TABLE conflict.feature_layer (
        layer text PRIMARY KEY, file_name text NOT NULL, loaded_at timestamptz NOT NULL DEFAULT now())
"""
FEATURES = """
    CREATE TABLE conflict.{table} (
        feature_id bigint PRIMARY KEY, layer text NOT NULL REFERENCES conflict.feature_layer, code text NOT NULL,
        name text, properties jsonb NOT NULL, geom geometry({shape}, 4326) NOT NULL);
    CREATE INDEX ON conflict.{table} (layer);
    CREATE INDEX ON conflict.{table} USING gist (geom);
"""


def upgrade() -> None:
    op.execute(LAYERS)
    op.execute(FEATURES.format(table="point_feature", shape="Point"))
    op.execute(FEATURES.format(table="line_feature", shape="MultiLineString"))
