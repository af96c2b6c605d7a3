-- Exposure: what happened near each row of a user's table.

CREATE OR REPLACE FUNCTION conflict_store.checked_exposure(source text, km float8[], max_precision integer)
RETURNS conflict_store.selection LANGUAGE sql STABLE AS $$
    SELECT conflict_store.require_ascending('km', km, 0, 20100), conflict_store.require_window(0, 0, max_precision);
    SELECT conflict_store.selection(source)
$$;

CALL conflict_store.declare_type('conflict_store.row_exposure', 'The arrays of site_totals and site_nearest.', $$
    row_number integer
    events integer[]
    deaths float8[]
    has_unknown_deaths boolean
    nearest_km float8[]
    nearest_event_ids bigint[]
    is_in_zone boolean
$$);

-- Its cost has the planner start workers for it.
CREATE OR REPLACE FUNCTION conflict_store.part_exposure(
    selection conflict_store.selection, sites conflict_store.site[], km float8[], windows conflict_store.windows,
    max_precision integer, nearest boolean, fit text)
RETURNS SETOF conflict_store.row_exposure LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1e8
SET plan_cache_mode = force_generic_plan SET work_mem = '256MB' SET jit = off AS $$
BEGIN
    RETURN QUERY
    SELECT * FROM conflict_store.site_totals(selection, sites, km, windows, max_precision)
    LEFT JOIN conflict_store.site_nearest(selection, CASE WHEN nearest THEN sites END, windows, max_precision)
        USING (row_number)
    LEFT JOIN conflict_store.site_zones(sites, fit) USING (row_number);
END $$;

-- One row for each of the sites' rows. Many sites are worked on in three parts at once.
CREATE OR REPLACE FUNCTION conflict_store.site_exposure(
    selection conflict_store.selection, sites conflict_store.site[], km float8[], windows conflict_store.windows,
    max_precision integer, nearest boolean, fit text)
RETURNS SETOF conflict_store.row_exposure LANGUAGE plpgsql STABLE ROWS 100000
SET plan_cache_mode = force_generic_plan SET work_mem = '256MB' SET jit = off AS $$
DECLARE
    -- A batch reaches the workers through shared memory, which containers cap at 64 MB.
    n_batches CONSTANT integer := 1 + pg_column_size(sites) / 16000000;
    batch conflict_store.site[];
BEGIN
    IF cardinality(sites) < 500 THEN
        RETURN QUERY
        SELECT * FROM conflict_store.part_exposure(selection, sites, km, windows, max_precision, nearest, fit);
        RETURN;
    END IF;
    FOR n IN 0 .. n_batches - 1 LOOP
        batch := conflict_store.part_of(sites, n, n_batches);
        RETURN QUERY
        SELECT (answer).*
        FROM (SELECT conflict_store.part_exposure(selection, conflict_store.part_of(batch, third, 3), km, windows,
                                                  max_precision, nearest, fit)
              FROM conflict_store.thirds) AS part (answer);
    END LOOP;
END $$;

CALL conflict_store.declare_type('conflict.exposure_row', 'A row of exposure.', $$
    id text: The value of the id column.
    time_window text: The window, as it was given.
    km float8: The distance.
    events integer: Events that ended in the window. NULL unless the whole circle and window are covered.
    deaths float8: Known deaths in the circle and window; a long event's are divided by days. NULL too in place of 0 if a toll is unknown.
    has_unknown_deaths boolean: Whether an event near the row, in any window, has an unknown toll. NULL if all its counts are.
    nearest_km float8: Distance to the window's nearest event. NULL if there is none, or the cover ends before it.
    nearest_event_id bigint: That event.
    is_in_zone boolean: Whether the row lay in a zone of the fit on its date. NULL where that is not covered.
$$);

CREATE OR REPLACE FUNCTION conflict_store.table_places(places regclass, id text, geom text, on_date text)
RETURNS conflict_store.given_place[] LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT SET work_mem = '256MB' SET jit = off AS $$
DECLARE
    columns CONSTANT text[] := ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = places AND attnum > 0);
    given conflict_store.given_place[];
BEGIN
    PERFORM conflict_store.refuse_unknown(format('column of %s', places), name, columns)
    FROM unnest(ARRAY[id, geom, on_date]) AS name WHERE (name = ANY (columns)) IS NOT TRUE;
    EXECUTE format($query$
        SELECT ARRAY(
            SELECT ROW(geom, array_agg(n), array_agg(day), array_agg(id))::conflict_store.given_place
            FROM (SELECT row_number() OVER ()::integer, %I::text, %I::geometry, %I::date FROM %s)
                 AS t (n, id, geom, day)
            GROUP BY geom)
    $query$, id, geom, on_date, places) INTO given;
    RETURN given;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.table_exposure(
    source text, places regclass, id text, geom text, on_date text, km float8[], windows text[], max_precision integer,
    nearest boolean, fit text)
RETURNS TABLE (
    row_id text, events integer[], deaths float8[], has_unknown_deaths boolean, nearest_km float8[],
    nearest_event_ids bigint[], is_in_zone boolean)
LANGUAGE plpgsql STABLE ROWS 10000 SET plan_cache_mode = force_generic_plan SET jit = off SET work_mem = '256MB' AS $$
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.checked_exposure(source, km, max_precision);
    spans CONSTANT conflict_store.windows := conflict_store.windows(windows);
    given CONSTANT conflict_store.given_place[] := conflict_store.table_places(places, id, geom, on_date);
    sites CONSTANT conflict_store.site[] := conflict_store.sites_of(given);
BEGIN
    RETURN QUERY
    SELECT own.id, e.events, e.deaths, e.has_unknown_deaths, e.nearest_km, e.nearest_event_ids, e.is_in_zone
    FROM (SELECT unnest(ids), unnest(row_numbers) FROM unnest(given)) AS own (id, row_number)
    LEFT JOIN conflict_store.site_exposure(selection, sites, km, spans, max_precision, nearest, fit) AS e
        USING (row_number);
END $$;

-- Plain SQL inlines into the user's query, so its many rows are never stored.
CREATE OR REPLACE FUNCTION conflict.exposure(
    source text, places regclass, id text DEFAULT 'id', geom text DEFAULT 'geom', on_date text DEFAULT 'date',
    km float8[] DEFAULT '{50}', windows text[] DEFAULT '{-365:-1}', max_precision integer DEFAULT 3,
    nearest boolean DEFAULT false, fit text DEFAULT NULL)
RETURNS SETOF conflict.exposure_row LANGUAGE sql STABLE ROWS 100000 AS $$
    SELECT row_id, windows[n], radius, events, deaths, has_unknown_deaths, nearest_km[n], nearest_event_ids[n],
           is_in_zone
    FROM (
        SELECT row_id, unnest(ARRAY(SELECT n FROM generate_subscripts(windows, 1) AS n, unnest(km) ORDER BY n)) AS n,
               unnest(ARRAY(SELECT unnest(km) FROM unnest(windows))) AS radius, unnest(events) AS events,
               unnest(deaths) AS deaths, has_unknown_deaths, nearest_km, nearest_event_ids, is_in_zone
        FROM conflict_store.table_exposure(source, places, id, geom, on_date, km, windows, max_precision, nearest, fit)
    ) AS cell
$$;
COMMENT ON FUNCTION conflict.exposure IS
    'Events and deaths near each row of a table or view of dated points, lines or polygons: one row for each window and '
    'distance. id, geom and on_date name its columns. A window is its first and last day from the date, like -270:-1, or '
    'calendar months, like 0m:11m. nearest adds the nearest event at any distance, and fit whether the row lay in a zone.';
