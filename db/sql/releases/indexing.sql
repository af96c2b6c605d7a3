-- What is worked out once for each release, when it is loaded, and never changes afterwards.

-- The words that a selection can choose by, and the tolls that the release has.
CREATE OR REPLACE PROCEDURE conflict_store.index_labels(release_id integer) LANGUAGE sql SET jit = off AS $$
    INSERT INTO conflict_store.label (release_id, key, label, code)
    SELECT DISTINCT index_labels.release_id, label.*
    FROM (
        SELECT event_type, type_of_violence, country, gw_code, count(event_deaths_low) AS n_low,
               count(event_deaths_high) AS n_high, count(event_deaths_civilians) AS n_civilians
        FROM conflict_store.location AS l WHERE l.release_id = index_labels.release_id GROUP BY 1, 2, 3, 4
    ) AS seen, LATERAL (VALUES
        ('event_type', event_type, 0), ('violence', type_of_violence::text, 0),
        ('country', coalesce(country, gw_code::text), coalesce(gw_code, 0)),
        ('deaths', CASE WHEN n_low > 0 THEN 'low' END, 0), ('deaths', CASE WHEN n_high > 0 THEN 'high' END, 0),
        ('deaths', CASE WHEN n_civilians > 0 THEN 'civilians' END, 0)
    ) AS label (key, label, code)
    WHERE label.label IS NOT NULL
$$;

-- The rows that stand with a release and the active ones that do not rank above it. event_as_of gives them.
CREATE OR REPLACE PROCEDURE conflict_store.keep_snapshot(release_id integer) LANGUAGE plpgsql AS $$
DECLARE
    below record;
BEGIN
    SELECT own.source, array_agg(r.release_id ORDER BY ranked.rank) AS release_ids,
           coalesce(array_agg(r.release_id) FILTER (WHERE r.is_candidate), '{}') AS candidate_ids
    INTO below
    FROM conflict_store.ranked_release AS own
    JOIN conflict_store.ranked_release AS ranked
      ON ranked.release_id = own.release_id
        OR (ranked.source = own.source AND ranked.is_active AND ranked.tier <= own.tier)
    JOIN conflict.release AS r ON r.release_id = ranked.release_id
    WHERE own.release_id = keep_snapshot.release_id GROUP BY own.source;

    INSERT INTO conflict_store.snapshot (release_id, release_ids, candidate_ids, standing_keys)
    VALUES (release_id, below.release_ids, below.candidate_ids,
            conflict_store.standing_keys(below.source, below.release_ids));
END $$;

-- A release without a snapshot has just been loaded, or comes from before snapshots were kept.
CREATE OR REPLACE PROCEDURE conflict_store.index_new_releases() LANGUAGE plpgsql AS $$
DECLARE
    new_ids CONSTANT integer[] := ARRAY(
        SELECT release_id FROM conflict.release EXCEPT SELECT release_id FROM conflict_store.snapshot);
    new record;
BEGIN
    FOR new IN SELECT release_id, source FROM conflict.release WHERE release_id = ANY (new_ids) LOOP
        CALL conflict_store.index_labels(new.release_id);
        CALL conflict_store.index_actors(new.release_id, new.source);
        CALL conflict_store.keep_snapshot(new.release_id);
    END LOOP;
    IF FOUND THEN
        CALL conflict_store.link_releases(new_ids, NULL);
    END IF;
END $$;
