-- When a month's count of events is worse or better than the months before it.

-- The variance is never taken to be below the mean, as it would be by chance in a few quiet months. Adding 1 keeps a
-- single event from being news, and 11 / (months - 1) widens the margin for a short past.
CREATE OR REPLACE FUNCTION conflict.worse_from(earlier_events integer[])
RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ceil(avg(events) + 3 * sqrt((greatest(var_samp(events), avg(events)) + 1) * 11 / least(count(events) - 1, 11)))
    FROM unnest(earlier_events) AS events HAVING count(events) >= 3
$$;
COMMENT ON FUNCTION conflict.worse_from IS
    'The fewest events that make a month worse, given the counts of the months before it: their mean plus three '
    'standard deviations, with allowances for small counts and a short past. NULL with fewer than 3 known months.';

-- A count cannot fall three standard deviations in a bursty series, so a fall is judged by the quietest month.
CREATE OR REPLACE FUNCTION conflict.change_of(events integer, earlier_events integer[])
RETURNS text LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT CASE WHEN events >= conflict.worse_from(earlier_events) THEN 'worse'
                WHEN events < min(earlier) AND events <= avg(earlier) - 3
                     AND events <= avg(earlier) * least(count(earlier), 12) / 24 THEN 'better'
                ELSE 'no clear change' END
    FROM unnest(earlier_events) AS earlier HAVING count(earlier) >= 3
$$;
COMMENT ON FUNCTION conflict.change_of IS
    'worse, better or no clear change: a month''s events against the counts of the months before it. Worse is from '
    'worse_from on. Better is below every one of them, at most half their mean, and at least 3 below it. NULL with '
    'fewer than 3 known months.';

-- The mean of a baseline, or NULL if it is too short or has a month whose value is unknown.
CREATE OR REPLACE FUNCTION conflict_store.usual(baseline float8[])
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT avg(value) FROM unnest(baseline) AS value HAVING count(value) = count(*) AND count(*) >= 3
$$;

-- Whether a month's toll is at least 25, and above that of every month of its baseline.
CREATE OR REPLACE FUNCTION conflict_store.is_peak(deaths float8, baseline float8[])
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN conflict_store.usual(baseline) IS NOT NULL THEN deaths >= 25 AND deaths > ALL (baseline) END;
