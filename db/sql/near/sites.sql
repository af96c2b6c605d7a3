-- What exposure is asked about: sites with dated rows, and windows around those dates.

CALL conflict_store.declare_type('conflict_store.given_place', 'The rows that a user gives for one geometry.', $$
    geom geometry
    row_numbers integer[]
    dates date[]
    ids text[]: The rows' own ids, if they come from a table.
$$);

CALL conflict_store.declare_type('conflict_store.site', 'A usable place, with its usable rows.', $$
    lon float8
    lat float8
    shape geometry: A line or polygon. NULL for a point.
    reach_km float8: How far the shape reaches from lon and lat.
    row_numbers integer[]
    dates date[]
    first_date date
    last_date date
$$);

-- The circle around a line or polygon, whose edges must be short.
CREATE OR REPLACE FUNCTION conflict_store.circle_around(shape geometry, OUT lon float8, OUT lat float8, OUT km float8)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    centre CONSTANT geometry := ST_Centroid(ST_Points(shape)::geography, false);
BEGIN
    lon := ST_X(centre);
    lat := ST_Y(centre);
    SELECT max(conflict.haversine_km(lon, lat, ST_X(geom), ST_Y(geom))) + 0.001 INTO km FROM ST_DumpPoints(shape);
    -- Past a hemisphere, a circle around the corners need not hold the inside.
    km := CASE WHEN km < 9000 THEN km ELSE 20100 END;
END $$;

-- False too for 0, 0, where surveys put a place that they do not know.
CREATE OR REPLACE FUNCTION conflict_store.is_on_globe(geom geometry)
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(ST_XMin(geom) >= -180 AND ST_XMax(geom) <= 180 AND ST_YMin(geom) >= -90 AND ST_YMax(geom) <= 90
                AND (ST_XMin(geom), ST_XMax(geom), ST_YMin(geom), ST_YMax(geom)) <> (0, 0, 0, 0), false);

CREATE OR REPLACE FUNCTION conflict_store.site_at(
    lon float8, lat float8, row_numbers integer[], dates date[], first_date date, last_date date)
RETURNS conflict_store.site LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ROW(lon, lat, NULL, 0, row_numbers, dates, first_date, last_date)::conflict_store.site
$$;

CREATE OR REPLACE FUNCTION conflict_store.shape_site(
    geom geometry, row_numbers integer[], dates date[], first_date date, last_date date)
RETURNS conflict_store.site LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    -- Edges run straight in longitude and latitude, as everywhere else.
    SELECT ROW(circle.lon, circle.lat, shape, circle.km, row_numbers, dates, first_date, last_date)::conflict_store.site
    FROM ST_Segmentize(ST_Force2D(geom), 0.05) AS shape, conflict_store.circle_around(shape) AS circle
$$;

-- From west to east. Rows without a usable place or date are left out.
CREATE OR REPLACE FUNCTION conflict_store.sites_of(places conflict_store.given_place[])
RETURNS conflict_store.site[] LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET work_mem = '256MB' SET jit = off AS $$
BEGIN
    RETURN ARRAY(
        WITH place AS MATERIALIZED (
            SELECT conflict_store.in_degrees(geom) AS geom, dated.*
            FROM unnest(places), LATERAL (
                SELECT array_agg(n) AS numbers, array_agg(day) AS days, min(day) AS first_date, max(day) AS last_date
                FROM (SELECT unnest(row_numbers), unnest(dates)) AS given (n, day)
                WHERE day BETWEEN '1000-01-01' AND '2999-12-31' HAVING count(*) > 0) AS dated
        )
        SELECT CASE WHEN ST_NPoints(geom) = 1
                    THEN conflict_store.site_at(ST_XMin(geom), ST_YMin(geom), numbers, days, first_date, last_date)
                    ELSE conflict_store.shape_site(geom, numbers, days, first_date, last_date) END
        FROM place WHERE conflict_store.is_on_globe(geom) ORDER BY ST_XMin(geom));
END $$;

CREATE OR REPLACE FUNCTION conflict_store.place_of(lon float8, lat float8, shape geometry)
RETURNS geometry LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(shape, ST_Point(lon, lat, 4326));

-- The PRIO-GRID cells that hold all within km of some sites. The sites of one cell share a circle around its centre,
-- which is at most 0.36 degrees from any of them.
CREATE OR REPLACE FUNCTION conflict_store.gids_around(sites conflict_store.site[], km float8)
RETURNS integer[] LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT cell::integer + 1
        FROM (SELECT floor(lon * 2) / 2 + 0.25, floor(lat * 2) / 2 + 0.25, max(reach_km)
              FROM unnest(sites) GROUP BY 1, 2) AS centre (lon, lat, reach_km),
             conflict_store.cells_near(lon, lat, conflict_store.radius_degrees(reach_km + km) + 0.36, 720));
END $$;

CREATE OR REPLACE FUNCTION conflict_store.km_to_shape(shape geometry, lon float8, lat float8)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ST_Distance(shape::geography, ST_Point(lon, lat, 4326)::geography, false) / 1000;

CALL conflict_store.declare_type('conflict_store.windows', 'Spans of time around a date, as arrays of one length.', $$
    firsts integer[]: Days or months from the date to the start of each.
    lasts integer[]
    in_months boolean[]
    first_day integer: No window starts before so many days from the date.
    last_day integer: None ends later.
$$);

CREATE OR REPLACE FUNCTION conflict_store.windows(texts text[])
RETURNS conflict_store.windows LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    windows conflict_store.windows;
    wrong text;
BEGIN
    PERFORM conflict_store.require(cardinality(texts) BETWEEN 1 AND 50, 'Give 1 to 50 windows');
    SELECT array_agg(first), array_agg(last), array_agg(in_months),
           min(CASE WHEN in_months THEN least(first * 31, first * 28) - 31 ELSE first END),
           max(CASE WHEN in_months THEN greatest(last * 31, last * 28) + 31 ELSE last END),
           min(coalesce(given, 'NULL')) FILTER (WHERE (first <= last AND in_months = (part[4] = 'm')
                                                       AND (NOT in_months OR greatest(-first,
                                                           last) <= 3000)) IS NOT TRUE)
    INTO windows.firsts, windows.lasts, windows.in_months, windows.first_day, windows.last_day, wrong
    FROM unnest(texts) AS given,
        regexp_match(given, '^\s*([+-]?[0-9]{1,5})([dm]?):([+-]?[0-9]{1,5})([dm]?)\s*$') AS part,
         LATERAL (SELECT part[1]::integer, part[3]::integer, part[2] = 'm') AS limits (first, last, in_months);
    PERFORM conflict_store.require(wrong IS NULL, format(
        '%L is not a window. Give its first and last day from the date, like -270:-1, or months, like 0m:11m', wrong));
    RETURN windows;
END $$;

-- The first day of the day or calendar month that lies so many steps from a date's own.
CREATE OR REPLACE FUNCTION conflict_store.stepped(day date, steps integer, in_months boolean)
RETURNS date LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN in_months THEN (date_trunc('month', day::timestamp) + make_interval(months => steps))::date
            ELSE day + steps END;

-- The first date's windows, then the second's, and so on.
CREATE OR REPLACE FUNCTION conflict_store.each_window(windows conflict_store.windows, dates date[])
RETURNS TABLE (date_number integer, first_date date, last_date date) LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT d, conflict_store.stepped(dates[d], windows.firsts[w], windows.in_months[w]),
           conflict_store.stepped(dates[d], windows.lasts[w] + 1, windows.in_months[w]) - 1
    FROM (SELECT d, generate_subscripts(windows.firsts, 1)
          FROM (SELECT generate_subscripts(dates, 1)) AS dated (d)) AS pair (d, w)
$$;
