-- Which country each of many sites lies in.

-- A place on the coast may lie just off a border that is drawn coarsely, and gets that country.
CREATE OR REPLACE FUNCTION conflict_store.coast_country(borders text, place geometry, day date)
RETURNS smallint LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (SELECT nullif(piece.gw_code, 0) FROM conflict_store.country_pieces(borders) AS piece
            WHERE ST_DWithin(piece.geom, place, 0.05) AND piece.in_force @> day
            ORDER BY ST_Distance(piece.geom, place), piece.gw_code LIMIT 1);
END $$;

-- The country of each site's nearest location within 25 km, whether or not a selection's limits let it through.
CREATE OR REPLACE FUNCTION conflict_store.nearest_coded_countries(selection conflict_store.selection,
    sites conflict_store.site[])
RETURNS TABLE (site_number integer, gw_code smallint) LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 100000
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan SET work_mem = '256MB' SET jit = off AS $$
DECLARE
    gids CONSTANT integer[] := conflict_store.gids_around(sites, 25);
    seekers conflict_store.points;
    places conflict_store.points;
BEGIN
    SELECT array_agg(ST_X(inside)), array_agg(ST_Y(inside)), array_agg(0), array_agg(0)
    INTO seekers.longitudes, seekers.latitudes, seekers.first_days, seekers.last_days
    FROM unnest(sites), ST_PointOnSurface(conflict_store.place_of(lon, lat, shape)) AS inside;
    -- Each country's code stands as the id, so the lowest wins among equally near places.
    SELECT array_agg(longitude), array_agg(latitude), array_agg(0), array_agg(code::bigint)
    INTO places.longitudes, places.latitudes, places.first_days, places.location_ids
    FROM (SELECT l.longitude, l.latitude, min(l.gw_code) AS code
          FROM conflict_store.locations(conflict_store.unlimited(selection)) AS l
          WHERE l.priogrid_gid = ANY (gids) AND l.geo_precision < 7 GROUP BY 1, 2) AS place;
    RETURN QUERY
    SELECT seeker, code::smallint FROM conflict_store.nearest(seekers, places, 25)
    JOIN unnest(places.location_ids) WITH ORDINALITY AS coded (code, target) USING (target);
END $$;

-- As country_at for many sites, each so many days after its last date.
CREATE OR REPLACE FUNCTION conflict_store.site_countries(selection conflict_store.selection, borders text,
    sites conflict_store.site[], last_day integer)
RETURNS smallint[] LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    countries smallint[];
    outside conflict_store.site[];
    numbers integer[];
    hit record;
BEGIN
    -- 0 is an unknown country.
    countries := ARRAY(
        SELECT coalesce((SELECT gw_code FROM conflict_store.area_country(selection, ST_PointOnSurface(
                             conflict_store.place_of(lon, lat, shape)), last_date + last_day)), 0)
        FROM unnest(sites));
    SELECT array_agg(site), array_agg(n) INTO outside, numbers
    FROM (SELECT unnest(sites), generate_subscripts(sites, 1)) AS listed (site, n) WHERE countries[n] = 0;
    FOR hit IN
        SELECT numbers[s.ordinality] AS n, coalesce(coded.gw_code, conflict_store.coast_country(
                   borders, conflict_store.place_of(lon, lat, shape), last_date + last_day), 0) AS gw_code
        FROM unnest(outside) WITH ORDINALITY AS s
        LEFT JOIN conflict_store.nearest_coded_countries(selection, outside) AS coded ON site_number = s.ordinality
    LOOP
        countries[hit.n] := hit.gw_code;
    END LOOP;
    RETURN countries;
END $$;
