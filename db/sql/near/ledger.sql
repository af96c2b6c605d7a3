-- A site's ledger: running totals of the events and deaths around it, by distance and day. A window's total is the
-- difference of two of its lines, so a site is searched once, however many rows and windows it has.

CALL conflict_store.declare_type('conflict_store.entries', 'What events add to a ledger, as arrays of one length.', $$
    longitudes float8[]
    latitudes float8[]
    days integer[]
    events integer[]: 1 on an event's last day.
    is_shared boolean[]: In its place, true on that of an event with several locations.
    event_ids bigint[]
    unknowns integer[]: 1 on each day of an event of unknown toll.
    deaths float8[]: The deaths up to a day are the sum of these, plus the days since the origin times the sum of the rates.
    rates float8[]
    origin integer
    has_shared_events boolean
$$);

-- Time is cut into blocks of 32 days, and a long event into one piece for each. So a search of whole blocks finds both
-- ends of every piece.
CREATE OR REPLACE FUNCTION conflict_store.block_start(day integer) RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN day / 32 * 32;
CREATE OR REPLACE FUNCTION conflict_store.block_end(day integer) RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN day / 32 * 32 + 31;

-- An event of one day is one entry. A piece of a longer one starts a daily rate of deaths, and then stops it.
CREATE OR REPLACE FUNCTION conflict_store.entries_of(
    selection conflict_store.selection, max_precision integer, gids integer[], first_day integer, last_day integer)
RETURNS conflict_store.entries LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_custom_plan SET jit = off SET work_mem = '256MB' AS $$
#variable_conflict use_variable
DECLARE
    entries conflict_store.entries;
BEGIN
    WITH event AS (
        SELECT l.longitude, l.latitude, conflict_store.day_number(l.event_date_start) AS started,
               conflict_store.day_number(l.event_date_end) AS ended, l.deaths_share, l.event_id,
               l.n_locations > 1 AS is_shared, l.priogrid_gid AS gid
        FROM conflict_store.locations(selection) AS l
        WHERE l.geo_precision <= max_precision AND l.priogrid_gid = ANY (gids)
          AND l.event_date_end >= conflict_store.day_of(first_day)
          AND l.event_date_start <= conflict_store.day_of(last_day)
    ), piece AS (
        SELECT gid, longitude, latitude, deaths_share / (ended - started + 1) AS rate,
               greatest(started, block) AS opens, least(ended, conflict_store.block_end(block)) AS closes
        FROM event, generate_series(conflict_store.block_start(greatest(started, first_day)), least(ended, last_day),
            32) AS block
        WHERE started < ended AND deaths_share > 0
    ), entry (gid, longitude, latitude, day, events, is_shared, event_id, unknowns, deaths, rate) AS (
        SELECT gid, longitude, latitude, ended, (NOT is_shared)::integer, is_shared, event_id, 0,
               CASE WHEN started = ended THEN coalesce(deaths_share, 0) ELSE 0 END, 0
        FROM event
        UNION ALL
        SELECT gid, longitude, latitude, generate_series(greatest(started, first_day), least(ended, last_day)), 0,
               false, 0, 1, 0, 0
        FROM event WHERE deaths_share IS NULL
        UNION ALL
        SELECT gid, longitude, latitude, edge.day, 0, false, 0, 0, edge.deaths, edge.rate
        FROM piece, LATERAL (VALUES (opens, -rate * (opens - 1 - first_day), rate),
                                    (closes, rate * (closes - first_day), -rate)) AS edge (day, deaths, rate)
    )
    SELECT array_agg(e.longitude), array_agg(e.latitude), array_agg(e.day), array_agg(e.events),
           array_agg(e.is_shared), array_agg(e.event_id), array_agg(e.unknowns), array_agg(e.deaths), array_agg(e.rate),
           first_day, bool_or(e.is_shared)
    -- Entries that are read together then lie together in memory.
    INTO entries FROM (SELECT * FROM entry ORDER BY gid, entry.day) AS e;
    RETURN entries;
END $$;

-- A line's number of distance and its day, as one number.
CREATE OR REPLACE FUNCTION conflict_store.ledger_key(ring integer, day integer)
RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ring * 10000000 + day;

-- The entries around a site, each with its line at the first distance that holds it. A ledger is read only on some
-- days, given in rising order, so the entries after one of these and up to the next share a line.
CREATE OR REPLACE FUNCTION conflict_store.entries_near(
    among conflict_store.near_index, entries conflict_store.entries, lon float8, lat float8, shape geometry,
    reach_km float8, km float8[], ring_limits float8[], days integer[])
RETURNS TABLE (item integer, key integer) LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT item, conflict_store.ledger_key(
               1 + CASE WHEN shape IS NULL THEN width_bucket(-closeness, ring_limits) ELSE width_bucket(
                   conflict_store.km_to_shape(shape, entries.longitudes[item], entries.latitudes[item]) - 1e-9, km) END,
               coalesce(days[width_bucket(entries.days[item] - 1, days)] + 1, 0))
    FROM conflict_store.near(among, lon, lat, reach_km + km[cardinality(km)], conflict_store.block_start(days[1] + 1),
                             conflict_store.block_end(days[cardinality(days)]))
    -- Seeing a plain column, the planner expects few keys, and hashes them in a small table.
    OFFSET 0
$$;

-- One row, whose arrays are NULL if nothing is near. Each distance's lines hold the nearer events too.
CREATE OR REPLACE FUNCTION conflict_store.ledger(
    among conflict_store.near_index, entries conflict_store.entries, lon float8, lat float8, shape geometry,
    reach_km float8, km float8[], ring_limits float8[], days integer[])
RETURNS TABLE (keys integer[], events bigint[], unknowns bigint[], deaths float8[], rates float8[])
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT array_agg(key), array_agg(events), array_agg(unknowns), array_agg(deaths), array_agg(rate)
    FROM (
        SELECT key, sum(events) OVER so_far AS events, sum(unknowns) OVER so_far AS unknowns,
               sum(deaths) OVER so_far AS deaths, sum(rate) OVER so_far AS rate
        FROM (
            SELECT generate_series(key, conflict_store.ledger_key(cardinality(km) + 1, -1),
                                   conflict_store.ledger_key(1, 0)) AS key, events, unknowns, deaths, rate
            FROM (
                SELECT key, sum(entries.events[item])::integer AS events,
                       sum(entries.unknowns[item])::integer AS unknowns, sum(entries.deaths[item]) AS deaths,
                       sum(entries.rates[item]) AS rate
                FROM conflict_store.entries_near(among, entries, lon, lat, shape, reach_km, km, ring_limits, days)
                GROUP BY key
                UNION ALL
                -- An event with several locations counts once, at the nearest.
                SELECT min(key), 1, 0, 0, 0
                FROM conflict_store.entries_near(among, entries, lon, lat, shape, reach_km, km, ring_limits, days)
                WHERE entries.has_shared_events AND entries.is_shared[item]
                GROUP BY entries.event_ids[item]
            ) AS summed
        ) AS line
        WINDOW so_far AS (ORDER BY key ROWS UNBOUNDED PRECEDING)
    ) AS running
$$;

-- Each site's ledger, with the limits of its rows' windows in the order of each_window. Rates run from the origin.
CREATE OR REPLACE FUNCTION conflict_store.site_ledgers(
    selection conflict_store.selection, sites conflict_store.site[], km float8[], windows conflict_store.windows,
    max_precision integer)
RETURNS TABLE (
    site_number bigint, origin integer, row_numbers integer[], days_before integer[], days_until integer[],
    keys integer[], events bigint[], unknowns bigint[], deaths float8[], rates float8[])
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 100000
SET plan_cache_mode = force_generic_plan SET jit = off SET work_mem = '256MB' AS $$
DECLARE
    widest CONSTANT float8 := km[cardinality(km)];
    ring_limits CONSTANT float8[] := conflict_store.ring_limits(km);
    entries CONSTANT conflict_store.entries := (
        SELECT conflict_store.entries_of(
            selection, max_precision, conflict_store.gids_around(sites, widest),
            conflict_store.block_start(conflict_store.day_number(min(first_date)) + windows.first_day),
            conflict_store.block_end(conflict_store.day_number(max(last_date)) + windows.last_day))
        FROM unnest(sites));
    among CONSTANT conflict_store.near_index := conflict_store.near_index(
        entries.longitudes, entries.latitudes, entries.days,
        widest + (SELECT sqrt(avg(reach_km ^ 2)) FROM unnest(sites)));
BEGIN
    RETURN QUERY
    SELECT s.ordinality, entries.origin, s.row_numbers, asked.befores, asked.untils, ledger.*
    FROM unnest(sites) WITH ORDINALITY AS s, LATERAL (
        SELECT array_agg(day_before) AS befores, array_agg(day_until) AS untils,
               ARRAY(SELECT unnest(array_agg(day_before) || array_agg(day_until)) ORDER BY 1) AS days
        FROM (SELECT conflict_store.day_number(w.first_date) - 1, conflict_store.day_number(w.last_date)
              FROM conflict_store.each_window(windows, s.dates) AS w) AS limits (day_before, day_until)
    ) AS asked,
    conflict_store.ledger(among, entries, s.lon, s.lat, s.shape, s.reach_km, km, ring_limits, asked.days);
END $$;
