-- Which months a report can be about, which are provisional, and a selection's totals in them.

-- The days that are covered in all of a selection's countries: those that it names, else all that it ever covers.
CREATE OR REPLACE FUNCTION conflict_store.wholly_covered(selection conflict_store.selection)
RETURNS datemultirange LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT coalesce(range_intersect_agg(coalesce(c.days, '{}')), '{}')
    FROM conflict_store.coverage_of(selection) AS c FULL
    JOIN unnest(selection.gw_codes) AS named (gw_code) USING (gw_code)
$$;

-- The days for which a source has only provisional data, by country.
CREATE OR REPLACE FUNCTION conflict_store.provisional_days(selection conflict_store.selection)
RETURNS TABLE (gw_code smallint, days datemultirange) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT gw_code, range_agg(days) FROM (
        SELECT c.gw_code, range_agg(c.days) FILTER (WHERE kind.is_candidate)
                          - coalesce(range_agg(c.days) FILTER (WHERE NOT kind.is_candidate), '{}') AS days
        FROM (
            SELECT source, release_id = ANY (selection.candidate_ids) AS is_candidate,
                   array_agg(release_id) AS release_ids
            FROM conflict.release WHERE release_id = ANY (selection.release_ids) GROUP BY 1, 2
        ) AS kind, conflict_store.declared_coverage(kind.release_ids) AS c
        WHERE cardinality(selection.candidate_ids) > 0
          AND (selection.gw_codes IS NULL OR c.gw_code = ANY (selection.gw_codes))
        GROUP BY kind.source, c.gw_code
    ) AS of_source
    GROUP BY gw_code
$$;

CREATE OR REPLACE FUNCTION conflict_store.month_after(month date, months integer)
RETURNS date LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN conflict_store.period_start('month', conflict_store.period_number('month', month) + months);

CREATE OR REPLACE FUNCTION conflict_store.month_days(month date)
RETURNS daterange LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN daterange(month, conflict_store.month_after(month, 1));

CREATE OR REPLACE FUNCTION conflict.last_complete_month(source text)
RETURNS date LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT max(month)
    FROM unnest(conflict_store.wholly_covered(conflict_store.selection(source))
                * multirange(daterange(NULL, current_date))) AS span,
         conflict_store.month_after(upper(span), -1) AS month
    WHERE month >= lower(span)
$$;
COMMENT ON FUNCTION conflict.last_complete_month IS
    'First day of the last month that is over, and covered to its end in all of a selection''s countries. NULL if none is.';

-- The first day of the month asked for, or else of the last complete one. A month that is not covered is an error.
CREATE OR REPLACE FUNCTION conflict_store.report_month(source text, month date)
RETURNS date LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.selection(source);
    latest CONSTANT date := conflict.last_complete_month(source);
BEGIN
    PERFORM conflict_store.require(latest IS NOT NULL,
        'No whole month is covered in all of the selection''s countries. '
                                   'Choose a country; `conflictgis release list` shows what is covered'),
            conflict_store.require(coalesce(isfinite(month), true), 'month must be a date');
    month := conflict_store.month_after(coalesce(month, latest), 0);
    PERFORM conflict_store.require(
        month <= latest AND conflict_store.wholly_covered(selection) @> conflict_store.month_days(month),
        format(CASE WHEN month <= latest
          AND conflict_store.covered_anywhere(selection) @> conflict_store.month_days(month)
                    THEN '%s is covered in only some of the selection''s countries. Choose a country. The last complete month is %s'
                    ELSE 'The data does not cover all of %s. The last complete month is %s' END,
               to_char(month, 'YYYY-MM'), to_char(latest, 'YYYY-MM')));
    RETURN month;
END $$;

-- The same selection with civilians as its toll, up to the end of a month, and from the first month after the last
-- event whose release does not count them. NULL if that leaves nothing.
CREATE OR REPLACE FUNCTION conflict_store.with_civilian_toll(source text, month date)
RETURNS text LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.selection(source);
    last_day CONSTANT date := conflict_store.month_after(month, 1) - 1;
    lacking_ids CONSTANT integer[] := ARRAY(
        SELECT unnest(selection.release_ids)
        EXCEPT SELECT l.release_id FROM conflict_store.label AS l WHERE (l.key, l.label) = ('deaths', 'civilians'));
    first_day date;
BEGIN
    IF lacking_ids @> selection.release_ids THEN
        RETURN NULL;
    END IF;
    SELECT conflict_store.month_after(max(l.event_date_end), 1) INTO first_day
    FROM conflict_store.locations(selection) AS l
    WHERE cardinality(lacking_ids) > 0 AND l.release_id = ANY (lacking_ids) AND l.event_date_start <= last_day;
    RETURN CASE WHEN coalesce(first_day <= month, true) THEN jsonb_strip_nulls(
        jsonb_build_object('source', source, 'deaths', 'civilians', 'from', first_day, 'to', last_day)) END;
END $$;

-- Events and deaths in the months that have any, whether or not the events can be placed.
CREATE OR REPLACE FUNCTION conflict_store.month_tallies(source text, first_month date, last_month date)
RETURNS TABLE (month date, events integer, deaths float8, has_unknown_deaths boolean)
LANGUAGE sql STABLE STRICT AS $$
    SELECT period_start, round(sum(events_share)), sum(deaths), bool_or(has_unknown_deaths)
    FROM (
        SELECT period_start, events_share, deaths, has_unknown_deaths
        FROM conflict.panel(source, 'country', 'month', first_month, last_month)
        UNION ALL
        SELECT period_start, events_share, deaths, deaths IS NULL
        FROM conflict.panel_left_out(source, 'country', 'month', first_month, last_month)
    ) AS part
    GROUP BY period_start
$$;

CALL conflict_store.declare_type('conflict.monthly_total', 'A row of monthly_totals.', $$
    month date: First day of the month.
    events integer: Events that ended in the month, placed or not. NULL unless the month is covered.
    deaths float8: Known deaths. Those of an event that spans months are divided by days.
    civilian_deaths float8: Deaths of civilians. NULL if the source does not count them.
    has_unknown_deaths boolean: Whether an event's toll is unknown, which makes deaths a lower bound.
    is_covered boolean: Whether the whole month is covered in all of the selection's countries.
    is_provisional boolean: Whether the month rests on candidate data.
    baseline_months integer: How many of the 12 months before are covered, and like this one final or provisional.
    usual_events float8: Mean events in those months. NULL if they are fewer than 3.
    usual_deaths float8: Mean deaths in them.
    usual_civilian_deaths float8: Mean deaths of civilians in them.
    change text: worse, still worse, better or no clear change, by change_of. NULL if the baseline is too short.
    is_deaths_peak boolean: Whether deaths are at least 25, and more than in any month of the baseline.
$$);

CREATE OR REPLACE FUNCTION conflict.monthly_totals(source text, month date DEFAULT NULL, months integer DEFAULT 13)
RETURNS SETOF conflict.monthly_total LANGUAGE plpgsql STABLE SET jit = off AS $$
#variable_conflict use_column
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.selection(source);
    last_month CONSTANT date := conflict_store.report_month(source, month);
    civilians CONSTANT text := conflict_store.with_civilian_toll(source, last_month);
    covered CONSTANT datemultirange := conflict_store.wholly_covered(selection);
    provisional CONSTANT datemultirange := (SELECT range_agg(days) FROM conflict_store.provisional_days(selection));
    first_month date;
    civilians_covered datemultirange := '{}';
BEGIN
    PERFORM conflict_store.require(months BETWEEN 1 AND 1200, 'months must be from 1 to 1200');
    first_month := conflict_store.month_after(last_month, -months - 11);
    IF civilians IS NOT NULL THEN
        civilians_covered := conflict_store.wholly_covered(conflict_store.selection(civilians));
    END IF;
    RETURN QUERY
    WITH calendar AS (
        SELECT number, month, covered @> conflict_store.month_days(month) AS is_covered,
               coalesce(provisional && conflict_store.month_days(month), false) AS is_provisional
        FROM generate_series(-months - 11, 0) AS number, conflict_store.month_after(last_month, number) AS month
    ), tally AS (
        SELECT number, month, is_provisional, coalesce(t.events, 0) AS events,
               CASE WHEN t.events IS NULL THEN 0 ELSE t.deaths END AS deaths,
               CASE WHEN c.events IS NOT NULL THEN c.deaths
                    WHEN civilians_covered @> conflict_store.month_days(month) THEN 0 END AS civilian_deaths,
               coalesce(t.has_unknown_deaths, false) AS has_unknown_deaths
        FROM calendar
        LEFT JOIN conflict_store.month_tallies(source, first_month, last_month) AS t USING (month)
        LEFT JOIN conflict_store.month_tallies(civilians, first_month, last_month) AS c USING (month)
        WHERE is_covered
    ), compared AS (
        SELECT *, count(*) OVER baseline AS baseline_months, array_agg(events) OVER baseline AS earlier_events,
               array_agg(deaths) OVER baseline AS earlier_deaths,
                   array_agg(civilian_deaths) OVER baseline AS earlier_civilians
        FROM tally
        WINDOW baseline AS (PARTITION BY is_provisional ORDER BY number RANGE BETWEEN 12 PRECEDING AND 1 PRECEDING)
    )
    SELECT calendar.month, events, deaths, civilian_deaths, has_unknown_deaths, is_covered, calendar.is_provisional,
           baseline_months::integer, conflict_store.usual(earlier_events), conflict_store.usual(earlier_deaths),
           conflict_store.usual(earlier_civilians), conflict.change_of(events, earlier_events),
           conflict_store.is_peak(deaths, earlier_deaths)
    FROM calendar LEFT JOIN compared USING (number) WHERE number > -months ORDER BY number;
END $$;
COMMENT ON FUNCTION conflict.monthly_totals IS
    'A selection''s events and deaths in each of the months up to one (by default the last complete one), each beside '
    'the 12 months before it. Provisional months are compared only with provisional ones.';

CALL conflict_store.declare_type('conflict.year_to_date_row', 'A row of year_to_date.', $$
    year integer: The year.
    events integer: Events from January to the month. NULL unless all of those months are covered.
    deaths float8: Known deaths in those months.
    civilian_deaths float8: Deaths of civilians in them. NULL if the source does not count them.
    is_provisional boolean: Whether any of them rests on candidate data.
$$);

CREATE OR REPLACE FUNCTION conflict.year_to_date(source text, month date DEFAULT NULL, years integer DEFAULT 5)
RETURNS SETOF conflict.year_to_date_row LANGUAGE sql STABLE AS $$
    SELECT conflict_store.require(years BETWEEN 1 AND 100, 'years must be from 1 to 100');

    SELECT extract(year FROM t.month)::integer, CASE WHEN bool_and(t.is_covered) THEN sum(t.events)::integer END,
           CASE WHEN count(t.deaths) = count(*) THEN sum(t.deaths) END,
           CASE WHEN count(t.civilian_deaths) = count(*) THEN sum(t.civilian_deaths) END, bool_or(t.is_provisional)
    FROM conflict_store.report_month(source, month) AS last_month,
         conflict.monthly_totals(source, last_month, 12 * (years - 1) + extract(month FROM last_month)::integer) AS t
    WHERE extract(month FROM t.month) <= extract(month FROM last_month)
    GROUP BY 1 ORDER BY 1
$$;
COMMENT ON FUNCTION conflict.year_to_date IS
    'A selection''s events and deaths from January to a month, in its year and in the years before.';
