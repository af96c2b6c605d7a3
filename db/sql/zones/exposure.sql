-- Exposure: how much of a cell or area lies in any zone. Where zones overlap, the ground counts once.

CALL conflict_store.declare_type('conflict.priogrid_exposure_row', 'A cell''s exposure in a period.', $$
    gid integer
    valid_from date: First day of the period. NULL for static zones.
    valid_to date: The day after the period. NULL for static zones.
    area_km2 float8: Square kilometres of the cell that lie in any zone.
    share float8: That area as a share of the cell, from 0 to 1.
    people float8: People in that part. NULL where no population is fine enough for the cell.
    is_covered boolean: Whether the source covers the country for the whole period. If not, the figures are lower bounds or NULL.
$$);

CALL conflict_store.declare_type('conflict.area_exposure_row', 'An area''s exposure in a period.', $$
    area_id bigint
    code text
    name text
    valid_from date: First day of the period. NULL for static zones.
    valid_to date: The day after the period. NULL for static zones.
    area_km2 float8: Square kilometres of the area that lie in any zone.
    share float8: That part as a share of the area, from 0 to 1.
    people float8: People in that part. NULL where no population is fine enough for the area.
    is_covered boolean: Whether the source covers the country for the whole period. If not, the figures are lower bounds or NULL.
$$);

-- A unit's exposure, as far as it is known. A zone is evidence in itself, so it counts where the source looked for part
-- of the period, or may have since the unit's country is unknown. A zero needs all of the period. Static zones have
-- no period, and any day will do.
CREATE OR REPLACE FUNCTION conflict_store.is_unit_covered(covered datemultirange, period daterange)
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN period = '(,)' THEN NOT isempty(covered) ELSE covered @> period END;

CREATE OR REPLACE FUNCTION conflict_store.is_exposure_known(
    share float8, covered datemultirange, stateless datemultirange, anywhere datemultirange, period daterange)
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN conflict_store.is_unit_covered(covered, period) OR (share > 0 AND (covered + stateless * anywhere) && period);

-- The days from the first of a span of coverage to its last, widened to some dates and then to whole years.
CREATE OR REPLACE FUNCTION conflict_store.years_around(covered datemultirange, from_date date, to_date date)
RETURNS daterange LANGUAGE sql STABLE PARALLEL SAFE
RETURN daterange(date_trunc('year', coalesce(from_date, least(lower(covered), to_date), current_date)::timestamp)::date,
                 (date_trunc('year', coalesce(to_date, greatest(upper(covered) - 1, from_date),
                     current_date)::timestamp)
                  + interval '1 year')::date);

-- Each period that touches the dates, with the union of its zones or NULL. Dates that reach past the coverage
-- are cut to it. Without dates, one row for the static zones.
CREATE OR REPLACE FUNCTION conflict_store.zone_unions(
    from_date date, to_date date, fit text, bound text, group_keys text[], extent geometry)
RETURNS TABLE (valid_from date, valid_to date, geom geometry)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 30 SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    settings CONSTANT conflict.zone_fit := conflict_store.require_fit(fit);
    is_static CONSTANT boolean := from_date IS NULL AND to_date IS NULL;
    covered CONSTANT datemultirange := conflict_store.covered_anywhere(conflict_store.selection(settings.source));
    step CONSTANT interval := '1 ' || nullif(settings.step, 'none');
    group_ids integer[];
    days daterange;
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
            conflict_store.require(coalesce(isfinite(from_date), true) AND coalesce(isfinite(to_date), true),
                                   'from_date and to_date must be dates, or NULL for no limit'),
            conflict_store.require(group_keys IS NULL OR cardinality(group_ids) > 0,
                                   format('None of those group_keys has a zone in the fit %L', fit));
    IF is_static THEN
        SELECT ST_Union(p.geom ORDER BY p.group_id) INTO geom FROM conflict_store.zone_polygon AS p
        WHERE p.fit_id = settings.fit_id AND p.valid_from IS NULL AND p.bound = zone_unions.bound
          AND (group_keys IS NULL OR p.group_id = ANY (group_ids)) AND (extent IS NULL OR p.geom && extent);
        RETURN NEXT;
    ELSE
        days := range_merge(covered) * daterange(from_date, to_date, '[]');
        IF isempty(days) THEN
            days := daterange(coalesce(from_date, to_date), coalesce(to_date, from_date), '[]');
        END IF;
        RETURN QUERY
        SELECT start::date, (start + step)::date,
               (SELECT ST_Union(p.geom ORDER BY p.group_id) FROM conflict_store.zone_polygon AS p
                WHERE p.fit_id = settings.fit_id AND p.valid_from = start::date AND p.bound = zone_unions.bound
                  AND (group_keys IS NULL OR p.group_id = ANY (group_ids)) AND (extent IS NULL OR p.geom && extent))
        FROM generate_series(date_trunc(settings.step, lower(days)::timestamp), (upper(days) - 1)::timestamp,
            step) AS start;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION conflict.priogrid_exposure(
    from_date date DEFAULT NULL, to_date date DEFAULT NULL, fit text DEFAULT 'default',
    bound text DEFAULT 'estimate', group_keys text[] DEFAULT '{*}', population text DEFAULT NULL)
RETURNS SETOF conflict.priogrid_exposure_row LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 10000
SET search_path FROM CURRENT SET jit = off AS $$
#variable_conflict use_column
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.selection((conflict_store.require_fit(fit)).source);
    anywhere CONSTANT datemultirange := conflict_store.covered_anywhere(selection);
    census CONSTANT conflict_store.census := conflict_store.census(population);
BEGIN
    PERFORM conflict_store.traced('layer', 'priogrid');
    RETURN QUERY
    WITH zone AS MATERIALIZED (
        -- A missing row reads as a zero, so a period in which the source looked nowhere is refused.
        SELECT * FROM conflict_store.zone_unions(from_date, to_date, fit, bound, group_keys, NULL) AS z
        WHERE CASE WHEN anywhere && daterange(z.valid_from, z.valid_to) THEN true
            ELSE conflict_store.require(false, format(
            'The fit %L has no data for %s. Ask for periods within %s', fit, coalesce(z.valid_from::text, 'any day'),
                anywhere
        )) IS NULL END
    ), cell AS MATERIALIZED (
        SELECT z.valid_from, z.valid_to, daterange(z.valid_from, z.valid_to) AS period,
               conflict_store.census_year(census, z.valid_from) AS year, exposed.*
        FROM zone AS z, LATERAL (
            SELECT o.gid, sum(o.area_km2) AS area_km2, least(sum(o.share), 1) AS share, ST_Collect(CASE
                       WHEN o.share < 1 AND census.variables <> '{}'
                           THEN conflict_store.within_cell(part.geom, o.gid) END) AS geom
            FROM ST_Dump(z.geom) AS part, conflict.overlay_priogrid(part.geom) AS o GROUP BY o.gid) AS exposed
    ), counted AS MATERIALIZED (
        SELECT gid AS counted_gid, year AS counted_year,
               conflict_store.count_unit(census, 'priogrid', gid, year, true) AS whole
        FROM (SELECT DISTINCT gid, year FROM cell WHERE census.variables <> '{}') AS wanted
    )
    SELECT gid, valid_from, valid_to, CASE WHEN is_known THEN area_km2 END, CASE WHEN is_known THEN share END,
           CASE WHEN is_known AND (whole).people IS NOT NULL
               THEN conflict_store.people_in_part(census, whole, geom, share) END,
           conflict_store.is_unit_covered(covered, period)
    FROM cell JOIN conflict_store.unit_coverage(
        selection, 'priogrid', ARRAY(SELECT gid::bigint FROM cell),
            conflict_store.years_around(anywhere, from_date, to_date)
    ) ON unit_id = gid
    LEFT JOIN counted ON (counted_gid, coalesce(counted_year, 0)) = (gid, coalesce(year, 0)),
    LATERAL (SELECT conflict_store.is_exposure_known(share, covered, stateless, anywhere,
        period) AS is_known) AS judged;
END $$;
COMMENT ON FUNCTION conflict.priogrid_exposure IS
    'How much of each cell lies in any zone, in each period that touches the dates (both inclusive), or in the '
    'static zones if there are no dates. Cells outside every zone have no row: the is_covered of a zero-filled '
    'panel tells which of them are zeros.';

CREATE OR REPLACE FUNCTION conflict.area_exposure(
    layer text, from_date date DEFAULT NULL, to_date date DEFAULT NULL, fit text DEFAULT 'default',
    bound text DEFAULT 'estimate', group_keys text[] DEFAULT '{*}', population text DEFAULT NULL)
RETURNS SETOF conflict.area_exposure_row LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 10000
SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    extent CONSTANT geometry := (SELECT ST_SetSRID(ST_Extent(a.geom), 4326) FROM conflict.area AS a
                                 WHERE a.layer = area_exposure.layer);
    selection CONSTANT conflict_store.selection := conflict_store.selection((conflict_store.require_fit(fit)).source);
    anywhere CONSTANT datemultirange := conflict_store.covered_anywhere(selection);
    census CONSTANT conflict_store.census := conflict_store.census(population);
BEGIN
    PERFORM conflict_store.require_layer(layer, selection);
    RETURN QUERY
    WITH zone AS MATERIALIZED (
        SELECT *, daterange(z.valid_from, z.valid_to) AS period
        FROM conflict_store.zone_unions(from_date, to_date, fit, bound, group_keys, extent) AS z
    ), exposed AS MATERIALIZED (
        SELECT z.period, part.area_id, conflict_store.census_year(census, z.valid_from) AS year,
               sum(conflict.area_km2(part.geom)) AS km2,
                   ST_Collect(part.geom) FILTER (WHERE census.variables <> '{}') AS geom
        FROM zone AS z, conflict_store.covered_parts(z.geom, area_exposure.layer) AS part GROUP BY 1, 2, 3
    ), counted AS MATERIALIZED (
        SELECT wanted.*, conflict_store.count_unit(census, area_exposure.layer, wanted.area_id, wanted.year,
               true) AS whole
        FROM (SELECT DISTINCT e.area_id, e.year FROM exposed AS e WHERE census.variables <> '{}') AS wanted
    ), unit AS MATERIALIZED (
        SELECT a.area_id, a.code, a.name, a.area_km2, daterange(a.valid_from, a.valid_to) AS in_force, c.covered,
               c.stateless
        FROM conflict_store.unit_coverage(
            selection, area_exposure.layer,
                ARRAY(SELECT a.area_id FROM conflict.area AS a WHERE a.layer = area_exposure.layer),
            conflict_store.years_around(anywhere, from_date, to_date)
        ) AS c JOIN conflict.area AS a ON a.area_id = c.unit_id
    )
    SELECT unit.area_id, unit.code, unit.name, z.valid_from, z.valid_to,
           CASE WHEN is_known THEN least(coalesce(e.km2, 0), unit.area_km2) END,
           CASE WHEN is_known THEN least(coalesce(e.km2 / unit.area_km2, 0), 1) END,
           CASE WHEN is_known AND census.variables <> '{}' THEN CASE WHEN coalesce(e.km2, 0) = 0 THEN 0
                ELSE conflict_store.people_in_part(census, c.whole, e.geom, e.km2 / unit.area_km2) END END,
           conflict_store.is_unit_covered(unit.covered, z.period)
    FROM zone AS z JOIN unit ON unit.in_force && z.period
    LEFT JOIN exposed AS e ON (e.area_id, e.period) = (unit.area_id, z.period)
    LEFT JOIN counted AS c ON (c.area_id, coalesce(c.year, 0)) = (e.area_id, coalesce(e.year, 0)),
    LATERAL (SELECT conflict_store.is_exposure_known(e.km2, unit.covered, unit.stateless, anywhere,
        z.period) AS is_known) AS judged;
END $$;
COMMENT ON FUNCTION conflict.area_exposure IS
    'How much of each area of a layer lies in any zone, in each period that touches the dates (both inclusive), '
    'or in the static zones if there are no dates. An area outside every zone has zeros if it is covered, else NULL.';
