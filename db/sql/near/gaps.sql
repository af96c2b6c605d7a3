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

CREATE OR REPLACE FUNCTION conflict_store.days_lacking(selection conflict_store.selection, gw_code integer,
    span daterange)
RETURNS datemultirange LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RETURN multirange(span) - coalesce((SELECT c.days FROM conflict_store.coverage_of(selection) AS c
                                        WHERE c.gw_code = coalesce(days_lacking.gw_code, 0)), '{}');
END $$;

-- As country_at. A place on the coast may lie just off a border that is drawn coarsely, and gets that country.
CREATE OR REPLACE FUNCTION conflict_store.own_country(selection conflict_store.selection, place geometry, day date,
    km float8)
RETURNS smallint LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    country smallint := conflict_store.country_at(selection, ST_PointOnSurface(place), day, km);
BEGIN
    IF country IS NULL THEN
        SELECT a.gw_code INTO country FROM conflict_store.area_piece AS piece JOIN conflict.area AS a USING (area_id)
        WHERE ST_DWithin(piece.geom, place, 0.05) AND daterange(a.valid_from, a.valid_to) @> day
          AND piece.layer = (SELECT conflict_store.borders_of(selection))
        ORDER BY ST_Distance(piece.geom, place), a.gw_code LIMIT 1;
    END IF;
    RETURN country;
END $$;

-- The gaps in a span of days of the other countries within km of a place, as the borders have them.
CREATE OR REPLACE FUNCTION conflict_store.gaps_abroad(
    selection conflict_store.selection, place geometry, km float8, span daterange, own_country integer)
RETURNS conflict_store.gaps LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    boxes CONSTANT geometry[] := conflict_store.boxes_around(place, km);
    other record;
    gap daterange;
    distance float8;
    borders text;
    gaps conflict_store.gaps;
BEGIN
    FOR other IN
        SELECT a.layer, a.gw_code, span * daterange(a.valid_from, a.valid_to) AS days,
               array_agg(piece.piece_id) AS piece_ids
        FROM conflict_store.area_piece AS piece JOIN conflict.area AS a USING (area_id)
        WHERE piece.geom && ANY (boxes) AND piece.layer = ANY (ARRAY(SELECT layer FROM conflict.layer WHERE level = 0))
          AND a.gw_code IS DISTINCT FROM own_country
        GROUP BY a.area_id
    LOOP
        FOR gap IN SELECT unnest(conflict_store.days_lacking(selection, other.gw_code, other.days)) LOOP
            borders := coalesce(borders, conflict_store.borders_of(selection));
            CONTINUE WHEN other.layer IS DISTINCT FROM borders;
            SELECT min(ST_Distance(ST_Segmentize(geom, 0.25)::geography, place::geography, false)) / 1000 INTO distance
            FROM conflict_store.area_piece WHERE piece_id = ANY (other.piece_ids);
            gaps := ROW(gaps.km || distance, gaps.days || gap);
        END LOOP;
    END LOOP;
    RETURN gaps;
END $$;

-- The gaps within km of one of many sites. The last two arguments are the days that some country lacks and those that
-- some country has: where a selection covers all countries alike, the place does not matter.
CREATE OR REPLACE FUNCTION conflict_store.site_gaps(
    selection conflict_store.selection, place geometry, km float8, span daterange, lacking_somewhere datemultirange,
    covered_somewhere datemultirange)
RETURNS conflict_store.gaps LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    lacking datemultirange := lacking_somewhere;
    country smallint;
    gaps conflict_store.gaps;
BEGIN
    IF NOT lacking && span THEN
        RETURN NULL;
    ELSIF lacking * covered_somewhere && span THEN
        country := conflict_store.own_country(selection, place, upper(span) - 1, 25);
        lacking := conflict_store.days_lacking(selection, country, span);
        IF NOT lacking @> span THEN
            gaps := conflict_store.gaps_abroad(selection, place, km, span, country);
        END IF;
    END IF;
    RETURN (SELECT ROW(gaps.km || array_agg(0::float8), gaps.days || array_agg(gap))::conflict_store.gaps
            FROM unnest(lacking) AS gap);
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
RETURN coalesce(CASE WHEN km IS NOT NULL
    THEN conflict_store.nearest_gap_km(km, days, daterange(first_date, last_date + 1)) END,
                'infinity');
