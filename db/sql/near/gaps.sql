-- How far around a place a selection looked. A circle is covered only if every country that it reaches is.

CALL conflict_store.declare_type('conflict_store.gaps', 'Days that are not covered, as arrays of one length.', $$
    km float8[]: How far from the place the country lies that lacks them.
    days daterange[]
$$);

-- Boxes that hold everything within a distance of a geometry, on both sides of the antimeridian.
CREATE OR REPLACE FUNCTION conflict_store.boxes_around(place geometry, km float8)
RETURNS geometry[] LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    radius CONSTANT float8 := conflict_store.radius_degrees(km);
    box CONSTANT geometry := ST_Expand(
        place, conflict_store.longitude_reach(greatest(ST_YMax(place), -ST_YMin(place)), radius), radius);
BEGIN
    RETURN CASE WHEN ST_XMin(box) > -180 AND ST_XMax(box) < 180 THEN ARRAY[box]
                ELSE ARRAY[box, ST_Translate(box, 360, 0), ST_Translate(box, -360, 0)] END;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.days_lacking(selection conflict_store.selection, gw_code integer, span daterange)
RETURNS datemultirange LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RETURN multirange(span) - coalesce((SELECT c.days FROM conflict_store.coverage_of(selection) AS c
                                        WHERE c.gw_code = coalesce(days_lacking.gw_code, 0)), '{}');
END $$;

-- The gaps within km of a place and within a span of days. Other countries than its own are known from the borders.
CREATE OR REPLACE FUNCTION conflict_store.gaps_around(
    selection conflict_store.selection, place geometry, km float8, span daterange, own_country integer DEFAULT NULL)
RETURNS conflict_store.gaps LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    boxes CONSTANT geometry[] := conflict_store.boxes_around(place, km);
    gaps conflict_store.gaps;
BEGIN
    own_country := coalesce(own_country, conflict_store.country_at(selection, ST_PointOnSurface(place), upper(span) - 1, km));
    IF own_country IS NULL THEN
        -- A place on the coast may lie just off a border that is drawn coarsely.
        SELECT a.gw_code INTO own_country FROM conflict_store.area_piece AS piece JOIN conflict.area AS a USING (area_id)
        WHERE ST_DWithin(piece.geom, place, 0.05) AND piece.layer = (SELECT conflict_store.borders_of(selection))
        ORDER BY ST_Distance(piece.geom, place), a.gw_code LIMIT 1;
    END IF;
    WITH lacking AS (
        SELECT 0 AS km, conflict_store.days_lacking(selection, own_country, span) AS days
        UNION ALL
        SELECT (SELECT min(ST_Distance(ST_Segmentize(geom, 0.25)::geography, place::geography, false)) / 1000
                FROM unnest(pieces) AS geom), days
        FROM (SELECT a.layer, array_agg(piece.geom) AS pieces,
                     conflict_store.days_lacking(selection, a.gw_code, span * daterange(a.valid_from, a.valid_to)) AS days
              FROM conflict_store.area_piece AS piece JOIN conflict.area AS a USING (area_id)
              WHERE piece.geom && ANY (boxes) AND piece.layer = ANY (ARRAY(SELECT layer FROM conflict.layer WHERE level = 0))
                AND a.gw_code IS DISTINCT FROM own_country
              GROUP BY a.area_id) AS other
        WHERE CASE WHEN NOT isempty(days) THEN layer = (SELECT conflict_store.borders_of(selection)) END
    )
    SELECT array_agg(l.km), array_agg(gap) INTO gaps FROM lacking AS l, unnest(l.days) AS gap;
    RETURN gaps;
END $$;

-- As gaps_around, for one of many sites. Where a selection covers all countries alike, the place does not matter.
CREATE OR REPLACE FUNCTION conflict_store.site_gaps(
    selection conflict_store.selection, place geometry, km float8, span daterange, lacking_somewhere datemultirange,
    covered_somewhere datemultirange)
RETURNS conflict_store.gaps LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF NOT lacking_somewhere && span THEN
        RETURN NULL;
    ELSIF lacking_somewhere * covered_somewhere && span THEN
        RETURN conflict_store.gaps_around(selection, place, km, span);
    END IF;
    RETURN (SELECT ROW(array_agg(0::float8), array_agg(gap))::conflict_store.gaps FROM unnest(lacking_somewhere) AS gap);
END $$;

CREATE OR REPLACE FUNCTION conflict_store.nearest_gap_km(km float8[], days daterange[], span daterange)
RETURNS float8 LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    nearest float8;
BEGIN
    FOR n IN 1 .. cardinality(km) LOOP
        IF days[n] && span THEN
            nearest := least(nearest, km[n]);
        END IF;
    END LOOP;
    RETURN nearest;
END $$;

-- Circles of less than this distance are covered on all of the days.
CREATE OR REPLACE FUNCTION conflict_store.covered_km(km float8[], days daterange[], first_date date, last_date date)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(CASE WHEN km IS NOT NULL THEN conflict_store.nearest_gap_km(km, days, daterange(first_date, last_date + 1)) END,
                'infinity');
