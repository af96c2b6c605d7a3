-- Choosing the finest population for a shape: a raster, else the figures of the grid or of an admin layer.

CALL conflict_store.declare_type('conflict_store.census', 'The population that a query may use.', $$
    variables text[]: Its names, the preferred first. Empty if none is loaded.
    layers text[]: The grid and the admin layers that have figures of their own, the finest first.
    years integer[]: The years that have figures, in order.
    borders text
    as_of timestamptz: For a pin, when it was made. What was loaded later is not used.
    is_quick boolean: If so, it lacks layers and borders, and only the best raster is tried.
$$);

CALL conflict_store.declare_type('conflict_store.headcount', 'The people of a shape, and how they lie within it.', $$
    people float8
    origin text: Where that number is from: 'raster', or the name of a layer.
    within text: What places them within the shape: 'raster', a layer, or NULL for an even spread.
    variable text
    year integer
    scale float8: What brings the sums of that raster or layer to the shape's own figure.
    grain_km2 float8: The usual size of the cells or areas that they are taken to be spread evenly in.
$$);

CREATE OR REPLACE FUNCTION conflict_store.population_names() RETURNS text[] LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{population, people, pop, pop_gpw_sum, pop_hyd_sum}'::text[];

-- Sorts the latest year up to the wanted one first, then later ones. With no wanted year, the latest comes first.
CREATE OR REPLACE FUNCTION conflict_store.year_rank(year integer, wanted integer)
RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE WHEN year > wanted THEN year ELSE -year END;

-- Whether a layer has a variable from a table, rather than from a raster.
CREATE OR REPLACE FUNCTION conflict_store.has_own(layer text, variable text, as_of timestamptz)
RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RETURN NOT EXISTS (SELECT FROM conflict.indicator_variable AS v
        WHERE (v.layer, v.variable) = (has_own.layer, has_own.variable)
                       AND (v.stat IS NOT NULL OR v.loaded_at > as_of))
       AND (SELECT min(i.code) FROM conflict.indicator AS i
           WHERE (i.layer, i.variable) = (has_own.layer, has_own.variable)) IS NOT NULL;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.census(
    population text, selection conflict_store.selection DEFAULT NULL, is_quick boolean DEFAULT false)
RETURNS conflict_store.census LANGUAGE plpgsql STABLE PARALLEL SAFE
SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    -- Before each name go a pin's copies of it: see pinning.sql.
    names CONSTANT text[] := ARRAY(
        SELECT name
        FROM unnest(CASE WHEN population IS NULL THEN conflict_store.population_names()
                         ELSE ARRAY[lower(population)] END) WITH ORDINALITY AS wanted (variable, n),
             jsonb_array_elements_text(coalesce(selection.pinned -> 'populations', '[]') || to_jsonb(variable))
                 WITH ORDINALITY AS kept (name, m)
        WHERE name = variable OR starts_with(name, variable || '@') ORDER BY n, m);
    c conflict_store.census;
BEGIN
    c.as_of := selection.pinned ->> 'saved_at';
    c.is_quick := is_quick;
    WITH own AS MATERIALIZED (
        SELECT layer, level, variable
        FROM (SELECT layer, level FROM conflict.layer UNION ALL SELECT 'priogrid', 0) AS l, unnest(names) AS variable
        WHERE NOT is_quick AND conflict_store.has_own(layer, variable, c.as_of)
    ), loaded AS (
        SELECT variable, year FROM conflict_store.raster
        WHERE variable = ANY (names) AND (loaded_at > c.as_of) IS NOT TRUE
        UNION ALL
        SELECT variable, year FROM own, LATERAL (
            SELECT DISTINCT year FROM conflict.indicator AS i
            WHERE (i.layer, i.variable) = (own.layer, own.variable)) AS dated
    )
    SELECT ARRAY(SELECT variable FROM loaded GROUP BY 1 ORDER BY array_position(names, variable)),
           ARRAY(SELECT layer FROM own WHERE level IS NOT NULL GROUP BY 1
                 ORDER BY coalesce((SELECT avg(area_km2) FROM conflict.area AS a WHERE a.layer = own.layer), 3000), 1),
           ARRAY(SELECT DISTINCT year FROM loaded WHERE year IS NOT NULL ORDER BY 1)
    INTO c.variables, c.layers, c.years;
    PERFORM conflict_store.require(population IS NULL OR c.variables <> '{}' OR is_quick, format(
        'No variable is named %L. Load it with conflictgis load raster, load priogrid or load indicators', population));
    IF c.variables <> '{}' THEN
        c.borders := CASE WHEN NOT is_quick THEN conflict_store.borders_of(selection) END;
        PERFORM conflict_store.traced('population', file_name) FROM (
            SELECT variable, file_name, loaded_at FROM conflict.indicator_variable
            WHERE layer <> 'country' AND stat IS NULL
            UNION ALL SELECT variable, file_name, loaded_at FROM conflict_store.raster) AS loaded
        WHERE variable = ANY (c.variables) AND (loaded_at > c.as_of) IS NOT TRUE;
    END IF;
    RETURN c;
END $$;

-- Years between two counts have the same people, so the work is done once for them all.
CREATE OR REPLACE FUNCTION conflict_store.census_year(c conflict_store.census, day date)
RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN c.years[greatest(coalesce(width_bucket(date_part('year', day)::integer, c.years), cardinality(c.years)), 1)];

CREATE OR REPLACE FUNCTION conflict_store.own_figure(layer text, variable text, code text, year integer)
RETURNS float8 LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RETURN (SELECT i.value FROM conflict.indicator AS i
            WHERE (i.layer, i.variable, i.code) = (own_figure.layer, own_figure.variable, own_figure.code)
              AND i.value >= 0
            ORDER BY conflict_store.year_rank(i.year, own_figure.year) LIMIT 1);
END $$;

-- A layer's figures over a shape, spread evenly over each unit's land. in_doubt is how many of those people belong to
-- units that the outline cuts, each weighed by the part of it that lies outside.
CREATE OR REPLACE FUNCTION conflict_store.layer_sum(
    layer text, variable text, year integer, shape geometry, borders text,
    OUT total float8, OUT in_doubt float8, OUT known_km2 float8, OUT grain_km2 float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    -- Finding the land is slow, and most shapes are far from any cell with a figure.
    IF layer = 'priogrid' AND NOT EXISTS (
        SELECT FROM conflict.overlay_priogrid(shape) AS o
        WHERE conflict_store.own_figure(layer, variable, o.gid::text, year) IS NOT NULL
    ) THEN
        RETURN;
    END IF;
    WITH part AS (
        SELECT o.gid::text AS code, sum(o.area_km2) AS area_km2, sum(o.share) / greatest(sum(o.share), coalesce((
                   SELECT max(land_share) FROM conflict_store.cell_country AS c
                   WHERE (c.layer, c.gid) = (borders, o.gid)), 1)) AS share
        FROM conflict_store.land_parts(shape, borders) AS land, conflict.overlay_priogrid(land) AS o
        WHERE layer_sum.layer = 'priogrid' GROUP BY o.gid
        UNION ALL
        SELECT a.code, km2, least(km2 / a.area_km2, 1)
        FROM (SELECT area_id, sum(conflict.area_km2(geom)) AS km2
            FROM conflict_store.covered_parts(shape, layer_sum.layer)
              WHERE layer_sum.layer <> 'priogrid' GROUP BY 1) AS o JOIN conflict.area AS a USING (area_id)
        WHERE km2 > 0 AND daterange(a.valid_from, a.valid_to) @> coalesce(make_date(year, 12, 31), current_date)
    )
    SELECT sum(share * figure), sum(share * (1 - share) * figure), sum(area_km2), sum(area_km2) / sum(share)
    INTO total, in_doubt, known_km2, grain_km2
    FROM part, conflict_store.own_figure(layer_sum.layer, variable, code, year) AS figure WHERE figure IS NOT NULL;
END $$;

-- NULL where nothing that is loaded is fine enough. shape comes from as_polygons.
CREATE OR REPLACE FUNCTION conflict_store.count_people(c conflict_store.census, shape geometry, year integer,
    other_than text DEFAULT NULL)
RETURNS conflict_store.headcount LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    km2_per_degree2 CONSTANT float8 := 12364;
    candidate record;
    counted record;
BEGIN
    FOR candidate IN
        SELECT r.variable, r.year FROM conflict_store.raster AS r
        WHERE r.variable = ANY (c.variables) AND (r.loaded_at > c.as_of) IS NOT TRUE GROUP BY 1, 2
        ORDER BY conflict_store.year_rank(r.year, count_people.year), min(r.cell_width),
            array_position(c.variables, r.variable)
    LOOP
        counted := conflict_store.trusted_sum(candidate.variable, candidate.year, shape, c.borders, as_of => c.as_of);
        IF counted.total IS NOT NULL THEN
            RETURN (counted.total, 'raster'::text, 'raster'::text, candidate.variable, candidate.year::integer,
                    1::float8, counted.cell_size * km2_per_degree2 * cosd(ST_Y(ST_Centroid(shape))));
        END IF;
        EXIT WHEN c.is_quick;
    END LOOP;
    FOR candidate IN
        SELECT layer, variable FROM unnest(c.layers) WITH ORDINALITY AS l (layer, n),
               unnest(c.variables) WITH ORDINALITY AS v (variable, m)
        WHERE layer IS DISTINCT FROM other_than AND conflict_store.has_own(layer, variable, c.as_of) ORDER BY n, m
    LOOP
        counted := conflict_store.layer_sum(candidate.layer, candidate.variable, year, shape, c.borders);
        CONTINUE WHEN (counted.in_doubt <= 0.1 * counted.total) IS NOT TRUE;
        IF conflict_store.is_land_known(shape, counted.known_km2 / conflict.area_km2(shape) * ST_Area(shape),
            c.borders) THEN
            RETURN (counted.total, candidate.layer, candidate.layer, candidate.variable, year, 1::float8,
                counted.grain_km2);
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.unit_shape(unit text, unit_id bigint, OUT code text, OUT area_km2 float8,
    OUT geom geometry)
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF unit = 'priogrid' THEN
        SELECT g.gid::text, g.area_km2, g.geom INTO code, area_km2, geom FROM conflict.priogrid AS g
        WHERE g.gid = unit_id;
    ELSIF unit = 'h3' THEN
        SELECT h.h3_cell, h.area_km2, h.geom INTO code, area_km2, geom FROM conflict.h3 AS h WHERE h.h3_id = unit_id;
    ELSE
        SELECT a.code, a.area_km2, a.geom INTO code, area_km2, geom FROM conflict.area AS a WHERE a.area_id = unit_id;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.within_cell(shape geometry, gid integer)
RETURNS geometry LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ST_Intersection(shape, (conflict_store.unit_shape('priogrid', gid)).geom);
END $$;

-- A unit's own figure gives its total. Anything finer then says only where in it they live, if that is wanted.
CREATE OR REPLACE FUNCTION conflict_store.count_unit(
    c conflict_store.census, unit text, unit_id bigint, year integer, is_placed boolean DEFAULT false)
RETURNS conflict_store.headcount LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    place record;
    own float8;
    counted conflict_store.headcount;
BEGIN
    IF c.variables = '{}' THEN
        RETURN NULL;
    END IF;
    place := conflict_store.unit_shape(unit, unit_id);
    SELECT figure INTO own
    FROM unnest(c.variables) WITH ORDINALITY AS v (variable, n),
        conflict_store.own_figure(unit, variable, place.code, year) AS figure
    WHERE figure IS NOT NULL AND conflict_store.has_own(unit, variable, c.as_of) ORDER BY n LIMIT 1;
    -- Most units of a world layer lie far from one country's raster.
    IF (own IS NULL OR is_placed) AND (c.layers <> '{}' OR EXISTS (
        SELECT FROM conflict_store.raster AS r WHERE conflict_store.raster_extent(r) && place.geom))
    THEN
        counted := conflict_store.count_people(c, conflict_store.as_polygons(place.geom), year, unit);
    END IF;
    IF own IS NOT NULL THEN
        IF counted.people > 0 THEN
            counted.scale := own / counted.people;
        ELSE
            counted.within := NULL;
            counted.grain_km2 := place.area_km2;
        END IF;
        counted.people := own;
        counted.origin := unit;
    END IF;
    RETURN counted;
END $$;

-- The people in a part of a counted shape. share is that part's of its area.
CREATE OR REPLACE FUNCTION conflict_store.people_in_part(c conflict_store.census, whole conflict_store.headcount,
    part geometry, share float8)
RETURNS float8 LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN CASE WHEN whole.people IS NULL THEN NULL
                WHEN share > 0.99999 THEN whole.people
                WHEN whole.within IS NULL OR share = 0 THEN whole.people * share
                ELSE least(whole.people, whole.scale * CASE whole.within
                    WHEN 'raster' THEN (conflict_store.raster_sum(whole.variable, whole.year,
                        conflict_store.as_polygons(part), c.as_of)).total
                    ELSE coalesce((conflict_store.layer_sum(whole.within, whole.variable, whole.year,
                        ST_UnaryUnion(part), c.borders)).total, 0)
                END) END;
END $$;
