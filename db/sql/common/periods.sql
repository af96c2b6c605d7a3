-- Calendar periods as consecutive integers, so that lags and gaps are arithmetic. Weeks begin on Monday.

CREATE OR REPLACE FUNCTION conflict_store.months_in(period text)
RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE period WHEN 'month' THEN 1 WHEN 'quarter' THEN 3 WHEN 'year' THEN 12 END;

CREATE OR REPLACE FUNCTION conflict_store.period_number(period text, day date)
RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE period WHEN 'day' THEN day - DATE '0001-01-01' WHEN 'week' THEN (day - DATE '0001-01-01') / 7
    ELSE (date_part('year', day::timestamp) * 12 + date_part('month', day::timestamp) - 1)::integer
         / conflict_store.months_in(period) END;

CREATE OR REPLACE FUNCTION conflict_store.period_start(period text, number integer)
RETURNS date LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE period WHEN 'day' THEN DATE '0001-01-01' + number WHEN 'week' THEN DATE '0001-01-01' + number * 7
    WHEN 'month' THEN make_date(number / 12, number % 12 + 1, 1)
    WHEN 'quarter' THEN make_date(number / 4, number % 4 * 3 + 1, 1) ELSE make_date(number, 1, 1) END;

-- A week belongs to the year of its Thursday, as in ISO 8601.
CREATE OR REPLACE FUNCTION conflict_store.period_year(period text, number integer)
RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE period WHEN 'day' THEN date_part('year', (DATE '0001-01-01' + number)::timestamp)::integer
    WHEN 'week' THEN date_part('year', (DATE '0001-01-04' + number * 7)::timestamp)::integer
    ELSE number / (12 / conflict_store.months_in(period)) END;

-- The periods that share a day with a range.
CREATE OR REPLACE FUNCTION conflict_store.periods_touching(period text, valid_from date, valid_to date)
RETURNS int4range LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN int4range(conflict_store.period_number(period, valid_from),
                 conflict_store.period_number(period, valid_to - 1) + 1);

-- The periods whose last day is in a range. Ranges that do not overlap never share one.
CREATE OR REPLACE FUNCTION conflict_store.periods_ending_in(period text, valid_from date, valid_to date)
RETURNS int4range LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN int4range(conflict_store.period_number(period, valid_from), conflict_store.period_number(period, valid_to));

CREATE OR REPLACE FUNCTION conflict_store.period_month_id(period text, number integer)
RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE period WHEN 'month' THEN number - (1980 * 12 - 1) END;

CREATE OR REPLACE FUNCTION conflict.month_id(day date)
RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN conflict_store.period_month_id('month', conflict_store.period_number('month', day));
COMMENT ON FUNCTION conflict.month_id IS 'The VIEWS month of a date: 1 is January 1980, and 121 is January 1990.';
