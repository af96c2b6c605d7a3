-- Which release speaks for each event, and what releases cover.

-- Releases of one tier are checked to agree. The fuller file goes first and then the hash decides, so that the
-- order of loading never does, but for a user's own log, whose revised_at is its time of loading.
CREATE OR REPLACE VIEW conflict_store.ranked_release AS
SELECT release_id, source, is_active, is_complete,
       row_number() OVER (ORDER BY NOT is_candidate, as_of, revised_at NULLS FIRST, is_complete,
                                   cardinality(columns), sha256, read_options::text)::integer AS rank,
       dense_rank() OVER (ORDER BY NOT is_candidate, as_of, revised_at NULLS FIRST, is_complete)::integer AS tier,
       is_candidate
FROM conflict.release;

-- A day in a country as one number, so that one multirange can hold a coverage. Country 1000 is every country.
CREATE OR REPLACE FUNCTION conflict_store.country_day(gw_code integer, day date)
RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN gw_code * 1000000 + (day - date '1000-01-01');

-- A release's coverage in one row: its outline, in which NULL stands for every country, and its very days.
CREATE OR REPLACE VIEW conflict_store.release_extent AS
SELECT release_id, array_agg(DISTINCT gw_code ORDER BY gw_code) FILTER (WHERE gw_code IS NOT NULL) AS gw_codes,
       min(valid_from) AS valid_from, max(valid_to) AS valid_to,
       count(DISTINCT (valid_from, valid_to)) > 1 AS is_uneven,
       range_agg(int4range(conflict_store.country_day(coalesce(gw_code, 1000), valid_from),
                           conflict_store.country_day(coalesce(gw_code, 1000), valid_to))) AS country_days
FROM conflict_store.coverage GROUP BY release_id;

CREATE OR REPLACE FUNCTION conflict_store.covers(extent conflict_store.release_extent, gw_code smallint, day date)
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (extent).country_days @> conflict_store.country_day(
    CASE WHEN (extent).gw_codes IS NULL THEN 1000 ELSE coalesce(gw_code, 0) END, day);

CREATE OR REPLACE FUNCTION conflict_store.source_of(release_id integer)
RETURNS text LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT conflict_store.require(count(*) > 0, format('There is no release %s', source_of.release_id))
    FROM conflict.release AS r WHERE r.release_id = source_of.release_id;

    SELECT r.source FROM conflict.release AS r WHERE r.release_id = source_of.release_id
$$;

-- The events that stand when only the given releases count, each with the release that it is taken from.
-- event_ids narrows the answer; NULL means all.
CREATE OR REPLACE FUNCTION conflict_store.standing_events(source text, release_ids integer[], event_ids bigint[])
RETURNS TABLE (release_id integer, event_id bigint) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    WITH chosen AS MATERIALIZED (
        SELECT * FROM conflict_store.ranked_release AS r
        WHERE r.source = standing_events.source AND r.release_id = ANY (release_ids)
    ), highest AS (
        SELECT DISTINCT ON (l.event_id) l.release_id, l.event_id, l.gw_code, l.event_date_start, l.event_date_end,
               chosen.tier
        FROM conflict_store.location AS l JOIN chosen USING (release_id)
        WHERE l.source = standing_events.source AND l.is_first AND (event_ids IS NULL OR l.event_id = ANY (event_ids))
        ORDER BY l.event_id, chosen.rank DESC
    ), complete AS MATERIALIZED (
        SELECT release_id, extent, chosen.tier, ARRAY(
            SELECT month.release_id FROM conflict_store.release_extent AS month JOIN chosen AS other USING (release_id)
            WHERE other.is_candidate AND month.valid_from >= extent.valid_from AND month.valid_to <= extent.valid_to
        ) AS candidate_ids
        FROM conflict_store.release_extent AS extent JOIN chosen USING (release_id) WHERE chosen.is_complete
    )
    SELECT h.release_id, h.event_id FROM highest AS h
    -- A complete release speaks for the events that lie wholly within it, and for the candidate files that do.
    -- It does not lack an event whose row it had to reject.
    WHERE NOT EXISTS (
        SELECT FROM complete AS c
        WHERE c.tier > h.tier
          AND CASE WHEN h.release_id = ANY (c.candidate_ids)
                   THEN conflict_store.covers(
                       c.extent, h.gw_code, least(greatest(h.event_date_end, (c.extent).valid_from),
                           (c.extent).valid_to - 1))
                   ELSE h.event_date_start >= (c.extent).valid_from
                        AND conflict_store.covers(c.extent, h.gw_code, h.event_date_end) END
          AND NOT EXISTS (SELECT FROM conflict.rejected_row AS rejected
                          WHERE (rejected.event_id, rejected.release_id) = (h.event_id, c.release_id))
    ) AND NOT EXISTS (
        SELECT FROM conflict_store.withdrawal AS w JOIN chosen USING (release_id)
        WHERE w.event_id = h.event_id AND chosen.tier > h.tier)
$$;

-- The same as row keys.
CREATE OR REPLACE FUNCTION conflict_store.standing_keys(source text, release_ids integer[])
RETURNS int8multirange LANGUAGE plpgsql STABLE PARALLEL SAFE
SET work_mem = '256MB' SET jit = off SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    IF cardinality(release_ids) = 1 THEN
        RETURN multirange(int8range(conflict_store.row_key(release_ids[1], 0),
                                    conflict_store.row_key(release_ids[1] + 1, 0)));
    END IF;
    RETURN (SELECT coalesce(range_agg(conflict_store.row_span(l.release_id, l.record_number)), '{}')
            FROM conflict_store.location AS l
            JOIN conflict_store.standing_events(standing_keys.source, release_ids, NULL) USING (release_id, event_id)
            WHERE l.source = standing_keys.source AND l.release_id = ANY (release_ids));
END $$;

-- The days that some releases cover between them. Country 0 stands for any place whose country is unknown, so
-- only a release of every country covers it.
CREATE OR REPLACE FUNCTION conflict_store.declared_coverage(release_ids integer[])
RETURNS TABLE (gw_code smallint, days datemultirange) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT code::smallint, range_agg(daterange(c.valid_from, c.valid_to))
    FROM conflict_store.coverage AS c, generate_series(coalesce(c.gw_code, 0), coalesce(c.gw_code, 999)) AS code
    WHERE c.release_id = ANY (release_ids) AND c.gw_code IS DISTINCT FROM 0
    GROUP BY code
$$;
