-- The only readers of stored events and of their coverage. Everything else asks them, with a selection.

CALL conflict_store.declare_type('conflict_store.selection', 'A checked selection. A NULL limit is no limit.', $$
    sources text[]
    standing_keys int8multirange: The rows that stand in the chosen releases. NULL stands for the current rows.
    release_ids integer[]: The releases that those rows can come from.
    candidate_ids integer[]: Those of them that are provisional.
    coverage jsonb: Spans as [{gw_codes, days}]. NULL stands for the current coverage of the one source.
    pinned jsonb: What a pin keeps besides: releases to cite, layers, borders and copies of the population.
    toll text
    row_keys int8multirange: The rows that pass limits which no column of a location can express.
    trimmed jsonb: For each event that keeps only some locations, their first record and their number.
    first_day date
    last_day date
    gw_codes smallint[]
    uncoded_countries text[]: Countries without a gw_code, which go with gw_codes.
    lineup_ids integer[]
    dyad_ids bigint[]
    conflict_ids bigint[]
    violence smallint[]
    event_types text[]
    max_precision integer
    max_date_precision integer
    min_deaths integer
    event_ids bigint[]
    location_ids bigint[]
$$);

-- A selection's releases without its limits. The planner sees through it, even in a plan that is kept.
CREATE OR REPLACE FUNCTION conflict_store.unlimited(
    sources text[], standing_keys int8multirange DEFAULT NULL, release_ids integer[] DEFAULT NULL)
RETURNS conflict_store.selection LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ROW(sources, standing_keys, release_ids, NULL, NULL, NULL, 'best', NULL, NULL, NULL, NULL, NULL, NULL, NULL,
               NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)::conflict_store.selection
$$;

CREATE OR REPLACE FUNCTION conflict_store.unlimited(s conflict_store.selection)
RETURNS conflict_store.selection LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT conflict_store.unlimited(s.sources, s.standing_keys, s.release_ids)
$$;

-- A stored row's release and record as one number. Sets of rows are mostly long runs of these, so ranges hold them.
CREATE OR REPLACE FUNCTION conflict_store.row_key(release_id integer, record_number integer)
RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (release_id::bigint << 32) + record_number;

CREATE OR REPLACE FUNCTION conflict_store.row_span(release_id integer, record_number integer)
RETURNS int8range LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN int8range(conflict_store.row_key(release_id, record_number),
    conflict_store.row_key(release_id, record_number) + 1);

-- The current rows of all sources, for views, which take no selection.
CREATE OR REPLACE VIEW conflict_store.current_location AS
SELECT l.release_id, l.record_number, l.source, r.is_candidate, l.location_id, l.event_id, l.source_event_id,
       l.is_first, l.n_locations, l.event_deaths, l.deaths_share, l.date_start, l.date_end, l.event_date_start,
       l.event_date_end, l.date_precision, l.longitude, l.latitude, l.geom, l.geo_precision, l.is_centroid,
       l.priogrid_gid, l.h3_cell, l.gw_code, l.country, l.region, l.event_type, l.type_of_violence, l.dyad_id,
       l.conflict_id, l.actor_1, l.actor_2, l.lineup_id
FROM conflict_store.location AS l LEFT JOIN conflict.release AS r USING (release_id)
WHERE l.is_current;

-- Call this from PL/pgSQL with a variable, under plan_cache_mode = force_custom_plan. PostgreSQL then inlines it and
-- drops each limit that is NULL, so that a whole source costs what a plain scan does.
CREATE OR REPLACE FUNCTION conflict_store.locations(s conflict_store.selection)
RETURNS SETOF conflict_store.current_location LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT release_id, record_number, source, release_id = ANY (s.candidate_ids), location_id, event_id,
           source_event_id,
           -- The planner has statistics for the bare columns, to which these fold, but not for a coalesce of them.
           CASE WHEN kept IS NULL THEN is_first ELSE (kept -> 0)::integer = record_number END,
           CASE WHEN kept IS NULL THEN n_locations ELSE (kept -> 1)::integer END,
           toll, toll::float8 / coalesce((kept -> 1)::integer, n_locations),
           date_start, date_end, event_date_start, event_date_end, date_precision, longitude, latitude, geom,
           geo_precision, is_centroid, priogrid_gid, h3_cell, gw_code, country, region, event_type, type_of_violence,
           dyad_id, conflict_id, actor_1, actor_2, lineup_id
    FROM (
        SELECT *, conflict_store.row_key(release_id, record_number) AS row_key, s.trimmed -> event_id::text AS kept,
               CASE s.toll WHEN 'best' THEN event_deaths WHEN 'low' THEN event_deaths_low
                           WHEN 'high' THEN event_deaths_high ELSE event_deaths_civilians END AS toll
        FROM conflict_store.location
    ) AS l
    WHERE source = ANY (s.sources)
      -- As a function, unlike the operator @>, the test is not taken to leave almost no rows.
      AND CASE WHEN s.standing_keys IS NULL THEN is_current
               ELSE release_id = ANY (s.release_ids) AND multirange_contains_elem(s.standing_keys, row_key) END
      AND (s.row_keys IS NULL OR multirange_contains_elem(s.row_keys, row_key))
      AND (s.first_day IS NULL OR event_date_end >= s.first_day)
      AND (s.last_day IS NULL OR event_date_start <= s.last_day)
      AND (s.gw_codes IS NULL OR gw_code = ANY (s.gw_codes)
        OR (gw_code IS NULL AND country = ANY (s.uncoded_countries)))
      AND (s.lineup_ids IS NULL OR lineup_id = ANY (s.lineup_ids))
      AND (s.dyad_ids IS NULL OR dyad_id = ANY (s.dyad_ids))
      AND (s.conflict_ids IS NULL OR conflict_id = ANY (s.conflict_ids))
      AND (s.violence IS NULL OR type_of_violence = ANY (s.violence))
      AND (s.event_types IS NULL OR event_type = ANY (s.event_types))
      AND (s.max_precision IS NULL OR geo_precision <= s.max_precision)
      AND (s.max_date_precision IS NULL OR date_precision <= s.max_date_precision)
      AND (s.min_deaths IS NULL OR toll >= s.min_deaths)
      AND (s.event_ids IS NULL OR event_id = ANY (s.event_ids))
      AND (s.location_ids IS NULL OR location_id = ANY (s.location_ids))
$$;

-- The days on which a selection's sources looked, by country, within its countries and dates. Country 0 stands for
-- any place whose country is unknown.
CREATE OR REPLACE FUNCTION conflict_store.coverage_of(s conflict_store.selection)
RETURNS TABLE (gw_code smallint, days datemultirange) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT gw_code, days * multirange(daterange(s.first_day, s.last_day + 1))
    FROM (
        SELECT gw_code, days FROM conflict_store.covered_days WHERE s.coverage IS NULL AND source = s.sources[1]
        UNION ALL
        SELECT unnest(gw_codes), days
        FROM jsonb_to_recordset(s.coverage) AS span (gw_codes smallint[], days datemultirange)
        WHERE s.coverage IS NOT NULL
    ) AS whole
    WHERE (s.gw_codes IS NULL OR gw_code = ANY (s.gw_codes)) AND days && daterange(s.first_day, s.last_day + 1)
$$;

CREATE OR REPLACE FUNCTION conflict_store.is_window_covered(covered datemultirange, day date, days integer)
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(covered @> daterange(day - days, day), false);
