-- Exposure averaged over a span of years.

-- Whole years, as long as the fit's data reports on them: a year without data is not a peaceful one.
CREATE OR REPLACE FUNCTION conflict_store.reported_years(from_year integer, to_year integer, fit text)
RETURNS daterange LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    days CONSTANT datemultirange := conflict_store.covered_anywhere(
        conflict_store.selection((conflict_store.require_fit(fit)).source));
    years daterange;
BEGIN
    PERFORM conflict_store.require(from_year <= to_year, 'Give from_year and to_year, the earlier first');
    years := daterange(make_date(from_year, 1, 1), make_date(to_year + 1, 1, 1));
    PERFORM conflict_store.require(days @> years, format(
        'The fit %L rests on data for %s. Ask for whole years within those', fit,
        coalesce(string_agg(format('%s to %s', lower(span), upper(span) - 1), ' and '), 'no day')))
    FROM unnest(days) AS span;
    RETURN years;
END $$;

-- A mean needs every period: a unit must be covered throughout, or be of no known country.
CREATE OR REPLACE FUNCTION conflict_store.is_mean_known(share float8, covered datemultirange, stateless datemultirange,
    years daterange)
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN covered @> years OR (share > 0 AND (covered + stateless) @> years);

CREATE OR REPLACE FUNCTION conflict.mean_priogrid_exposure(
    from_year integer, to_year integer, fit text DEFAULT 'default', bound text DEFAULT 'estimate',
    group_keys text[] DEFAULT '{*}', population text DEFAULT NULL)
RETURNS SETOF conflict.priogrid_exposure_row LANGUAGE sql STABLE PARALLEL SAFE ROWS 10000 AS $$
    WITH mean AS MATERIALIZED (
        SELECT e.gid, years, sum(e.area_km2 * weight) AS area_km2, least(sum(e.share * weight), 1) AS share,
               CASE WHEN count(e.people) = count(*) THEN sum(e.people * weight) END AS people
        FROM conflict_store.reported_years(from_year, to_year, fit) AS years,
             conflict.priogrid_exposure(lower(years), upper(years) - 1, fit, bound, group_keys, population) AS e,
             LATERAL (SELECT (e.valid_to - e.valid_from)::float8 / (upper(years) - lower(years)) AS weight) AS days
        GROUP BY e.gid, years
    )
    SELECT gid, lower(years), upper(years), CASE WHEN is_known THEN area_km2 END, CASE WHEN is_known THEN share END,
           CASE WHEN is_known THEN people END, covered @> years
    FROM mean JOIN conflict_store.unit_coverage(
        conflict_store.selection((conflict_store.require_fit(fit)).source), 'priogrid',
            ARRAY(SELECT gid::bigint FROM mean),
        conflict_store.reported_years(from_year, to_year, fit)
    ) ON unit_id = gid,
    LATERAL (SELECT conflict_store.is_mean_known(share, covered, stateless, years) AS is_known) AS judged
$$;
COMMENT ON FUNCTION conflict.mean_priogrid_exposure IS
    'priogrid_exposure averaged over the days of a span of years, both inclusive. Peaceful periods count as 0.';

CREATE OR REPLACE FUNCTION conflict.mean_area_exposure(
    layer text, from_year integer, to_year integer, fit text DEFAULT 'default', bound text DEFAULT 'estimate',
    group_keys text[] DEFAULT '{*}', population text DEFAULT NULL)
RETURNS SETOF conflict.area_exposure_row LANGUAGE sql STABLE PARALLEL SAFE ROWS 1000 AS $$
    WITH mean AS MATERIALIZED (
        SELECT e.area_id, e.code, e.name, daterange(min(e.valid_from), max(e.valid_to)) AS years,
               sum(e.area_km2 * days) / sum(days) AS area_km2, sum(e.share * days) / sum(days) AS share,
               CASE WHEN count(e.people) = count(e.share) THEN sum(e.people * days) / sum(days) END AS people
        FROM conflict_store.reported_years(from_year, to_year, fit) AS years,
             conflict.area_exposure(layer, lower(years), upper(years) - 1, fit, bound, group_keys, population) AS e,
             LATERAL (SELECT e.valid_to - e.valid_from AS days) AS period
        GROUP BY e.area_id, e.code, e.name
    )
    SELECT area_id, code, name, lower(years), upper(years), CASE WHEN is_known THEN area_km2 END,
           CASE WHEN is_known THEN share END, CASE WHEN is_known THEN people END, covered @> years
    FROM mean JOIN conflict_store.unit_coverage(
        conflict_store.selection((conflict_store.require_fit(fit)).source), layer, ARRAY(SELECT area_id FROM mean),
        conflict_store.reported_years(from_year, to_year, fit)
    ) ON unit_id = area_id,
    LATERAL (SELECT conflict_store.is_mean_known(share, covered, stateless, years) AS is_known) AS judged
$$;
COMMENT ON FUNCTION conflict.mean_area_exposure IS
    'area_exposure averaged over the days of a span of years, both inclusive. Peaceful periods count as 0; an '
    'area with dates is averaged over its own periods.';
