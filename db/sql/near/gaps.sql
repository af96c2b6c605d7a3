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

-- The gaps in a span of days of the other countries within km of a place. Those behind a nearer gap may be left out.
CREATE OR REPLACE FUNCTION conflict_store.gaps_abroad(
    selection conflict_store.selection, borders text, place geometry, km float8, span daterange, own_country integer)
RETURNS conflict_store.gaps LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    boxes CONSTANT geometry[] := conflict_store.boxes_around(place, km);
    other record;
    gap daterange;
    distance float8;
    gaps conflict_store.gaps;
BEGIN
    IF km > 400 THEN
        gaps := conflict_store.gaps_abroad(selection, borders, place, km / 2, span, own_country);
        IF (SELECT range_agg(days) @> span FROM unnest(gaps.km, gaps.days) AS found (away, days)
            WHERE away <= km / 2) THEN
            RETURN gaps;
        END IF;
        gaps := NULL;
    END IF;
    FOR other IN
        SELECT gw_code, span * in_force AS days, array_agg(piece_id) AS piece_ids
        FROM conflict_store.country_pieces(borders)
        WHERE geom && ANY (boxes) AND gw_code IS DISTINCT FROM own_country
        GROUP BY gw_code, in_force
    LOOP
        FOR gap IN SELECT unnest(conflict_store.days_lacking(selection, other.gw_code, other.days)) LOOP
            SELECT min(ST_Distance(ST_Segmentize(geom, 0.25)::geography, place::geography, false)) / 1000 INTO distance
            FROM conflict_store.country_pieces(borders) WHERE piece_id = ANY (other.piece_ids);
            gaps := ROW(gaps.km || distance, gaps.days || gap);
        END LOOP;
    END LOOP;
    RETURN gaps;
END $$;

-- The sites that have gaps, from first_day after their first date to last_day after their last. km has one distance for
-- each site.
CREATE OR REPLACE FUNCTION conflict_store.site_gaps(
    selection conflict_store.selection, sites conflict_store.site[], km float8[], first_day integer, last_day integer)
RETURNS TABLE (site_number bigint, gap_km float8[], gap_days daterange[])
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 100000
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    all_days CONSTANT daterange := (
        SELECT daterange(min(first_date) + first_day, max(last_date) + last_day + 1) FROM unnest(sites));
    -- The days that some countries have and others lack. On all other days, the place does not matter.
    uneven CONSTANT datemultirange :=
        conflict_store.covered_anywhere(selection) * conflict_store.days_lacking(selection, 0, all_days);
    borders text;
    countries smallint[];
    lacking_codes integer[];
BEGIN
    IF NOT isempty(uneven) THEN
        borders := conflict_store.borders_of(selection);
        countries := conflict_store.site_countries(selection, borders, sites, last_day);
        SELECT array_agg(DISTINCT land.gw_code) INTO lacking_codes
        FROM (SELECT DISTINCT gw_code, in_force FROM conflict_store.country_pieces(borders)) AS land
        LEFT JOIN conflict_store.coverage_of(selection) AS c USING (gw_code)
        WHERE (uneven - coalesce(c.days, '{}')) && land.in_force;
    END IF;
    RETURN QUERY
    WITH site AS MATERIALIZED (
        SELECT s.ordinality AS n, conflict_store.place_of(s.lon, s.lat, s.shape) AS place, span,
               conflict.priogrid_gid(s.lon, s.lat) AS gid, multirange(span) - coalesce(c.days, '{}') AS lacking
        FROM unnest(sites) WITH ORDINALITY AS s
        CROSS JOIN LATERAL (SELECT daterange(s.first_date + first_day, s.last_date + last_day + 1)) AS asked (span)
        LEFT JOIN conflict_store.coverage_of(selection) AS c ON c.gw_code = coalesce(countries[s.ordinality], 0)
    ), bordering AS (
        -- Distances are measured only from cells that have a lacking country within reach.
        SELECT gid
        FROM (SELECT gid, conflict_store.boxes_around(ST_SetSRID(ST_Extent(place), 4326), max(km[n])) AS boxes
              FROM site WHERE lacking_codes IS NOT NULL GROUP BY gid) AS cell
        WHERE (SELECT bool_or(piece.gw_code = ANY (lacking_codes)) FROM conflict_store.country_pieces(borders) AS piece
               WHERE piece.geom && ANY (boxes))
    ), gap (n, km, days) AS (
        SELECT n, 0::float8, unnest(lacking) FROM site
        UNION ALL
        SELECT n, unnest(abroad.km), unnest(abroad.days)
        FROM (SELECT * FROM site WHERE gid = ANY (ARRAY(TABLE bordering)) AND NOT lacking @> span) AS near_border,
             conflict_store.gaps_abroad(selection, borders, place, km[n], span, countries[n]) AS abroad
    )
    SELECT n, array_agg(gap.km), array_agg(days) FROM gap GROUP BY n;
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
