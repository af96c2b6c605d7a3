-- How many people live in a shape, in each area of a layer, or near some events.

CREATE OR REPLACE FUNCTION conflict.people_in(geom geometry, year integer DEFAULT NULL, population text DEFAULT NULL)
RETURNS float8 LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    shape geometry := conflict_store.as_polygons(geom);
BEGIN
    IF geom IS NULL OR ST_IsEmpty(geom) THEN
        RETURN NULL;
    END IF;
    PERFORM conflict_store.require(NOT ST_IsEmpty(shape), 'people_in takes polygons. Buffer a point or a line first'),
            conflict_store.require(shape @ ST_MakeEnvelope(-180.001, -90.001, 180.001, 90.001, 4326),
                'The polygon lies beyond longitude 180 or latitude 90. Set its SRID, or split it at the antimeridian');
    -- Overlapping parts would count their people twice.
    IF NOT ST_IsValid(shape, 0) THEN
        shape := conflict_store.as_polygons(ST_MakeValid(shape, 'method=structure'));
    END IF;
    -- This runs for each of a user's rows, and a whole census takes longer to make than most counts.
    RETURN coalesce(
        (conflict_store.count_people(conflict_store.census(population, is_quick => true), shape, year)).people,
        (conflict_store.count_people(conflict_store.census(population), shape, year)).people);
END $$;
COMMENT ON FUNCTION conflict.people_in IS
    'The people in a polygon, from the finest population that is loaded, as last counted up to a year. NULL where that '
    'is too coarse for the polygon, or lacks over a tenth of its land.';

CALL conflict_store.declare_type('conflict.area_people_row', 'A row of area_people.', $$
    area_id bigint
    code text
    name text
    people float8: The people who live in it. NULL where no population is fine enough.
    origin text: Where that is from: 'raster', 'priogrid' or the name of the layer whose figures were used.
$$);

CREATE OR REPLACE FUNCTION conflict.area_people(layer text, year integer DEFAULT NULL, population text DEFAULT NULL)
RETURNS SETOF conflict.area_people_row LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 1000 SET jit = off AS $$
DECLARE
    census CONSTANT conflict_store.census := conflict_store.census(population);
BEGIN
    PERFORM conflict_store.require_layer(layer);
    RETURN QUERY
    SELECT a.area_id, a.code, a.name, counted.people, counted.origin
    FROM (SELECT * FROM conflict.area AS a WHERE a.layer = area_people.layer AND daterange(a.valid_from, a.valid_to)
              && daterange(make_date(area_people.year, 1, 1), make_date(area_people.year + 1, 1, 1)) OFFSET 0) AS a,
         conflict_store.count_unit(census, area_people.layer, a.area_id, area_people.year) AS counted
    ORDER BY a.code, a.valid_from;
END $$;
COMMENT ON FUNCTION conflict.area_people IS
    'The people of each area that was in force in a year, as last counted by then: the layer''s own figure, else from the finest population that is loaded.';

-- The ground within km of some points. Each circle has 48 corners, set a little outside it so that the areas agree.
CREATE OR REPLACE FUNCTION conflict_store.circles(longitudes float8[], latitudes float8[], km float8)
RETURNS geometry LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    radius CONSTANT float8 := km / 6371.0088 * sqrt(radians(7.5) / sind(7.5));
    ground geometry;
BEGIN
    PERFORM conflict_store.require(abs(latitude) + degrees(radius) < 90, 'A circle reaches the pole. Give fewer km')
    FROM unnest(latitudes) AS latitude;
    SELECT ST_Union(circle) INTO ground FROM unnest(longitudes, latitudes) AS point (longitude, latitude), LATERAL (
        SELECT ST_MakePolygon(ST_MakeLine(ST_Point(
                   longitude + atan2d(sind(bearing) * sin(radius) * cosd(latitude),
                       cos(radius) - sind(latitude) * sine),
                   asind(sine), 4326) ORDER BY corner)) AS circle
        FROM generate_series(0, 48) AS corner, LATERAL (SELECT corner % 48 * 7.5::float8 AS bearing) AS turned,
             LATERAL (SELECT sind(latitude) * cos(radius) + cosd(latitude) * sin(radius) * cosd(
                 bearing) AS sine) AS moved) AS drawn;
    RETURN CASE WHEN ST_XMin(ground) < -180 OR ST_XMax(ground) > 180
                THEN ST_UnaryUnion(ST_WrapX(ST_WrapX(ground, -180, 360), 180, -360)) ELSE ground END;
END $$;

CALL conflict_store.declare_type('conflict.people_near_row', 'A row of people_near.', $$
    area_id bigint: Key of the area. NULL in the one row that there is without a layer.
    code text
    name text
    people float8: People within the distance of at least one event. NULL where the population is too coarse, or in place of a zero that is not covered.
    all_people float8: All the people of the area.
    share float8: people as a share of all_people, from 0 to 1.
    is_covered boolean: Whether the source covers the area, or each of the selection's countries, on all of the days. If not, people is a lower bound or NULL.
$$);

CREATE OR REPLACE FUNCTION conflict.people_near(
    source text, km float8, from_date date DEFAULT NULL, to_date date DEFAULT NULL, layer text DEFAULT NULL,
    year integer DEFAULT NULL, max_precision integer DEFAULT 3, population text DEFAULT NULL)
RETURNS SETOF conflict.people_near_row LANGUAGE plpgsql STABLE ROWS 1000
SET search_path FROM CURRENT SET jit = off SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.selection(source);
    census CONSTANT conflict_store.census := conflict_store.census(population, selection);
    known CONSTANT datemultirange := conflict_store.covered_anywhere(selection);
    first_day CONSTANT date := coalesce(from_date, selection.first_day, least(lower(known), to_date));
    last_day CONSTANT date := coalesce(to_date, selection.last_day, greatest(upper(known) - 1, first_day));
    -- Events lie in towns, so people spread evenly over more ground than a circle would be far too few.
    coarsest_km2 CONSTANT float8 := pi() * km ^ 2;
    asked daterange;
    ground geometry;
BEGIN
    PERFORM conflict_store.require(km > 0 AND km <= 1000, 'km must be above 0 and at most 1000'),
            conflict_store.require(coalesce(first_day <= last_day, true), 'from_date is after to_date'),
            conflict_store.require(max_precision BETWEEN 1 AND 7, 'max_precision must be from 1 to 7');
    asked := daterange(first_day, last_day, '[]');
    year := coalesce(year, date_part('year', last_day));
    SELECT conflict_store.circles(array_agg(longitude), array_agg(latitude), km) INTO ground
    FROM (SELECT DISTINCT l.longitude, l.latitude FROM conflict_store.locations(selection) AS l
          WHERE l.geo_precision <= max_precision AND daterange(from_date, to_date, '[]') @> l.event_date_end
            AND census.variables <> '{}') AS place;
    IF layer IS NULL THEN
        RETURN QUERY
        SELECT NULL::bigint, NULL::text, NULL::text,
               CASE WHEN counted.grain_km2 <= coarsest_km2 THEN counted.people
                    WHEN ground IS NULL AND judged.is_covered AND census.variables <> '{}' THEN 0 END,
               NULL::float8, NULL::float8, judged.is_covered
        FROM conflict_store.count_people(census, conflict_store.as_polygons(ground), people_near.year) AS counted,
             (SELECT coalesce(bool_and(c.days @> asked), false) AS is_covered
              FROM conflict_store.coverage_of(selection) AS c) AS judged;
        RETURN;
    END IF;
    PERFORM conflict_store.require_layer(layer, selection);
    RETURN QUERY
    WITH near AS MATERIALIZED (
        SELECT part.area_id, ST_Collect(part.geom) AS geom, sum(conflict.area_km2(part.geom)) AS km2
        FROM conflict_store.covered_parts(ground, people_near.layer) AS part GROUP BY 1
    ), unit AS MATERIALIZED (
        SELECT a.area_id, a.code, a.name, a.area_km2, c.covered @> asked AS is_covered, near.geom, near.km2
        FROM conflict_store.unit_coverage(selection, people_near.layer, ARRAY(
            SELECT a.area_id FROM conflict.area AS a WHERE a.layer = people_near.layer
              AND daterange(a.valid_from, a.valid_to) @> coalesce(last_day, current_date)), asked) AS c
        JOIN conflict.area AS a ON a.area_id = c.unit_id LEFT JOIN near USING (area_id)
    ), counted AS MATERIALIZED (
        SELECT area_id, code, name, whole.people AS all_people, is_covered, CASE
                   WHEN coalesce(km2, 0) = 0 THEN CASE WHEN is_covered AND census.variables <> '{}' THEN 0 END
                   WHEN whole.grain_km2 <= coarsest_km2 OR km2 > 0.99999 * area_km2
                   THEN conflict_store.people_in_part(census, whole, geom, km2 / area_km2) END AS people
        FROM unit, conflict_store.count_unit(census, people_near.layer, area_id, people_near.year,
            km2 IS NOT NULL) AS whole
    )
    SELECT area_id, code, name, people, all_people, people / nullif(all_people, 0), is_covered FROM counted
    ORDER BY code;
END $$;
COMMENT ON FUNCTION conflict.people_near IS
    'The people within km of any selected event that ended between the dates, each counted once: in one row, or for '
    'each area of a layer. The population is that of year, by default the last day''s.';
