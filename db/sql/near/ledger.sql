-- A site's ledger: running totals of the events and deaths around it, by distance and day. A window's total is the
-- difference of two of its lines, so a site is searched once, however many rows and windows it has.

CALL conflict_store.declare_type('conflict_store.entries', 'What events add to a ledger, as arrays of one length.', $$
    longitudes float8[]
    latitudes float8[]
    days integer[]
    events integer[]: 1 on an event's last day.
    shared_event_ids bigint[]: In its place, the id of an event that has several locations.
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
    selection conflict_store.selection, max_precision integer, extent box, first_day integer, last_day integer)
RETURNS conflict_store.entries LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_custom_plan SET jit = off SET work_mem = '256MB' AS $$
#variable_conflict use_variable
DECLARE
    entries conflict_store.entries;
BEGIN
    WITH event AS (
        SELECT l.longitude, l.latitude, conflict_store.day_number(l.event_date_start) AS started,
               conflict_store.day_number(l.event_date_end) AS ended, l.deaths_share,
               CASE WHEN l.n_locations > 1 THEN l.event_id END AS shared_event_id
        FROM conflict_store.locations(selection) AS l
        WHERE l.geo_precision <= max_precision AND point(l.longitude, l.latitude) <@ extent
          AND l.event_date_end >= DATE '0001-01-01' + first_day AND l.event_date_start <= DATE '0001-01-01' + last_day
    ), piece AS (
        SELECT longitude, latitude, deaths_share / (ended - started + 1) AS rate,
               greatest(started, block) AS opens, least(ended, conflict_store.block_end(block)) AS closes
        FROM event, generate_series(conflict_store.block_start(greatest(started, first_day)), least(ended, last_day),
            32) AS block
        WHERE started < ended AND deaths_share > 0
    ), entry (longitude, latitude, day, events, shared_event_id, unknowns, deaths, rate) AS (
        SELECT longitude, latitude, ended, (shared_event_id IS NULL)::integer, shared_event_id, 0,
               CASE WHEN started = ended THEN coalesce(deaths_share, 0) ELSE 0 END, 0
        FROM event
        UNION ALL
        SELECT longitude, latitude, generate_series(greatest(started, first_day), least(ended, last_day)), 0, NULL, 1,
               0, 0
        FROM event WHERE deaths_share IS NULL
        UNION ALL
        SELECT longitude, latitude, edge.day, 0, NULL, 0, edge.deaths, edge.rate
        FROM piece, LATERAL (VALUES (opens, -rate * (opens - 1 - first_day), rate),
                                    (closes, rate * (closes - first_day), -rate)) AS edge (day, deaths, rate)
    )
    SELECT array_agg(e.longitude), array_agg(e.latitude), array_agg(e.day), array_agg(e.events),
           array_agg(e.shared_event_id), array_agg(e.unknowns), array_agg(e.deaths), array_agg(e.rate), first_day,
           count(e.shared_event_id) > 0
    INTO entries FROM entry AS e;
    RETURN entries;
END $$;

-- The entries around a site, each with the number of the first distance that holds it.
CREATE OR REPLACE FUNCTION conflict_store.entries_near(
    among conflict_store.near_index, entries conflict_store.entries, lon float8, lat float8, shape geometry,
    reach_km float8, km float8[], ring_limits float8[], first_day integer, last_day integer)
RETURNS TABLE (item integer, ring integer) LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT item, 1 + CASE WHEN shape IS NULL THEN width_bucket(-closeness, ring_limits) ELSE width_bucket(
               conflict_store.km_to_shape(shape, entries.longitudes[item], entries.latitudes[item]) - 1e-9, km) END
    FROM conflict_store.near(among, lon, lat, reach_km + km[cardinality(km)], conflict_store.block_start(first_day),
                             conflict_store.block_end(last_day))
$$;

CREATE OR REPLACE FUNCTION conflict_store.ledger_key(ring integer, day integer)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (ring * 10000000 + day)::float8;

-- One row, whose arrays are NULL if nothing is near. Each distance's lines hold the nearer events too.
CREATE OR REPLACE FUNCTION conflict_store.ledger(
    among conflict_store.near_index, entries conflict_store.entries, lon float8, lat float8, shape geometry,
    reach_km float8, km float8[], ring_limits float8[], first_day integer, last_day integer)
RETURNS TABLE (keys float8[], events bigint[], unknowns bigint[], deaths float8[], rates float8[])
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT array_agg(key), array_agg(events), array_agg(unknowns), array_agg(deaths), array_agg(rate)
    FROM (
        SELECT key, sum(events) OVER so_far AS events, sum(unknowns) OVER so_far AS unknowns,
               sum(deaths) OVER so_far AS deaths, sum(rate) OVER so_far AS rate
        FROM (
            SELECT conflict_store.ledger_key(generate_series(ring, cardinality(km)), day) AS key, events, unknowns,
                   deaths, rate
            FROM (
                SELECT ring, entries.days[item] AS day, sum(entries.events[item])::integer AS events,
                       sum(entries.unknowns[item])::integer AS unknowns, sum(entries.deaths[item]) AS deaths,
                       sum(entries.rates[item]) AS rate
                FROM conflict_store.entries_near(among, entries, lon, lat, shape, reach_km, km, ring_limits, first_day,
                    last_day)
                GROUP BY 1, 2
                UNION ALL
                -- An event with several locations counts once, at the nearest.
                SELECT min(ring), entries.days[item], 1, 0, 0, 0
                FROM conflict_store.entries_near(among, entries, lon, lat, shape, reach_km, km, ring_limits, first_day,
                    last_day)
                WHERE entries.has_shared_events AND entries.shared_event_ids[item] IS NOT NULL
                GROUP BY entries.shared_event_ids[item], 2
            ) AS by_day
        ) AS line
        WINDOW so_far AS (ORDER BY key ROWS UNBOUNDED PRECEDING)
    ) AS running
$$;
