-- Events and deaths around sites, for several distances and windows.

CREATE OR REPLACE FUNCTION conflict_store.place_of(lon float8, lat float8, shape geometry)
RETURNS geometry LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(shape, ST_Point(lon, lat, 4326));

-- The entries that can matter to some sites.
CREATE OR REPLACE FUNCTION conflict_store.entries_for(
    selection conflict_store.selection, sites conflict_store.site[], km float8, windows conflict_store.windows,
    max_precision integer)
RETURNS conflict_store.entries LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT conflict_store.entries_of(
        selection, max_precision,
        CASE WHEN max(abs(lon) + reach) < 180
             THEN box(point(min(lon - reach), min(lat - radius)), point(max(lon + reach), max(lat + radius)))
             ELSE box(point(-180, min(lat - radius)), point(180, max(lat + radius))) END,
        conflict_store.block_start(conflict_store.day_number(min(first_date)) + windows.first_day),
        conflict_store.block_end(conflict_store.day_number(max(last_date)) + windows.last_day))
    FROM unnest(sites), conflict_store.radius_degrees(reach_km + km) AS radius,
         conflict_store.longitude_reach(lat, radius) AS reach
$$;

-- Whether a ledger has any line for a span of days. Most rows of a survey have none, and are quickly done.
CREATE OR REPLACE FUNCTION conflict_store.has_lines(keys float8[], ring integer, first_day integer, last_day integer)
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN width_bucket(conflict_store.ledger_key(ring, conflict_store.block_start(first_day) - 1), keys)
       < width_bucket(conflict_store.ledger_key(ring, conflict_store.block_end(last_day)), keys);

-- A ledger's totals for one distance, after one day and up to another.
CREATE OR REPLACE FUNCTION conflict_store.ledger_total(
    keys float8[], events bigint[], unknowns bigint[], deaths float8[], rates float8[], origin integer, ring integer,
    day_before integer, day_until integer)
RETURNS TABLE (n_events integer, n_unknown bigint, n_deaths float8) LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (coalesce(events[b], 0) - coalesce(events[a], 0))::integer,
           coalesce(unknowns[b], 0) - coalesce(unknowns[a], 0),
           -- Running sums leave a trace of rounding.
           abs(round((coalesce(deaths[b] + rates[b] * (day_until - origin), 0)
                      - coalesce(deaths[a] + rates[a] * (day_before - origin), 0)) * 1e6)) / 1e6
    FROM (SELECT width_bucket(conflict_store.ledger_key(ring, day_before), keys),
                 width_bucket(conflict_store.ledger_key(ring, day_until), keys) OFFSET 0) AS line (a, b)
$$;

-- The arrays hold the first window's distances, then the second's, and so on.
CREATE OR REPLACE FUNCTION conflict_store.site_totals(
    selection conflict_store.selection, sites conflict_store.site[], km float8[], windows conflict_store.windows,
    max_precision integer)
RETURNS TABLE (row_number integer, events integer[], deaths float8[], has_unknown_deaths boolean)
LANGUAGE plpgsql STABLE ROWS 100000 SET plan_cache_mode = force_generic_plan SET jit = off SET work_mem = '256MB' AS $$
DECLARE
    n_rings CONSTANT integer := cardinality(km);
    ring_limits CONSTANT float8[] := conflict_store.ring_limits(km);
    entries CONSTANT conflict_store.entries := conflict_store.entries_for(selection, sites, km[n_rings], windows,
        max_precision);
    among CONSTANT conflict_store.near_index := conflict_store.near_index(
        entries.longitudes, entries.latitudes, entries.days,
        km[n_rings] + (SELECT sqrt(avg(reach_km ^ 2)) FROM unnest(sites)));
    lacking_somewhere CONSTANT datemultirange := conflict_store.days_lacking(selection, 0, '(,)');
    covered_somewhere CONSTANT datemultirange := conflict_store.covered_anywhere(selection);
    no_events CONSTANT integer[] := array_fill(0, ARRAY[n_rings * cardinality(windows.firsts)]);
    no_deaths CONSTANT float8[] := no_events;
BEGIN
    RETURN QUERY
    WITH dated AS (
        SELECT unnest(s.row_numbers) AS row_number, unnest(s.dates) AS day, l.*, gaps.*
        FROM unnest(sites) AS s,
             conflict_store.site_gaps(selection, conflict_store.place_of(s.lon, s.lat, s.shape), km[n_rings],
                                      daterange(s.first_date + windows.first_day, s.last_date + windows.last_day + 1),
                                      lacking_somewhere, covered_somewhere) AS gaps (gap_km, gap_days),
             conflict_store.ledger(among, entries, s.lon, s.lat, s.shape, s.reach_km, km, ring_limits,
                                   conflict_store.day_number(s.first_date) + windows.first_day,
                                   conflict_store.day_number(s.last_date) + windows.last_day) AS l
    )
    SELECT r.row_number, coalesce(total.events, no_events), coalesce(total.deaths, no_deaths), total.has_unknown IS TRUE
    FROM dated AS r, LATERAL (
        SELECT array_agg(CASE WHEN km[ring] < covered_km THEN n_events END) AS events,
               array_agg(CASE WHEN km[ring] < covered_km
                 AND (n_unknown = 0 OR n_deaths > 0) THEN n_deaths END) AS deaths,
               bool_or(n_unknown > 0) AS has_unknown
        FROM (SELECT generate_series(1, n_rings) AS ring, w.first_date, w.last_date,
                     conflict_store.covered_km(r.gap_km, r.gap_days, w.first_date, w.last_date) AS covered_km
              FROM conflict_store.each_window(windows, r.day) AS w) AS cell,
             conflict_store.ledger_total(
                 r.keys, r.events, r.unknowns, r.deaths, r.rates, entries.origin, ring,
                 conflict_store.day_number(first_date) - 1, conflict_store.day_number(last_date))
        WHERE conflict_store.has_lines(r.keys, n_rings, conflict_store.day_number(r.day) + windows.first_day,
                                       conflict_store.day_number(r.day) + windows.last_day)
           OR (r.gap_days IS NOT NULL
             AND daterange(r.day + windows.first_day, r.day + windows.last_day + 1) && ANY (r.gap_days))
    ) AS total;
END $$;
