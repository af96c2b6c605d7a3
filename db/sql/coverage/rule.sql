-- The one rule for whether a place and time is covered: the selection's coverage must hold the place's country on all
-- of the days. A place of unknown country has the code 0, which only a source of the whole world covers.

CREATE OR REPLACE FUNCTION conflict_store.is_covered(selection conflict_store.selection, gw_code integer,
    days daterange)
RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM conflict_store.coverage_of(selection) AS c
                   WHERE c.gw_code = coalesce(is_covered.gw_code, 0) AND c.days @> is_covered.days);
END $$;

-- The days on which a selection covers any country.
CREATE OR REPLACE FUNCTION conflict_store.covered_anywhere(selection conflict_store.selection)
RETURNS datemultirange LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RETURN (SELECT coalesce(range_agg(days), '{}')
        FROM (SELECT DISTINCT days FROM conflict_store.coverage_of(selection)) AS c);
END $$;

-- The periods that a selection covers from their first day to their last, by country.
CREATE OR REPLACE FUNCTION conflict_store.covered_periods(selection conflict_store.selection, period text)
RETURNS TABLE (gw_code smallint, periods int4multirange) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT c.gw_code, range_agg(int4range(least(first, stop), stop))
    FROM conflict_store.coverage_of(selection) AS c, unnest(c.days) AS span,
         LATERAL (SELECT conflict_store.period_number(period, lower(span) - 1) + 1 AS first,
                         conflict_store.period_number(period, upper(span)) AS stop) AS whole
    GROUP BY c.gw_code
$$;

-- The country of the nearest location within a distance. It inlines, so the caller's search_path must find PostGIS.
CREATE OR REPLACE FUNCTION conflict_store.coded_country(selection conflict_store.selection, point geometry, km float8)
RETURNS TABLE (gw_code smallint) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT l.gw_code FROM conflict_store.locations(selection) AS l
    WHERE ST_DWithin(l.geom, point, conflict_store.longitude_reach(ST_Y(point), conflict_store.radius_degrees(km)))
      AND conflict.haversine_km(ST_X(point), ST_Y(point), l.longitude, l.latitude) <= km AND l.geo_precision < 7
    ORDER BY l.geom <-> point, l.gw_code LIMIT 1
$$;

-- The country of the smallest admin area that holds a point, else of the outline that does. It inlines, so the caller's
-- search_path must find PostGIS.
CREATE OR REPLACE FUNCTION conflict_store.area_country(selection conflict_store.selection, point geometry, day date)
RETURNS TABLE (gw_code smallint) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT coalesce(
        (SELECT a.gw_code FROM conflict_store.area_piece AS piece
         JOIN conflict.area AS a USING (area_id) JOIN conflict.layer ON layer.layer = a.layer
         WHERE ST_Intersects(piece.geom, point) AND layer.level IS NOT NULL AND a.gw_code IS NOT NULL
           AND daterange(a.valid_from, a.valid_to) @> day
           AND (selection.pinned IS NULL OR conflict_store.knows_layer(selection, a.layer))
         ORDER BY a.area_km2, a.gw_code LIMIT 1),
        (SELECT o.gw_code FROM conflict_store.outline AS o
         WHERE o.layer = '' AND ST_Intersects(o.geom, point) ORDER BY 1 LIMIT 1))
$$;

-- A point's country: area_country, else that of the nearest location within km. NULL day means today.
CREATE OR REPLACE FUNCTION conflict_store.country_at(
    selection conflict_store.selection, point geometry, day date, km float8 DEFAULT 25)
RETURNS smallint LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    country smallint := (
        SELECT gw_code FROM conflict_store.area_country(selection, point, coalesce(day, current_date)));
BEGIN
    -- A selection's limits do not matter here. Current rows, the usual case, have a plan that is kept.
    IF country IS NULL AND selection.standing_keys IS NULL THEN
        SELECT * INTO country FROM conflict_store.coded_country(conflict_store.unlimited(selection.sources), point, km);
    ELSIF country IS NULL THEN
        EXECUTE 'SELECT * FROM conflict_store.coded_country($1, $2, $3)' INTO country
        USING conflict_store.unlimited(selection), point, km;
    END IF;
    RETURN country;
END $$;

-- Whether a country's loaded admin areas hold a whole shape, give or take some 100 m.
CREATE OR REPLACE FUNCTION conflict_store.is_within_areas(selection conflict_store.selection, place geometry,
    gw_code integer, day date)
RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT ST_Covers(ST_Buffer(ST_Union(piece.geom), 0.001, 1), place) IS TRUE
        FROM conflict_store.area_piece AS piece
        JOIN conflict.area AS a USING (area_id) JOIN conflict.layer ON layer.layer = a.layer
        WHERE piece.geom && place AND layer.level IS NOT NULL AND a.gw_code = is_within_areas.gw_code
          AND daterange(a.valid_from, a.valid_to) @> day AND conflict_store.knows_layer(selection, a.layer));

-- The days on which a selection covers a geometry: its own country, and any other that it reaches into.
CREATE OR REPLACE FUNCTION conflict_store.days_covered_at(selection conflict_store.selection, place geometry, day date)
RETURNS datemultirange LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    countries integer[] := ARRAY[coalesce(conflict_store.country_at(selection, ST_PointOnSurface(place), day), 0)];
    borders text;
BEGIN
    IF ST_NPoints(place) > 1 THEN
        borders := conflict_store.borders_of(selection);
        day := coalesce(day, current_date);
        countries := countries || ARRAY(
            SELECT DISTINCT piece.gw_code FROM conflict_store.country_pieces(borders) AS piece
            WHERE piece.gw_code <> countries[1] AND piece.in_force @> day
              AND ST_Intersects(piece.geom, place) AND NOT ST_Touches(piece.geom, place));
        -- A district on the border overlaps its neighbour wherever the two are not drawn alike.
        IF cardinality(countries) > 1 AND conflict_store.is_within_areas(selection, place, countries[1], day) THEN
            countries := countries[:1];
        END IF;
    END IF;
    RETURN (SELECT range_intersect_agg(coalesce(
                (SELECT c.days FROM conflict_store.coverage_of(selection) AS c WHERE c.gw_code = coalesce(code, 0)),
                    '{}'))
            FROM unnest(countries) AS code);
END $$;

CREATE OR REPLACE FUNCTION conflict.is_covered(source text, geom geometry, from_date date, to_date date)
RETURNS boolean LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
    PERFORM conflict_store.require(from_date <= to_date, 'from_date is after to_date');
    RETURN conflict_store.days_covered_at(conflict_store.selection(source), conflict_store.in_degrees(geom), to_date)
           @> daterange(from_date, to_date, '[]');
END $$;
COMMENT ON FUNCTION conflict.is_covered IS
    'Whether a selection covers the countries of a geometry on every day from from_date to to_date, so that finding no '
    'event there means that there was none.';
