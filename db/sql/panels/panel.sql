-- Events and deaths by unit and period.

CALL conflict_store.declare_type('conflict.left_out_row', 'A row of panel_left_out.', $$
    period_start date: First day of the period.
    gw_code smallint: Gleditsch-Ward code of the country that the source codes.
    reason text: imprecise place, outside every unit, unit not chosen, or other type of violence.
    geo_precision smallint
    events_share float8: Events left out, each divided among its locations.
    deaths float8: Their known deaths.
$$);

-- Plain SQL without settings, so that PostgreSQL inlines it and streams the rows.
CREATE OR REPLACE FUNCTION conflict.panel(
    source text, unit text DEFAULT 'priogrid', period text DEFAULT 'month', from_date date DEFAULT NULL,
    to_date date DEFAULT NULL, zero_fill boolean DEFAULT false, dates text DEFAULT 'split',
    places text DEFAULT 'precise', max_precision integer DEFAULT NULL, codes text[] DEFAULT '{*}',
    gw_codes integer[] DEFAULT '{-1}', event_types text[] DEFAULT '{*}', event_ids bigint[] DEFAULT '{-1}')
RETURNS SETOF conflict.panel_row LANGUAGE sql STABLE AS $$
    SELECT unit_id, code, name, conflict_store.period_start(period, number), conflict_store.period_year(period, number),
           conflict_store.period_month_id(period, number),
           events, deaths, events_sb, deaths_sb, events_ns, deaths_ns, events_os, deaths_os, events_share,
           has_unknown_deaths, is_covered, gw_code, cow_code, iso3,
           coalesce(placed.share, CASE WHEN gw_code IS NOT NULL AND is_covered THEN 1 END)
    FROM (
        SELECT *, generate_series(first, last) AS number
        FROM conflict_store.panel_runs(
            conflict_store.with_shorthand(source, event_types, event_ids, gw_codes => gw_codes), unit, period,
                from_date,
            to_date, zero_fill, dates, places, max_precision,
            conflict_store.unit_ids(unit, conflict_store.given('codes', codes)),
                conflict_store.given('gw_codes', gw_codes))
    ) AS unfolded
    -- DISTINCT ON lets PostgreSQL skip this when a query does not read placed_share.
    LEFT JOIN (
        SELECT DISTINCT ON (gw_code, number) * FROM conflict_store.placed_shares(
            conflict_store.with_shorthand(source, event_types, event_ids, gw_codes => gw_codes), unit, period,
                from_date,
            to_date, dates, places, max_precision)
    ) AS placed USING (gw_code, number)
$$;
COMMENT ON FUNCTION conflict.panel IS
    'Events and deaths by unit (priogrid, h3, country or a layer) and period (day, week, month, quarter or year), '
    'for the whole periods that hold from_date to to_date. zero_fill adds the empty rows: 0 where the source covers '
    'them, else NULL. dates is split (deaths by days), end or start. places is precise, spread, all, views or '
    'views2020. codes chooses units; gw_codes, event_types and event_ids choose events.';

CREATE OR REPLACE FUNCTION conflict.priogrid_month(
    source text, from_date date DEFAULT NULL, to_date date DEFAULT NULL, zero_fill boolean DEFAULT false,
    dates text DEFAULT 'split', places text DEFAULT 'precise', max_precision integer DEFAULT NULL,
    gids integer[] DEFAULT '{-1}', gw_codes integer[] DEFAULT '{-1}', event_types text[] DEFAULT '{*}',
    event_ids bigint[] DEFAULT '{-1}')
RETURNS SETOF conflict.priogrid_month_row LANGUAGE sql STABLE AS $$
    SELECT unit_id::integer, period_start, month_id, events, deaths, events_sb, deaths_sb, events_ns, deaths_ns,
           events_os, deaths_os, events_share, has_unknown_deaths, is_covered, gw_code, cow_code, iso3, placed_share
    FROM conflict.panel(source, 'priogrid', 'month', from_date, to_date, zero_fill, dates, places, max_precision,
                        coalesce(gids, conflict_store.given('gids', gids))::text[], gw_codes, event_types, event_ids)
$$;
COMMENT ON FUNCTION conflict.priogrid_month IS
    'The panel of PRIO-GRID cells by month; see panel. dates => ''end'' with places => ''views'' gives VIEWS''s.';

CREATE OR REPLACE FUNCTION conflict.panel_left_out(
    source text, unit text DEFAULT 'priogrid', period text DEFAULT 'month', from_date date DEFAULT NULL,
    to_date date DEFAULT NULL, dates text DEFAULT 'split', places text DEFAULT 'precise',
    max_precision integer DEFAULT NULL, event_types text[] DEFAULT '{*}', event_ids bigint[] DEFAULT '{-1}',
    codes text[] DEFAULT '{*}', gw_codes integer[] DEFAULT '{-1}')
RETURNS SETOF conflict.left_out_row LANGUAGE sql STABLE AS $$
    SELECT conflict_store.period_start(period, number), gw_code, reason, geo_precision, events_share, deaths
    FROM conflict_store.left_out(
        conflict_store.with_shorthand(source, event_types, event_ids, gw_codes => gw_codes), unit, period, from_date,
        to_date, dates, places, max_precision, conflict_store.unit_ids(unit, conflict_store.given('codes', codes)))
    ORDER BY 1, 2, 3, 4
$$;
COMMENT ON FUNCTION conflict.panel_left_out IS
    'What panel, with the same arguments, puts in no unit. The two add up to the selection''s total.';
