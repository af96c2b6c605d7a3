"""Rules that hold for everything in the public schema."""

from tests.samples import rows_of


def test_everything_has_a_comment(db):
    bare = """
        SELECT c.relname || coalesce('.' || a.attname, '') FROM pg_class AS c
        LEFT JOIN pg_attribute AS a
          ON a.attrelid = c.oid AND a.attnum > 0 AND col_description(c.oid, a.attnum) IS NULL
        WHERE c.relnamespace = 'conflict'::regnamespace AND c.relkind IN ('r', 'p', 'v', 'c')
          AND (a.attname IS NOT NULL OR coalesce(obj_description(c.oid), obj_description(c.reltype)) IS NULL)
        UNION ALL
        SELECT proname FROM pg_proc WHERE pronamespace = 'conflict'::regnamespace AND obj_description(oid) IS NULL
    """
    assert rows_of(db, bare) == []


def test_every_layer_has_an_integer_key_and_one_typed_geometry(db):
    layers = rows_of(
        db,
        """SELECT f_table_name, type, srid, data_type FROM geometry_columns
           JOIN information_schema.columns ON (table_schema, table_name) = (f_table_schema, f_table_name)
           WHERE f_table_schema = 'conflict' AND ordinal_position = 1""",
    )
    assert len(layers) == len({layer[0] for layer in layers}) > 5
    for name, geometry_type, srid, key_type in layers:
        assert geometry_type != "GEOMETRY" and srid == 4326 and key_type in ("integer", "bigint"), name
