-- Exposure: how much of a cell or area lies in any zone. Where zones overlap, the ground counts once.

CALL conflict_store.declare_type('conflict.priogrid_exposure_row', 'A cell''s exposure in a period.', $$
    gid integer
    valid_from date: First day of the period. NULL for static zones.
    valid_to date: The day after the period. NULL for static zones.
    area_km2 float8: Square kilometres of the cell that lie in any zone.
    share float8: That area as a share of the cell, from 0 to 1.
    people float8: The cell's population times that share. NULL without grid population.
$$);

CALL conflict_store.declare_type('conflict.area_exposure_row', 'An area''s exposure in a period.', $$
    area_id bigint
    code text
    name text
    valid_from date: First day of the period. NULL for static zones.
    valid_to date: The day after the period. NULL for static zones.
    area_km2 float8: Square kilometres of the area that lie in any zone.
    share float8: That part as a share of the area, from 0 to 1.
    people float8: People in that part, taking each cell's population as evenly spread. NULL without grid population.
$$);

CREATE OR REPLACE PROCEDURE conflict_store.keep_fit_coverage(fit_id integer, gw_codes smallint[], days datemultirange[])
LANGUAGE sql AS $$
    DELETE FROM conflict_store.fit_coverage AS c WHERE c.fit_id = keep_fit_coverage.fit_id;
    INSERT INTO conflict_store.fit_coverage (fit_id, gw_code, days) SELECT fit_id, * FROM unnest(gw_codes, days);
$$;

-- The days that a fit's events were covered on, from the first to the last.
CREATE OR REPLACE FUNCTION conflict_store.fit_days(fit conflict.zone_fit)
RETURNS daterange LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT coalesce(range_merge(range_agg(c.days)), 'empty') FROM conflict_store.fit_coverage AS c WHERE c.fit_id = fit.fit_id
$$;

-- Each period that touches the dates and that the data reports on, with the union of its zones or NULL.
-- Without dates, one row for the static zones.
CREATE OR REPLACE FUNCTION conflict_store.zone_unions(
    from_date date, to_date date, fit text, bound text, group_keys text[], extent geometry)
RETURNS TABLE (valid_from date, valid_to date, geom geometry)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 30 SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    settings CONSTANT conflict.zone_fit := conflict_store.require_fit(fit);
    is_static CONSTANT boolean := from_date IS NULL AND to_date IS NULL;
    days CONSTANT daterange := conflict_store.fit_days(settings);
    step CONSTANT interval := '1 ' || nullif(settings.step, 'none');
    group_ids integer[];
BEGIN
    group_keys := conflict_store.given('group_keys', group_keys);
    group_ids := ARRAY(SELECT group_id FROM conflict.zone_group
                       WHERE fit_id = settings.fit_id AND group_key = ANY (group_keys) AND outcome = 'fitted');
    PERFORM conflict_store.require(bound IN ('estimate', 'lower', 'upper'), 'bound must be estimate, lower or upper'),
            conflict_store.require(bound = 'estimate' OR settings.replicates > 0,
                                   format('The fit %L has no bounds. Fit it with --bootstrap 100', fit)),
            conflict_store.require(is_static OR step IS NOT NULL,
                                   format('The fit %L has no dated zones. Fit it with --step year', fit)),
            conflict_store.require(coalesce(from_date <= to_date, true), 'from_date is after to_date'),
            conflict_store.require(group_keys IS NULL OR cardinality(group_ids) > 0,
                                   format('None of those group_keys has a zone in the fit %L', fit));
    IF is_static THEN
        SELECT ST_Union(p.geom ORDER BY p.group_id) INTO geom FROM conflict_store.zone_polygon AS p
        WHERE p.fit_id = settings.fit_id AND p.valid_from IS NULL AND p.bound = zone_unions.bound
          AND (group_keys IS NULL OR p.group_id = ANY (group_ids)) AND (extent IS NULL OR p.geom && extent);
        RETURN NEXT;
    ELSIF days && daterange(from_date, to_date, '[]') THEN
        RETURN QUERY
        SELECT start::date, (start + step)::date,
               (SELECT ST_Union(p.geom ORDER BY p.group_id) FROM conflict_store.zone_polygon AS p
                WHERE p.fit_id = settings.fit_id AND p.valid_from = start::date AND p.bound = zone_unions.bound
                  AND (group_keys IS NULL OR p.group_id = ANY (group_ids)) AND (extent IS NULL OR p.geom && extent))
        FROM generate_series(date_trunc(settings.step, greatest(from_date, lower(days))::timestamp),
                             least(to_date, upper(days) - 1)::timestamp, step) AS start;
    END IF;
END $$;

-- The grid variable that counts people: the one named, else a usual one, else NULL.
CREATE OR REPLACE FUNCTION conflict_store.population_variable(population text)
RETURNS text LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    candidate text;
BEGIN
    FOREACH candidate IN ARRAY CASE WHEN population IS NULL THEN '{pop_gpw_sum, pop_hyd_sum, population}'
                                    ELSE ARRAY[population] END LOOP
        IF EXISTS (SELECT FROM conflict.indicator WHERE layer = 'priogrid' AND variable = candidate) THEN
            RETURN candidate;
        END IF;
    END LOOP;
    PERFORM conflict_store.require(population IS NULL, format(
        'No grid variable is named %L. Load it with conflictgis load priogrid', population));
    RETURN NULL;
END $$;

-- A cell's latest figure up to a day's year, else its first. With no day, its latest.
CREATE OR REPLACE FUNCTION conflict_store.cell_population(variable text, gid integer, day date)
RETURNS float8 LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RETURN (SELECT i.value FROM conflict.indicator AS i
            WHERE i.layer = 'priogrid' AND i.variable = cell_population.variable AND i.code = gid::text
              AND i.value IS NOT NULL
            ORDER BY CASE WHEN i.year > date_part('year', day) THEN i.year ELSE -i.year END LIMIT 1);
END $$;

CREATE OR REPLACE FUNCTION conflict.priogrid_exposure(
    from_date date DEFAULT NULL, to_date date DEFAULT NULL, fit text DEFAULT 'default',
    bound text DEFAULT 'estimate', group_keys text[] DEFAULT '{*}', population text DEFAULT NULL)
RETURNS SETOF conflict.priogrid_exposure_row LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 10000
SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    variable CONSTANT text := conflict_store.population_variable(population);
BEGIN
    PERFORM conflict_store.traced('layer', 'priogrid');
    RETURN QUERY
    SELECT cell.gid, z.valid_from, z.valid_to, cell.area_km2, cell.share,
           CASE WHEN variable IS NOT NULL
                THEN cell.share * conflict_store.cell_population(variable, cell.gid, z.valid_from) END
    FROM conflict_store.zone_unions(from_date, to_date, fit, bound, group_keys, NULL) AS z,
    LATERAL (SELECT o.gid, sum(o.area_km2) AS area_km2, least(sum(o.share), 1) AS share
             FROM ST_Dump(z.geom) AS part, conflict.overlay_priogrid(part.geom) AS o GROUP BY o.gid) AS cell;
END $$;
COMMENT ON FUNCTION conflict.priogrid_exposure IS
    'How much of each cell lies in any zone, in each period that touches the dates (both inclusive), or in the '
    'static zones if there are no dates. Cells outside every zone have no row.';

CREATE OR REPLACE FUNCTION conflict.area_exposure(
    layer text, from_date date DEFAULT NULL, to_date date DEFAULT NULL, fit text DEFAULT 'default',
    bound text DEFAULT 'estimate', group_keys text[] DEFAULT '{*}', population text DEFAULT NULL)
RETURNS SETOF conflict.area_exposure_row LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 10000
SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    variable CONSTANT text := conflict_store.population_variable(population);
    extent CONSTANT geometry := (SELECT ST_SetSRID(ST_Extent(a.geom), 4326) FROM conflict.area AS a
                                 WHERE a.layer = area_exposure.layer);
    period record;
BEGIN
    PERFORM conflict_store.require_layer(layer);
    FOR period IN SELECT * FROM conflict_store.zone_unions(from_date, to_date, fit, bound, group_keys, extent) LOOP
        RETURN QUERY
        WITH covered AS MATERIALIZED (
            SELECT part.area_id, sum(conflict.area_km2(part.geom)) AS km2, CASE WHEN variable IS NOT NULL THEN sum((
                       SELECT sum(o.share * conflict_store.cell_population(variable, o.gid, period.valid_from))
                       FROM conflict.overlay_priogrid(part.geom) AS o)) END AS people
            FROM conflict_store.covered_parts(period.geom, area_exposure.layer) AS part GROUP BY part.area_id
        )
        SELECT a.area_id, a.code, a.name, period.valid_from, period.valid_to,
               least(coalesce(covered.km2, 0), a.area_km2), least(coalesce(covered.km2 / a.area_km2, 0), 1),
               CASE WHEN covered.area_id IS NULL AND variable IS NOT NULL THEN 0 ELSE covered.people END
        FROM conflict.area AS a LEFT JOIN covered USING (area_id)
        WHERE a.layer = area_exposure.layer
          AND daterange(a.valid_from, a.valid_to) && daterange(period.valid_from, period.valid_to);
    END LOOP;
END $$;
COMMENT ON FUNCTION conflict.area_exposure IS
    'How much of each area of a layer lies in any zone, in each period that touches the dates (both inclusive), '
    'or in the static zones if there are no dates. Areas outside every zone have a row of zeros.';

-- Whole years, as long as the fit's data reports on them: a year without data is not a peaceful one.
CREATE OR REPLACE FUNCTION conflict_store.reported_years(from_year integer, to_year integer, fit text)
RETURNS daterange LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    days CONSTANT daterange := conflict_store.fit_days(conflict_store.require_fit(fit));
    years daterange;
BEGIN
    PERFORM conflict_store.require(from_year <= to_year, 'Give from_year and to_year, the earlier first');
    years := daterange(make_date(from_year, 1, 1), make_date(to_year + 1, 1, 1));
    PERFORM conflict_store.require(days @> years, format(
        'The fit %L rests on data for %s to %s. Ask for whole years within those', fit, lower(days), upper(days) - 1));
    RETURN years;
END $$;

CREATE OR REPLACE FUNCTION conflict.mean_priogrid_exposure(
    from_year integer, to_year integer, fit text DEFAULT 'default', bound text DEFAULT 'estimate',
    group_keys text[] DEFAULT '{*}', population text DEFAULT NULL)
RETURNS SETOF conflict.priogrid_exposure_row LANGUAGE sql STABLE PARALLEL SAFE ROWS 10000 AS $$
    SELECT e.gid, lower(years), upper(years), sum(e.area_km2 * weight), least(sum(e.share * weight), 1),
           sum(e.people * weight)
    FROM conflict_store.reported_years(from_year, to_year, fit) AS years,
         conflict.priogrid_exposure(lower(years), upper(years) - 1, fit, bound, group_keys, population) AS e,
         LATERAL (SELECT (e.valid_to - e.valid_from)::float8 / (upper(years) - lower(years)) AS weight) AS days
    GROUP BY e.gid, years
$$;
COMMENT ON FUNCTION conflict.mean_priogrid_exposure IS
    'priogrid_exposure averaged over the days of a span of years, both inclusive. Peaceful periods count as 0.';

CREATE OR REPLACE FUNCTION conflict.mean_area_exposure(
    layer text, from_year integer, to_year integer, fit text DEFAULT 'default', bound text DEFAULT 'estimate',
    group_keys text[] DEFAULT '{*}', population text DEFAULT NULL)
RETURNS SETOF conflict.area_exposure_row LANGUAGE sql STABLE PARALLEL SAFE ROWS 1000 AS $$
    SELECT e.area_id, e.code, e.name, min(e.valid_from), max(e.valid_to), sum(e.area_km2 * days) / sum(days),
           sum(e.share * days) / sum(days),
           CASE WHEN count(e.people) = count(*) THEN sum(e.people * days) / sum(days) END
    FROM conflict_store.reported_years(from_year, to_year, fit) AS years,
         conflict.area_exposure(layer, lower(years), upper(years) - 1, fit, bound, group_keys, population) AS e,
         LATERAL (SELECT e.valid_to - e.valid_from AS days) AS period
    GROUP BY e.area_id, e.code, e.name
$$;
COMMENT ON FUNCTION conflict.mean_area_exposure IS
    'area_exposure averaged over the days of a span of years, both inclusive. Peaceful periods count as 0; an '
    'area with dates is averaged over its own periods.';
