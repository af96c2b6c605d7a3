-- Events and deaths around sites, for several distances and windows.

-- The arrays hold the first window's distances, then the second's, and so on. Most windows of a survey are empty, and
-- a loop passes over those much sooner than a query can.
CREATE OR REPLACE FUNCTION conflict_store.site_totals(
    selection conflict_store.selection, sites conflict_store.site[], km float8[], windows conflict_store.windows,
    max_precision integer)
RETURNS TABLE (row_number integer, events integer[], deaths float8[], has_unknown_deaths boolean)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 100000
SET plan_cache_mode = force_generic_plan SET jit = off SET work_mem = '256MB' AS $$
DECLARE
    n_rings CONSTANT integer := cardinality(km);
    n_windows CONSTANT integer := cardinality(windows.firsts);
    no_events CONSTANT integer[] := array_fill(0, ARRAY[n_rings * n_windows]);
    no_deaths CONSTANT float8[] := no_events;
    site record;
    n integer;
    day_before integer;
    day_until integer;
    a integer;
    b integer;
    cell integer;
    covered_km float8;
BEGIN
    FOR site IN
        SELECT * FROM conflict_store.site_ledgers(selection, sites, km, windows, max_precision)
        LEFT JOIN conflict_store.site_gaps(selection, sites, array_fill(km[n_rings], ARRAY[cardinality(sites)]),
                                           windows.first_day, windows.last_day) USING (site_number)
    LOOP
        n := 0;
        FOREACH row_number IN ARRAY site.row_numbers LOOP
            events := no_events;
            deaths := no_deaths;
            has_unknown_deaths := false;
            FOR window_number IN 0 .. n_windows - 1 LOOP
                n := n + 1;
                day_before := site.days_before[n];
                day_until := site.days_until[n];
                -- From the widest circle inwards, until one is empty: no line between a and b, and no rate running.
                FOR ring IN REVERSE n_rings .. 1 LOOP
                    a := width_bucket(conflict_store.ledger_key(ring, day_before), site.keys);
                    b := width_bucket(conflict_store.ledger_key(ring, day_until), site.keys);
                    EXIT WHEN (a < b OR site.rates[b] > 1e-9) IS NOT TRUE;
                    cell := window_number * n_rings + ring;
                    events[cell] := site.events[b] - coalesce(site.events[a], 0);
                    -- Running sums leave a trace of rounding.
                    deaths[cell] := abs(round(1e6 * (
                        site.deaths[b] + site.rates[b] * (day_until - site.origin)
                        - coalesce(site.deaths[a] + site.rates[a] * (day_before - site.origin), 0)))) / 1e6;
                    IF site.unknowns[b] > coalesce(site.unknowns[a], 0) THEN
                        has_unknown_deaths := true;
                        deaths[cell] := nullif(deaths[cell], 0);
                    END IF;
                END LOOP;
                CONTINUE WHEN site.gap_km IS NULL;
                covered_km := conflict_store.covered_km(site.gap_km, site.gap_days,
                    conflict_store.day_of(day_before + 1), conflict_store.day_of(day_until));
                FOR ring IN REVERSE n_rings .. 1 LOOP
                    EXIT WHEN km[ring] < covered_km;
                    events[window_number * n_rings + ring] := NULL;
                    deaths[window_number * n_rings + ring] := NULL;
                END LOOP;
            END LOOP;
            IF site.gap_km IS NOT NULL AND array_remove(events, NULL) = '{}' THEN
                has_unknown_deaths := NULL;
            END IF;
            RETURN NEXT;
        END LOOP;
    END LOOP;
END $$;
