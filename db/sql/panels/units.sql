-- The units of a panel (grid cells, H3 cells, countries or a layer's areas), and which country each is in.

CREATE OR REPLACE FUNCTION conflict_store.h3_id(h3_cell text)
RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (('x' || substr(h3_cell, 3, 6))::bit(24) >> 2)::bigint;

CREATE OR REPLACE FUNCTION conflict_store.h3_cell(h3_id bigint)
RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '85' || lpad(to_hex(h3_id * 4 + 3), 6, '0') || 'fffffff';

CREATE OR REPLACE FUNCTION conflict_store.unit_code(unit text, unit_id bigint, area_code text)
RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE unit WHEN 'h3' THEN conflict_store.h3_cell(unit_id) ELSE coalesce(area_code, unit_id::text) END;

-- Each selected location with its unit, or once with NULL if it has none. Overlapping areas repeat it.
CREATE OR REPLACE FUNCTION conflict_store.locations_by_unit(selection conflict_store.selection, unit text)
RETURNS TABLE (
    unit_id bigint, location_id bigint, event_id bigint, n_locations integer, gw_code smallint, geo_precision smallint,
    date_start date, date_end date, deaths float8, type_of_violence smallint, event_type text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT CASE unit WHEN 'priogrid' THEN l.priogrid_gid WHEN 'country' THEN l.gw_code
                WHEN 'h3' THEN conflict_store.h3_id(l.h3_cell) ELSE link.area_id END,
           l.location_id, l.event_id, l.n_locations, l.gw_code, l.geo_precision, l.event_date_start, l.event_date_end,
           l.deaths_share, l.type_of_violence, l.event_type
    FROM conflict_store.locations(selection) AS l
    LEFT JOIN conflict_store.area_link AS link
      ON unit NOT IN ('priogrid', 'country', 'h3') AND link.layer = unit
        AND link.release_id = ANY (selection.release_ids)
     AND (link.release_id, link.location_id) = (l.release_id, l.location_id)
$$;

-- Whether any event may have several locations, as in SCAD.
CREATE OR REPLACE FUNCTION conflict_store.has_shared_events(selection conflict_store.selection)
RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT EXISTS (SELECT FROM conflict.release AS r
        WHERE r.release_id = ANY (selection.release_ids) AND r.n_locations > r.n_events)
$$;

-- The keys of the units that a user names. A code that names none is an error.
CREATE OR REPLACE FUNCTION conflict_store.unit_ids(unit text, codes text[])
RETURNS bigint[] LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    named record;
BEGIN
    SELECT coalesce(array_agg(DISTINCT id), '{}') AS ids, min(quote_nullable(given)) FILTER (WHERE id IS NULL) AS stray
    INTO named
    FROM unnest(codes) AS given
    LEFT JOIN conflict.area AS a ON a.layer = unit AND a.code = given
    CROSS JOIN LATERAL (SELECT CASE
        WHEN unit = 'h3' AND given ~ '^85[0-9a-f]{5}[37bf]f{7}$' THEN conflict_store.h3_id(given)
        WHEN unit IN ('priogrid', 'country') AND given ~ '^[1-9]\d{0,5}$' THEN
            CASE WHEN given::bigint <= CASE unit WHEN 'country' THEN 999 ELSE 259200 END THEN given::bigint END
        ELSE a.area_id END AS id) AS keyed;
    PERFORM conflict_store.require(named.stray IS NULL, format('%s is not %s', named.stray, CASE unit
        WHEN 'priogrid' THEN 'a PRIO-GRID gid' WHEN 'h3' THEN 'an H3 cell at resolution 5'
        WHEN 'country' THEN 'a Gleditsch-Ward code' ELSE format('a code of the layer %L', unit) END));
    RETURN named.ids;
END $$;

-- The units that a zero-filled panel has when none are named, beside those with events.
CREATE OR REPLACE FUNCTION conflict_store.all_unit_ids(
    selection conflict_store.selection, unit text, days daterange, gw_codes integer[])
RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    countries integer[] := coalesce(gw_codes, ARRAY(
        SELECT c.gw_code FROM conflict_store.coverage_of(selection) AS c WHERE c.days && all_unit_ids.days));
    borders text := CASE WHEN unit <> 'country' THEN conflict_store.borders_of(selection) END;
BEGIN
    PERFORM conflict_store.require(unit <> 'h3', 'To zero-fill H3 cells, list them in codes');
    PERFORM conflict_store.require(unit <> 'priogrid' OR borders IS NOT NULL,
        'To zero-fill grid cells, list them in gids or codes, or load borders with `conflictgis load areas --level 0`'
        || CASE WHEN selection.pinned IS NOT NULL THEN ' before pinning' ELSE '' END);
    RETURN CASE unit
        WHEN 'country' THEN ARRAY(SELECT c.gw_code::bigint FROM conflict.country AS c WHERE c.gw_code = ANY (countries))
        WHEN 'priogrid' THEN ARRAY(
            SELECT c.gid::bigint FROM conflict_store.cell_country AS c
            WHERE c.layer = borders AND coalesce(c.gw_code, 0) = ANY (countries) AND c.days && all_unit_ids.days)
        ELSE conflict_store.chosen_areas(selection, unit) END;
END $$;

-- A layer's areas, less those that are known to lie outside the countries to which a selection is limited. In a layer
-- that names countries, an area without one, such as Antarctica, is in none.
CREATE OR REPLACE FUNCTION conflict_store.chosen_areas(selection conflict_store.selection, layer text)
RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    areas record;
BEGIN
    SELECT coalesce(array_agg(a.area_id) FILTER (WHERE (a.gw_code = ANY (selection.gw_codes)) IS NOT FALSE), '{}') AS ids,
           count(a.gw_code) = 0 OR cardinality(selection.uncoded_countries) > 0 AS may_lack_a_country
    INTO areas FROM conflict.area AS a WHERE a.layer = chosen_areas.layer;
    IF selection.gw_codes IS NULL THEN
        RETURN areas.ids;
    END IF;
    RETURN ARRAY(SELECT DISTINCT u.unit_id FROM conflict_store.unit_countries(selection, layer, 'day', areas.ids, '(,)') AS u
                 WHERE coalesce(u.gw_code = ANY (selection.gw_codes), areas.may_lack_a_country));
END $$;

-- Cuts each unit's time into spans with one country. That is the area's own, else the one that the borders give,
-- else the one that the source codes most often in the unit.
CREATE OR REPLACE FUNCTION conflict_store.unit_countries(
    selection conflict_store.selection, unit text, period text, unit_ids bigint[], wanted int4range)
RETURNS TABLE (unit_id bigint, gw_code smallint, periods int4multirange)
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan SET jit = off AS $$
#variable_conflict use_column
DECLARE
    borders text := CASE WHEN unit <> 'country' THEN conflict_store.borders_of(selection) END;
    wanted_days daterange := daterange(
        conflict_store.period_start(period, lower(wanted)), conflict_store.period_start(period, upper(wanted)));
BEGIN
    RETURN QUERY
    WITH chosen AS MATERIALIZED (
        SELECT DISTINCT unnest(unit_ids) AS unit_id
    ), spot AS MATERIALIZED (
        SELECT unit_id, ST_PointOnSurface(h3.geom) AS geom
        FROM chosen JOIN conflict.h3 ON h3.h3_id = unit_id WHERE unit = 'h3' AND borders IS NOT NULL
        UNION ALL
        SELECT unit_id, ST_PointOnSurface(a.geom)
        FROM chosen JOIN conflict.area AS a ON a.area_id = unit_id AND a.layer = unit
        WHERE a.gw_code IS NULL AND borders IS NOT NULL
    ), claim AS (
        SELECT unit_id, unit_id::smallint AS gw_code, daterange(NULL, NULL) AS days FROM chosen WHERE unit = 'country'
        UNION ALL
        SELECT unit_id, c.gw_code, unnest(c.days)
        FROM chosen JOIN conflict_store.cell_country AS c ON c.gid = unit_id AND c.layer = borders
        WHERE unit = 'priogrid'
        UNION ALL
        SELECT unit_id, a.gw_code, daterange(NULL, NULL)
        FROM chosen JOIN conflict.area AS a ON a.area_id = unit_id AND a.layer = unit
        UNION ALL
        SELECT spot.unit_id, a.gw_code, daterange(a.valid_from, a.valid_to)
        FROM spot, LATERAL (
            SELECT piece.area_id, piece.geom FROM conflict_store.area_piece AS piece
            WHERE piece.layer = borders AND piece.geom && spot.geom OFFSET 0) AS piece
        JOIN conflict.area AS a USING (area_id)
        WHERE CASE WHEN daterange(a.valid_from, a.valid_to) && wanted_days THEN ST_Intersects(piece.geom, spot.geom) END
    ), claimed AS MATERIALIZED (
        SELECT unit_id, gw_code, periods - coalesce(range_agg(periods) OVER (
            PARTITION BY unit_id ORDER BY gw_code ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), '{}') AS periods
        FROM (
            SELECT unit_id, gw_code,
                   range_agg(conflict_store.periods_ending_in(period, lower(days), upper(days)) * wanted) AS periods
            FROM claim WHERE gw_code IS NOT NULL AND days && wanted_days GROUP BY 1, 2
        ) AS by_country
    ), unclaimed AS MATERIALIZED (
        SELECT unit_id, multirange(wanted) - coalesce(range_agg(claimed.periods), '{}') AS periods
        FROM chosen LEFT JOIN claimed USING (unit_id) GROUP BY unit_id
    ), coded AS (
        SELECT DISTINCT ON (l.unit_id) l.unit_id, l.gw_code
        FROM conflict_store.locations_by_unit(conflict_store.unlimited(selection), unit) AS l
        WHERE l.unit_id IS NOT NULL AND l.gw_code IS NOT NULL AND l.geo_precision < 7
          AND (SELECT bool_or(NOT isempty(periods)) FROM unclaimed)
          AND (l.unit_id IN (SELECT unit_id FROM unclaimed WHERE NOT isempty(periods))) IS TRUE
        GROUP BY 1, 2 ORDER BY 1, count(*) DESC, 2
    )
    SELECT * FROM claimed WHERE NOT isempty(periods)
    UNION ALL
    SELECT unit_id, gw_code, periods FROM unclaimed LEFT JOIN coded USING (unit_id) WHERE NOT isempty(periods);
END $$;

-- Each country's codes and the periods in which it is a state. A country's rows divide all time between them.
CREATE OR REPLACE FUNCTION conflict_store.country_spells(period text)
RETURNS TABLE (gw_code smallint, name text, cow_code smallint, iso3 text, periods int4range, in_force int4range)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT c.gw_code, c.name, c.cow_code, c.iso3,
           conflict_store.periods_ending_in(period, CASE WHEN row_number() OVER spells > 1 THEN c.valid_from END,
                                            lead(c.valid_from) OVER spells),
           conflict_store.periods_touching(period, make_date(c.first_year, 1, 1), make_date(c.last_year + 1, 1, 1))
    FROM conflict.country AS c WINDOW spells AS (PARTITION BY c.gw_code ORDER BY c.valid_from NULLS FIRST)
$$;
