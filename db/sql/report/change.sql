-- When a month's count of events is worse or better than the months before it.

-- The variance is never taken to be below the mean, as it would be by chance in a few quiet months. Adding 1 keeps a
-- single event from being news, and 11 / (months - 1) widens the margin for a short past.
CREATE OR REPLACE FUNCTION conflict.worse_from(earlier_events integer[])
RETURNS integer LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN ceil(avg(events) + 3 * sqrt(
        (greatest(var_samp(events), avg(events)) + 1) * 11 / least(count(events) - 1, 11)))
    FROM unnest(earlier_events) AS events HAVING count(events) >= 3;
END $$;
COMMENT ON FUNCTION conflict.worse_from IS
    'The fewest events that make a month worse, given the counts of the months before it: their mean plus three '
    'standard deviations, with allowances for small counts and a short past. NULL with fewer than 3 known months.';

CREATE OR REPLACE FUNCTION conflict.change_of(events integer, earlier_events integer[])
RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    past CONSTANT integer[] := array_remove(earlier_events, NULL);
    months CONSTANT integer := cardinality(past);
    lowest integer := events;
BEGIN
    IF months < 3 THEN
        RETURN NULL;
    ELSIF events >= conflict.worse_from(past) THEN
        RETURN 'worse';
    END IF;
    -- A rise widens the margin for the months after it, so those are also judged by the time before it began.
    FOR since IN 1..3 LOOP
        lowest := least(lowest, past[months + 1 - since]);
        IF lowest > 0 AND lowest >= conflict.worse_from(past[:months - since]) THEN
            RETURN 'still worse';
        END IF;
    END LOOP;
    -- A bursty count cannot fall three standard deviations, so a fall is judged by the quietest month.
    RETURN CASE WHEN events < min(earlier) AND events <= least(avg(earlier) - 3, avg(earlier) * least(months, 12) / 24)
                THEN 'better' ELSE 'no clear change' END
    FROM unnest(past) AS earlier;
END $$;
COMMENT ON FUNCTION conflict.change_of IS
    'A month''s events against those of the months before it, oldest first. worse: from worse_from on. still worse: it '
    'and the last 1 to 3 months are all worse than those before them. better: below every month, at most half their '
    'mean, and at least 3 below it. Else no clear change, or NULL with fewer than 3 known months.';

-- The mean of a baseline, or NULL if it is too short or has a month whose value is unknown.
CREATE OR REPLACE FUNCTION conflict_store.usual(baseline float8[])
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT avg(value) FROM unnest(baseline) AS value HAVING count(value) = count(*) AND count(*) >= 3
$$;

-- Whether a month's toll is at least 25, and above that of every month of its baseline.
CREATE OR REPLACE FUNCTION conflict_store.is_peak(deaths float8, baseline float8[])
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN conflict_store.usual(baseline) IS NOT NULL THEN deaths >= 25 AND deaths > ALL (baseline) END;
