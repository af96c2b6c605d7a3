-- Spillover: did another event start nearby, shortly before?

CALL conflict_store.declare_type('conflict.spillover_flags', 'A row of find_spillover.', $$
    location_id bigint
    is_spillover boolean: Whether another event of the source started within the distance, 1 day to the window earlier.
    is_spillover_located boolean: The same with centroid rows left out on both sides; NULL for a centroid row.
    is_window_complete boolean: False where part of the window lies outside the source's coverage of the country.
$$);

-- Packs a cube of a 3-D grid into one number. Cubes have no trouble with the poles or the antimeridian.
CREATE OR REPLACE FUNCTION conflict_store.cube_key(x float8, y float8, z float8)
RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN floor(x)::bigint * 1099511627776 + floor(y)::bigint * 1048576 + floor(z)::bigint;

CREATE OR REPLACE FUNCTION conflict.find_spillover(
    source text, km float8 DEFAULT 250, days integer DEFAULT 90, within text DEFAULT 'world',
    from_date date DEFAULT NULL, to_date date DEFAULT NULL, location_ids bigint[] DEFAULT NULL)
RETURNS SETOF conflict.spillover_flags LANGUAGE plpgsql STABLE
-- The planner cannot estimate these steps, and any plan but hashing is quadratic.
SET enable_nestloop = off SET enable_mergejoin = off SET work_mem = '256MB' SET jit = off
SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_variable
DECLARE
    -- A micrometre of slack keeps a pair that lies exactly on the limit, however the limit was rounded.
    limit_km float8 := km + 1e-9;
    chord float8 := 2 * sin(least(limit_km / 6371.0088, pi()) / 2);
    min_dot float8 := 1 - chord ^ 2 / 2 - 1e-14;
    -- Any two points in a small cube are in range; all points in range lie in the 8 nearest large cubes.
    per_small float8 := sqrt(3) * 1.000001 / chord;
    per_large float8 := 1 / greatest(2.000001 * chord, 4e-6);
    are_small_cubes_usable boolean := per_small < 5e5;
    step_cubes bigint[];
    step_spans integer[];
    step_kinds boolean[];
BEGIN
    PERFORM conflict_store.require_source(source),
            conflict_store.require(km >= 0 AND km < 'infinity', 'km must be 0 or more'),
            conflict_store.require(days BETWEEN 1 AND 100000, 'days must be from 1 to 100000'),
            conflict_store.require(within IN ('world', 'region', 'country'),
                                   'within must be ''world'', ''region'' or ''country''');
    per_small := least(per_small, 5e5);
    SELECT array_agg(conflict_store.cube_key(step & 1, step >> 1 & 1, step >> 2 & 1)), array_agg(step >> 3 & 1),
           array_agg(step >= 16)
    INTO step_cubes, step_spans, step_kinds
    FROM generate_series(0, CASE WHEN EXISTS (
        SELECT FROM conflict_store.location AS l WHERE l.source = find_spillover.source AND l.is_current AND l.is_centroid
    ) THEN 31 ELSE 15 END) AS step;
    RETURN QUERY
    WITH point AS NOT MATERIALIZED (
        SELECT l.date_start - DATE '1800-01-01' AS day, l.is_centroid, coalesce(l.gw_code, 0::smallint) AS gw_code,
               cos(radians(l.latitude)) * cos(radians(l.longitude)) AS x,
               cos(radians(l.latitude)) * sin(radians(l.longitude)) AS y, sin(radians(l.latitude)) AS z,
               l.location_id, l.event_id, l.longitude, l.latitude,
               CASE within WHEN 'region' THEN coalesce(l.region, '')
                           WHEN 'country' THEN coalesce(l.gw_code::text, l.country, '') END COLLATE "C" AS side
        FROM conflict_store.location AS l
        WHERE l.source = find_spillover.source AND l.is_current
          AND (from_date IS NULL OR l.date_start >= from_date - days) AND (to_date IS NULL OR l.date_start <= to_date)
          AND (location_ids IS NULL OR l.location_id = ANY (location_ids))
        OFFSET 0
    ),
    -- One sort settles most rows: the latest earlier row in the same small cube is a witness.
    sorted AS MATERIALIZED (
        SELECT p.*, are_small_cubes_usable AND coalesce(p.event_id <> last_value(p.event_id) OVER (
            PARTITION BY conflict_store.cube_key(x * per_small, y * per_small, z * per_small) * 2 + is_centroid::integer,
                         CASE WHEN within <> 'world' THEN side END
            ORDER BY day RANGE BETWEEN days PRECEDING AND 1 PRECEDING), false) AS is_settled
        FROM point AS p
    ), asked AS NOT MATERIALIZED (
        SELECT * FROM sorted WHERE from_date IS NULL OR day >= from_date - DATE '1800-01-01'
    ),
    -- The rest look through 8 large cubes and 2 spans of days, once for each kind of witness.
    probe AS NOT MATERIALIZED (
        SELECT day, x, y, z, corner + unnest(step_cubes) AS cube, day / days - unnest(step_spans) AS span,
               unnest(step_kinds) AS witness_is_centroid, location_id, event_id, longitude, latitude, side
        FROM (
            SELECT conflict_store.cube_key(x * per_large - 0.5, y * per_large - 0.5, z * per_large - 0.5) AS corner, *
            FROM asked WHERE NOT is_settled OFFSET 0
        ) AS unsettled
    ), found AS (
        SELECT u.location_id, bool_or(NOT u.witness_is_centroid) AS has_located_witness
        FROM probe AS u
        WHERE EXISTS (
            SELECT FROM sorted AS w
            WHERE conflict_store.cube_key(w.x * per_large, w.y * per_large, w.z * per_large) = u.cube
              AND w.day / days = u.span AND w.is_centroid = u.witness_is_centroid
              AND (within = 'world' OR w.side = u.side) AND w.day < u.day AND w.day >= u.day - days
              AND CASE WHEN w.x * u.x + w.y * u.y + w.z * u.z >= min_dot THEN w.event_id <> u.event_id
                   AND conflict.haversine_km(w.longitude, w.latitude, u.longitude, u.latitude) <= limit_km END)
        GROUP BY u.location_id
    )
    SELECT s.location_id, s.is_settled OR found.location_id IS NOT NULL,
           CASE WHEN NOT s.is_centroid THEN s.is_settled OR coalesce(found.has_located_witness, false) END,
           conflict_store.is_window_covered(covered.days, DATE '1800-01-01' + s.day, find_spillover.days)
    FROM asked AS s
    LEFT JOIN found USING (location_id)
    LEFT JOIN conflict_store.covered_days AS covered
      ON covered.source = find_spillover.source AND covered.gw_code = s.gw_code;
END $$;
COMMENT ON FUNCTION conflict.find_spillover IS
    'Spillover flags for the current locations of a source, at any distance and window; both limits are '
    'inclusive. within is ''world'', ''region'' or ''country''. from_date and to_date (inclusive) limit the rows '
    'returned, not their witnesses; location_ids limits both.';

CREATE OR REPLACE FUNCTION conflict_store.is_window_covered(covered datemultirange, day date, days integer)
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(covered @> daterange(day - days, day), false);

CREATE OR REPLACE VIEW conflict.spillover AS
SELECT l.location_id, l.event_id, l.source, l.region, l.date_start, l.date_end + 1 AS valid_to, l.is_centroid,
       flag.is_spillover, flag.is_spillover_located,
       CASE WHEN flag.location_id IS NOT NULL
            THEN conflict_store.is_window_covered(covered.days, l.date_start, 90) END AS is_window_complete,
       l.geom
FROM conflict_store.location AS l
LEFT JOIN conflict_store.spillover_flag AS flag USING (location_id)
LEFT JOIN conflict_store.covered_days AS covered
  ON covered.source = l.source AND covered.gw_code = coalesce(l.gw_code, 0)
WHERE l.is_current;

CALL conflict_store.describe('conflict.spillover',
    'Every current location with its flags at 250 km and 90 days. They are NULL until the next refresh for a
     location that is new or revised.');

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
            SELECT * FROM conflict.find_spillover(
                refresh_spillover.source, from_date => changed.first_date, to_date => changed.last_date)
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
