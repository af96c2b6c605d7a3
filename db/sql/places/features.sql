-- Layers of points and lines, and the nearest of them.

CALL conflict_store.describe('conflict.feature_layer', 'One row per layer of points and lines.', $$
    layer: Name of the layer.
    file_name: Name of the file that was loaded.
    loaded_at: When it was loaded.
$$);

DO $$
DECLARE
    columns CONSTANT text := '
        feature_id: Key of the feature, derived from its layer and code.
        layer: Name of the layer of features.
        code: The feature''s id in its file, as text.
        name: Name of the feature.
        properties: Its attributes in the file.
        geom: Where it is.';
BEGIN
    CALL conflict_store.describe('conflict.point_feature',
        'Points of every layer of features: towns, clinics and so on.', columns);
    CALL conflict_store.describe('conflict.line_feature', 'Lines of every layer of features: roads, rivers and so on.',
        columns);
END $$;

CREATE OR REPLACE FUNCTION conflict_store.require_features(layer text) RETURNS void
    LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM conflict.feature_layer AS l
        WHERE l.layer = conflict_store.traced('features', require_features.layer)) THEN
        PERFORM conflict_store.refuse_unknown('layer of features', layer,
            ARRAY(SELECT l.layer FROM conflict.feature_layer AS l));
    END IF;
END $$;

-- On the sphere of haversine_km, with edges running straight in longitude and latitude.
CREATE OR REPLACE FUNCTION conflict_store.km_between(a geometry, b geometry) RETURNS float8
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ST_Distance(ST_Segmentize(a, 0.1)::geography, ST_Segmentize(b, 0.1)::geography, false) / 1000;

-- A box that holds everything within km of a shape. An index finds what is nearest in degrees; what is nearest in
-- kilometres is no further than that, and so lies in this box.
CREATE OR REPLACE FUNCTION conflict_store.box_around(shape geometry, km float8)
RETURNS geometry LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    radius CONSTANT float8 := conflict_store.radius_degrees(km) + 1e-4;
    reach CONSTANT float8 := conflict_store.longitude_reach(greatest(abs(ST_YMin(shape)), abs(ST_YMax(shape))), radius);
BEGIN
    RETURN ST_Expand(shape, CASE WHEN greatest(ST_XMax(shape), -ST_XMin(shape)) + reach > 180 THEN 360
        ELSE reach END, radius);
END $$;

CALL conflict_store.declare_type('conflict.nearest_feature_row', 'The result of nearest_feature.', $$
    feature_id bigint: Key of the feature.
    code text: Its id in its file.
    name text: Its name.
    km float8: Kilometres to it; 0 if the two touch.
$$);

CREATE OR REPLACE FUNCTION conflict.nearest_feature(layer text, geom geometry)
RETURNS conflict.nearest_feature_row LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path
FROM CURRENT SET jit = off AS $$
DECLARE
    shape CONSTANT geometry := conflict_store.in_degrees(geom);
    reach geometry;
    nearest conflict.nearest_feature_row;
BEGIN
    PERFORM conflict_store.require_features(layer);
    IF shape IS NULL OR ST_IsEmpty(shape) THEN
        RETURN nearest;
    END IF;
    PERFORM conflict_store.require(shape @ ST_MakeEnvelope(-180.001, -90.001, 180.001, 90.001, 4326),
                                   'The geometry lies beyond longitude 180 or latitude 90. Set its SRID');
    SELECT conflict_store.box_around(shape, min(conflict_store.km_between(shape, f.geom))) INTO reach FROM (
        (SELECT p.geom::geometry FROM conflict.point_feature AS p WHERE p.layer = nearest_feature.layer
            ORDER BY p.geom <-> shape LIMIT 1)
        UNION ALL
        (SELECT l.geom FROM conflict.line_feature AS l WHERE l.layer = nearest_feature.layer
            ORDER BY l.geom <-> shape LIMIT 1)) AS f;
    SELECT f.feature_id, f.code, f.name, conflict_store.km_between(shape, f.geom) INTO nearest FROM (
        SELECT * FROM conflict.point_feature UNION ALL SELECT * FROM conflict.line_feature) AS f
    WHERE f.layer = nearest_feature.layer AND f.geom && reach ORDER BY 4, 2 LIMIT 1;
    RETURN nearest;
END $$;
COMMENT ON FUNCTION conflict.nearest_feature IS
    'The point or line of a layer of features that is nearest to any geometry, at any distance.';
