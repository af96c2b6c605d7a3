-- The rows of the severity models, and their predictions.

CALL conflict_store.declare_type('conflict_store.scad_case_row', 'A row of scad_cases.', $$
    location_id bigint
    event_id bigint
    region text
    gw_code smallint
    date_start date
    event_date_start date
    event_date_end date
    longitude float8
    latitude float8
    priogrid_gid integer
    event_deaths integer
    event_type text
    actor_1 text
    actor_2 text
    etype integer
    sublocal integer
    locnum integer
    issue1 integer
    cgovtarget integer
    rgovtarget integer
    repress integer
    npart integer
    ndeath integer
    duration integer
    incomplete text
$$);

-- The paper's design: every location, with its own death count or code.
CREATE OR REPLACE FUNCTION conflict_store.scad_cases(source text)
RETURNS SETOF conflict_store.scad_case_row LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 10000
SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.selection(source);
BEGIN
    PERFORM conflict_store.require(selection.sources = '{scad}',
        'This needs SCAD''s columns. Give a selection of scad alone');
    RETURN QUERY
    SELECT l.location_id, l.event_id, l.region, l.gw_code, l.date_start, l.event_date_start, l.event_date_end,
           l.longitude, l.latitude, l.priogrid_gid, l.event_deaths, coalesce(l.event_type, 'unknown') AS event_type,
           l.actor_1, l.actor_2, r.etype, r.sublocal, r.locnum, r.issue1, r.cgovtarget, r.rgovtarget, r.repress,
               r.npart,
           r.ndeath, CASE WHEN r.duration > 0 THEN r.duration ELSE l.date_end - l.date_start + 1 END AS duration,
           CASE WHEN coalesce(r.npart, 0) < 1 THEN 'participants unknown'
                WHEN coalesce(r.ndeath, -99) < 0
                  AND r.ndeath IS DISTINCT FROM -77 THEN 'deaths unknown' END AS incomplete
    FROM conflict_store.locations(selection) AS l
    JOIN conflict_store.scad_record AS r USING (release_id, record_number);
END $$;

-- The early warning's design: each event at its first location, with what had happened before its first day.
CREATE OR REPLACE FUNCTION conflict_store.scad_onsets(source text)
RETURNS TABLE (
    event_id bigint, location_id bigint, region text, date_start date, event_date_end date, event_type text,
    etype integer, actor_1 text, actor_2 text, issue1 integer, locnum integer, cgovtarget integer, rgovtarget integer,
    longitude float8, latitude float8, event_deaths integer, is_high boolean, country_events bigint,
    country_recent_events bigint, country_ended bigint, country_high bigint, type_ended bigint, type_high bigint,
    actor_ended bigint, actor_high bigint, cell_ended bigint, cell_high bigint)
LANGUAGE sql STABLE PARALLEL SAFE SET enable_nestloop = off SET jit = off AS $$
WITH event AS (
    SELECT DISTINCT ON (event_id) *,
           CASE WHEN event_deaths >= 10 OR bool_or(ndeath = -77) OVER locations THEN true
                WHEN event_deaths < 10 OR bool_or(ndeath = -88) OVER locations THEN false END AS is_high
    FROM conflict_store.scad_cases(source)
    WINDOW locations AS (PARTITION BY event_id)
    ORDER BY event_id, date_start, sublocal, location_id
),
-- That an event is under way is known from its start; its deaths only from its end.
news AS (
    SELECT event_id, gw_code, etype, priogrid_gid, lower(actor_1) AS actor, moment.*
    FROM event, LATERAL (VALUES (event_date_start, true, NULL), (event_date_end, false, is_high))
                AS moment (day, is_start, was_high)
), history AS (
    SELECT event_id, is_start,
           count(*) FILTER (WHERE is_start) OVER country AS country_events,
           count(*) FILTER (WHERE is_start) OVER (
               PARTITION BY gw_code ORDER BY day RANGE BETWEEN '30 days' PRECEDING AND '1 day' PRECEDING
           ) AS country_recent_events,
           count(was_high) OVER country AS country_ended, count(*) FILTER (WHERE was_high) OVER country AS country_high,
           count(was_high) OVER kind AS type_ended, count(*) FILTER (WHERE was_high) OVER kind AS type_high,
           count(was_high) OVER actor AS actor_ended, count(*) FILTER (WHERE was_high) OVER actor AS actor_high,
           count(was_high) OVER cell AS cell_ended, count(*) FILTER (WHERE was_high) OVER cell AS cell_high
    FROM news
    WINDOW country AS (PARTITION BY gw_code ORDER BY day RANGE BETWEEN '365 days' PRECEDING AND '1 day' PRECEDING),
           kind AS (PARTITION BY gw_code, etype ORDER BY day RANGE BETWEEN '1095 days' PRECEDING AND '1 day' PRECEDING),
           actor AS (PARTITION BY gw_code, actor
               ORDER BY day RANGE BETWEEN '1095 days' PRECEDING AND '1 day' PRECEDING),
           cell AS (PARTITION BY priogrid_gid ORDER BY day RANGE BETWEEN '1095 days' PRECEDING AND '1 day' PRECEDING)
)
SELECT event_id, location_id, region, date_start, event_date_end, event_type, etype, actor_1, actor_2, issue1, locnum,
       cgovtarget, rgovtarget, longitude, latitude, event_deaths, is_high, country_events, country_recent_events,
       country_ended, country_high, type_ended, type_high, actor_ended, actor_high, cell_ended, cell_high
FROM event JOIN history USING (event_id) WHERE is_start
$$;

CALL conflict_store.describe('conflict.severity_prediction',
    'Predictions of every severity run: one row per SCAD event, or per complete location under the paper preset.', $$
    location_id: The location that the predictors describe: by default the event's first.
    split: 'train', 'validation' (training years that also set the calibration and threshold) or 'test'.
    is_high: Whether 10 or more died, or SCAD says that they probably did. NULL where unknown.
    probability: Probability of high severity, from a forest that never saw the row. NULL for 'train'.
    is_warned: Whether the probability reaches the run's threshold.
    fitted_deaths: The negative binomial's mean for the whole event. It is fitted to all years, so it is no forecast.
$$);

CREATE OR REPLACE VIEW conflict.event_severity AS
SELECT event_id, run_id, split, is_high, probability, is_warned, fitted_deaths
FROM conflict.severity_prediction
WHERE run_id = (SELECT conflict.latest_run('severity', '{"preset": "default"}'));

CALL conflict_store.describe('conflict.event_severity',
    'One row per SCAD event, from the last severity run of the default design.', $$
    split: 'train', 'validation' or 'test', as in severity_prediction.
    is_high: Whether 10 or more died, or SCAD says that they probably did. NULL where unknown.
    probability: Calibrated probability of high severity, from a forest fitted to earlier years. NULL for 'train'.
    is_warned: Whether the probability reaches the run's threshold.
    fitted_deaths: The negative binomial's mean. It is fitted to all years, so it is no forecast.
$$);
