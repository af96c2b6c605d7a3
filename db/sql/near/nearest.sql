-- The nearest point, by searches that widen.

-- A distance at which a typical place has few others around it: 20 km, or less in a dense city.
CREATE OR REPLACE FUNCTION conflict_store.uncrowded_km(points conflict_store.points)
RETURNS float8 LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET work_mem = '256MB' SET jit = off AS $$
DECLARE
    km CONSTANT float8 := 20;
    n_around float8;
BEGIN
    SELECT sum(n ^ 2) / sum(n) INTO n_around FROM (
        SELECT count(*)::float8 AS n
        FROM (SELECT DISTINCT * FROM (SELECT unnest(points.longitudes), unnest(points.latitudes)) AS p (lon, lat))
             AS place
        GROUP BY floor(lon * 111 / km), floor(lat * 111 / km)) AS cell;
    RETURN greatest(0.1, km * least(1, sqrt(10 / n_around)));
END $$;

-- For each seeker, the nearest target whose first day is from the seeker's first to its last; of equally near ones,
-- the latest. A target of another side or of the seeker's own event is passed over. Each round searches further for
-- the seekers that have found none, so a search ends soon after it reaches anything.
CREATE OR REPLACE FUNCTION conflict_store.nearest(
    seekers conflict_store.points, targets conflict_store.points, max_km float8, first_km float8 DEFAULT NULL)
RETURNS TABLE (seeker integer, target integer) LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE ROWS 100000
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    radius_km float8 := least(coalesce(first_km, conflict_store.uncrowded_km(targets)), max_km);
    cell_km float8;
    among conflict_store.near_index;
    seeking integer[];
    found_targets integer[];
BEGIN
    SELECT array_agg(s.item) INTO seeking
    FROM conflict_store.each_point(seekers) AS s,
         (SELECT array_agg(day::float8 ORDER BY day)
             FROM (SELECT DISTINCT unnest(targets.first_days)) AS t (day)) AS t (days)
    WHERE width_bucket(s.last_day, t.days) > width_bucket(s.first_day - 1, t.days);
    WHILE cardinality(seeking) > 0 LOOP
        -- Finer cells than a search needs cost less than a new index, until there are more of them than targets.
        IF cell_km IS NULL OR cardinality(seeking) * (radius_km / cell_km) ^ 2 > cardinality(targets.longitudes) THEN
            cell_km := 2 * radius_km;
            among := conflict_store.near_index(targets.longitudes, targets.latitudes, targets.first_days, cell_km);
        END IF;
        SELECT array_agg((
            SELECT n.item
            FROM conflict_store.near(among, seekers.longitudes[s], seekers.latitudes[s], radius_km,
                                     seekers.first_days[s], seekers.last_days[s]) AS n
            WHERE (targets.sides[n.item] = seekers.sides[s]
              AND targets.event_ids[n.item] <> seekers.event_ids[s]) IS NOT FALSE
            ORDER BY n.closeness DESC, targets.first_days[n.item] DESC, targets.location_ids[n.item] LIMIT 1))
        INTO found_targets FROM (SELECT unnest(seeking)) AS open (s);
        RETURN QUERY SELECT * FROM (SELECT unnest(seeking), unnest(found_targets)) AS pair (s, t) WHERE t IS NOT NULL;
        EXIT WHEN radius_km >= max_km;
        seeking := ARRAY(SELECT s FROM (SELECT unnest(seeking), unnest(found_targets)) AS pair (s, t) WHERE t IS NULL);
        radius_km := least(2 * radius_km, max_km);
    END LOOP;
END $$;
