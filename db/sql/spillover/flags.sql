-- Spillover: did another event start nearby, shortly before?

CALL conflict_store.declare_type('conflict.spillover_flags', 'A row of find_spillover.', $$
    location_id bigint
    is_spillover boolean: Whether another event of the source started within the distance, 1 day to the window earlier. NULL in place of false unless is_window_complete.
    is_spillover_located boolean: The same with centroid rows left out on both sides; NULL for a centroid row.
    is_window_complete boolean: False where part of the window lies outside the source's coverage of the country.
$$);

CREATE OR REPLACE FUNCTION conflict_store.flag_spillover(
    selection conflict_store.selection, km float8, days integer, within text, from_date date, to_date date)
RETURNS SETOF conflict.spillover_flags LANGUAGE plpgsql STABLE
-- The planner cannot estimate these steps: any join but hashing is quadratic, and it would size a hashed
-- aggregate for millions of groups.
SET enable_nestloop = off SET enable_mergejoin = off SET enable_hashagg = off SET work_mem = '256MB' SET jit = off
SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_variable
DECLARE
    -- A micrometre of slack keeps a pair that lies exactly on the limit, however the limit was rounded.
    limit_km float8 := km + 1e-9;
    radius float8;
    small_per_degree float8;
    rows_per_degree float8;
    n_columns integer;
    columns_per_degree float8;
    witness_kinds boolean[] := '{false}';
BEGIN
    PERFORM conflict_store.require(km >= 0 AND km < 'infinity', 'km must be 0 or more'),
            conflict_store.require(days BETWEEN 1 AND 100000, 'days must be from 1 to 100000'),
            conflict_store.require(within IN ('world', 'region', 'country'),
                                   'within must be ''world'', ''region'' or ''country'''),
            conflict_store.require(coalesce(from_date <= to_date, true), 'from_date is after to_date');
    radius := conflict_store.radius_degrees(km);
    -- Any two points in a small cell are in range, since flat degrees never understate a distance.
    small_per_degree := least(1.4143 / degrees(limit_km / 6371.0088), 4000);
    -- Large cells are two radii wide.
    rows_per_degree := least(0.5 / radius, 2000);
    n_columns := least(floor(180 / radius), 7200);
    columns_per_degree := n_columns / 360.0;
    IF EXISTS (SELECT FROM conflict_store.locations(selection) AS l WHERE l.is_centroid) THEN
        witness_kinds := '{false, true}';
    END IF;
    RETURN QUERY
    WITH point AS (
        SELECT l.date_start - DATE '1800-01-01' AS day, l.is_centroid, coalesce(l.gw_code, 0::smallint) AS gw_code,
               l.longitude AS lon, l.latitude AS lat, l.location_id, l.event_id,
               CASE within WHEN 'region' THEN coalesce(l.region, '')
                           WHEN 'country' THEN coalesce(l.gw_code::text, l.country, '') END COLLATE "C" AS side
        FROM conflict_store.locations(selection) AS l
        WHERE (from_date IS NULL OR l.date_start >= from_date - days) AND (to_date IS NULL OR l.date_start <= to_date)
    ),
    -- One sort settles most rows: the latest earlier row in the same small cell is a witness.
    sorted AS MATERIALIZED (
        SELECT day, is_centroid, gw_code, lon, lat, location_id, event_id, side,
               small_per_degree < 4000 AND coalesce(event_id <> last_value(event_id) OVER (
                   PARTITION BY CASE WHEN within <> 'world' THEN side END
                   ORDER BY cell_and_day RANGE BETWEEN days PRECEDING AND 1 PRECEDING), false
               ) AS is_settled
        -- One number sorts twice as fast as two. Its cells are further apart than any window is long.
        FROM (SELECT *, ((floor(lon * small_per_degree)::bigint << 21) + floor(lat * small_per_degree)::bigint * 2
                         + is_centroid::integer << 20) + day AS cell_and_day FROM point) AS p
    ), asked AS NOT MATERIALIZED (
        SELECT * FROM sorted WHERE from_date IS NULL OR day >= from_date - DATE '1800-01-01'
    ),
    -- The rest look through the large cells and spans of days in reach, once for each kind of witness.
    seeker AS (
        SELECT *, conflict_store.longitude_reach(lat, radius) AS reach, unnest(witness_kinds) AS witness_is_centroid
        FROM asked WHERE NOT is_settled OFFSET 0
    ), in_column AS (
        SELECT *, generate_series(floor((lon + 540 - reach) * columns_per_degree)::integer,
                                  floor((lon + 540 + reach) * columns_per_degree)::integer) % n_columns AS grid_col
        FROM seeker
    ), in_cell AS (
        SELECT *, generate_series(floor((lat - radius) * rows_per_degree)::bigint,
                                  floor((lat + radius) * rows_per_degree)::bigint) * n_columns + grid_col AS cell
        FROM in_column
    ), probe AS (
        SELECT *, ((cell << 23) + generate_series((day - days) / days, (day - 1) / days)) * 2
                  + witness_is_centroid::integer AS key
        FROM in_cell
    ), found AS (
        SELECT u.location_id, bool_or(NOT u.witness_is_centroid) AS has_located_witness
        FROM probe AS u
        WHERE EXISTS (
            SELECT FROM sorted AS w
            WHERE u.key = ((floor(w.lat * rows_per_degree)::bigint * n_columns
                            + floor((w.lon + 540) * columns_per_degree)::integer % n_columns << 23)
                           + w.day / days) * 2 + w.is_centroid::integer
              AND (within = 'world' OR w.side = u.side)
              AND CASE WHEN w.day < u.day AND abs(w.lat - u.lat) <= radius AND w.day >= u.day - days
                            AND abs(abs(w.lon - u.lon) - 180) >= 180 - reach AND w.event_id <> u.event_id
                       THEN conflict.haversine_km(w.lon, w.lat, u.lon, u.lat) <= limit_km END)
        GROUP BY u.location_id
    ), flagged AS (
        SELECT location_id, true AS by_any, true AS by_located, is_centroid, day, gw_code FROM asked WHERE is_settled
        UNION ALL
        SELECT location_id, found.location_id IS NOT NULL, has_located_witness IS TRUE, is_centroid, day, gw_code
        FROM asked LEFT JOIN found USING (location_id) WHERE NOT is_settled
    )
    SELECT s.location_id, s.by_any, CASE WHEN NOT s.is_centroid THEN s.by_located END,
           conflict_store.is_window_covered(covered.days, DATE '1800-01-01' + s.day, flag_spillover.days)
    FROM flagged AS s
    LEFT JOIN conflict_store.coverage_of(selection) AS covered ON covered.gw_code = s.gw_code;
END $$;

-- Finding no witness says nothing where the source did not look on every day of the window.
CREATE OR REPLACE FUNCTION conflict_store.flag_if_known(flag boolean, is_window_complete boolean)
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN flag OR is_window_complete THEN flag END;

CREATE OR REPLACE FUNCTION conflict.find_spillover(
    source text, km float8 DEFAULT 250, days integer DEFAULT 90, within text DEFAULT 'world',
    from_date date DEFAULT NULL, to_date date DEFAULT NULL, location_ids bigint[] DEFAULT '{-1}')
RETURNS SETOF conflict.spillover_flags LANGUAGE sql STABLE AS $$
    SELECT location_id, conflict_store.flag_if_known(is_spillover, is_window_complete),
           conflict_store.flag_if_known(is_spillover_located, is_window_complete), is_window_complete
    FROM conflict_store.flag_spillover(
        conflict_store.with_shorthand(source, location_ids => location_ids), km, days, within, from_date, to_date)
$$;
COMMENT ON FUNCTION conflict.find_spillover IS
    'Spillover flags for the locations of a selection, at any distance and window; both limits are '
    'inclusive. within is ''world'', ''region'' or ''country''. from_date and to_date (inclusive) limit the rows '
    'returned, not their witnesses; location_ids limits both.';

-- The days whose stored flags a change since the last refresh may have made wrong.
CREATE OR REPLACE VIEW conflict_store.unflagged_days AS
SELECT c.source, range_agg(daterange(c.first_date, c.last_date + 90, '[]')) AS days
FROM conflict_store.source_change AS c
LEFT JOIN conflict_store.refreshed AS r ON r.step = 'spillover' AND r.source = c.source
WHERE c.revision > coalesce(r.revision, 0) GROUP BY c.source;

CREATE OR REPLACE VIEW conflict.spillover AS
SELECT l.location_id, l.event_id, l.source, l.region, l.date_start, l.date_end + 1 AS valid_to, l.is_centroid,
       CASE WHEN is_fresh THEN conflict_store.flag_if_known(flag.is_spillover, is_complete) END AS is_spillover,
       CASE WHEN is_fresh THEN conflict_store.flag_if_known(flag.is_spillover_located,
           is_complete) END AS is_spillover_located,
       CASE WHEN is_fresh THEN is_complete END AS is_window_complete,
       l.geom
FROM conflict_store.current_location AS l
LEFT JOIN conflict_store.spillover_flag AS flag USING (location_id)
LEFT JOIN conflict_store.unflagged_days AS changed USING (source)
LEFT JOIN conflict_store.covered_days AS covered
  ON covered.source = l.source AND covered.gw_code = coalesce(l.gw_code, 0),
LATERAL (SELECT flag.location_id IS NOT NULL AND (changed.days @> l.date_start) IS NOT TRUE AS is_fresh,
                conflict_store.is_window_covered(covered.days, l.date_start, 90) AS is_complete) AS judged;

CALL conflict_store.describe('conflict.spillover',
    'Every current location with its flags at 250 km and 90 days. After a load they are NULL, until the next
     refresh, for each location that it can have affected.');

-- Recomputes the stored flags from the first changed day to 90 days after the last. Returns how many changed.
CREATE OR REPLACE FUNCTION conflict_store.refresh_spillover(source text, is_rebuild boolean)
RETURNS bigint LANGUAGE plpgsql SET jit = off AS $$
#variable_conflict use_column
DECLARE
    changed record;
    n_changed bigint := 0;
BEGIN
    SELECT min(c.first_date) AS first_date, max(c.last_date) + 90 AS last_date INTO changed
    FROM conflict_store.source_change AS c
    LEFT JOIN conflict_store.refreshed AS r ON r.step = 'spillover' AND r.source = c.source
    WHERE c.source = refresh_spillover.source AND (is_rebuild OR c.revision > coalesce(r.revision, 0));
    IF changed.first_date IS NOT NULL THEN
        MERGE INTO conflict_store.spillover_flag AS old
        USING (
            SELECT * FROM conflict_store.flag_spillover(
                conflict_store.selection(refresh_spillover.source), 250, 90, 'world', changed.first_date,
                    changed.last_date)
            ORDER BY location_id
        ) AS new ON old.location_id = new.location_id
        WHEN MATCHED AND (old.is_spillover, old.is_spillover_located)
                         IS DISTINCT FROM (new.is_spillover, new.is_spillover_located) THEN
            UPDATE SET is_spillover = new.is_spillover, is_spillover_located = new.is_spillover_located
        WHEN NOT MATCHED THEN INSERT VALUES (new.location_id, new.is_spillover, new.is_spillover_located);
        GET DIAGNOSTICS n_changed = ROW_COUNT;
        ANALYZE conflict_store.spillover_flag;
    END IF;
    INSERT INTO conflict_store.refreshed (step, source, revision)
    SELECT 'spillover', s.source, s.revision FROM conflict_store.source AS s WHERE s.source = refresh_spillover.source
    ON CONFLICT (step, source) DO UPDATE SET revision = excluded.revision;
    RETURN n_changed;
END $$;
