-- Asking whether a place is in a zone.

-- The score of analytics/zones/recent.py on any day, with its constants. It is 1 on the edge of the zone.
-- A node is a point of the 0.05 degree lattice: its row from the south pole times 7200, plus its column.
CREATE OR REPLACE FUNCTION conflict_store.recent_score(group_id integer, lon float8, lat float8, on_date date)
RETURNS float8 LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    reach_km CONSTANT float8 := 75;
    half_life_days CONSTANT float8 := 365;
    horizon_days CONSTANT integer := 1096;
    decay_at_horizon CONSTANT float8 := 0.5 ^ (horizon_days / half_life_days);
    today CONSTANT integer := on_date - DATE '1970-01-01';
    own_row CONSTANT integer := round((lat + 90) * 20);
    own_column CONSTANT integer := round((lon + 180) * 20)::integer % 7200;
    columns_in_reach CONSTANT integer := 20 * conflict_store.longitude_reach(lat,
        conflict_store.radius_degrees(reach_km)) + 2;
BEGIN
    RETURN coalesce((
        SELECT y.scales[date_part('doy', on_date)] * (
            SELECT sum(ln(1 + place.weight) * greatest((1 + (km / y.length_km) ^ 2) ^ -1.5 - kernel_at_reach, 0))
            FROM (SELECT node, sum(weight * (0.5 ^ ((today - day) / half_life_days) - decay_at_horizon))
                               / (1 - decay_at_horizon) AS weight
                  FROM (SELECT unnest(y.nodes[a:b]) AS node, unnest(y.days[a:b]) AS day,
                               unnest(y.weights[a:b]) AS weight) AS event
                  WHERE day BETWEEN today - horizon_days AND today
                    AND abs(abs(node % 7200 - own_column) - 3600) >= 3600 - columns_in_reach
                  GROUP BY node) AS place,
            LATERAL (SELECT conflict.haversine_km(lon, lat, node % 7200 * 0.05::float8 - 180,
                                                  node / 7200 * 0.05::float8 - 90) AS km) AS distance)
        FROM conflict_store.zone_year AS y,
        -- The events are in order of row, and those over 14 rows away are out of reach.
        LATERAL (SELECT width_bucket((own_row - 14) * 7200 - 1, y.nodes) + 1 AS a,
                        width_bucket((own_row + 15) * 7200, y.nodes) AS b,
                        (1 + (reach_km / y.length_km) ^ 2) ^ -1.5 AS kernel_at_reach OFFSET 0) AS near
        WHERE y.group_id = recent_score.group_id AND y.year = date_part('year', on_date)::integer), 0);
END $$;

-- A smoothed model's score, which is 1 on the edge of the zone, and 0 before or after the group's events.
CREATE OR REPLACE FUNCTION conflict_store.smoothed_score(group_id integer, lon float8, lat float8, on_date date)
RETURNS float8 LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (
        SELECT coalesce(sum(v.coefficient * exp(-least(
                   (v.x - p.x) * (v.x - p.x) + (v.y - p.y) * (v.y - p.y) + (v.z - p.z) * (v.z - p.z)
                   + (v.t - p.t) * (v.t - p.t), 50))), 0)
        FROM conflict_store.zone_model AS m,
        LATERAL (SELECT coalesce(6371.0088 / m.length_km * cosd(lat) * cosd(lon), lon / m.length_longitude) AS x,
                        coalesce(6371.0088 / m.length_km * cosd(lat) * sind(lon), lat / m.length_latitude) AS y,
                        coalesce(6371.0088 / m.length_km * sind(lat), 0) AS z,
                        (on_date - DATE '1970-01-01') / m.length_days AS t OFFSET 0) AS p,
        -- Support vectors are in order of time, and those over 3.5 lengths away add nothing.
        LATERAL (SELECT width_bucket(p.t - 3.5, m.t) + 1 AS a, width_bucket(p.t + 3.5, m.t) AS b OFFSET 0) AS near,
        LATERAL (SELECT unnest(m.x[a:b]) AS x, unnest(m.y[a:b]) AS y, unnest(m.z[a:b]) AS z, unnest(m.t[a:b]) AS t,
                        unnest(m.coefficient[a:b]) AS coefficient) AS v
        WHERE m.group_id = smoothed_score.group_id AND on_date BETWEEN m.first_date AND m.last_date);
END $$;

-- Whether a place touches a group's polygon of the period that starts on a day, or its static one for NULL.
CREATE OR REPLACE FUNCTION conflict_store.touches_zone(group_id integer, valid_from date, place geometry)
RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN EXISTS (SELECT FROM conflict_store.zone_polygon AS p
                   WHERE p.fitted_zone_id = conflict_store.zone_key(touches_zone.group_id, 'estimate',
                       touches_zone.valid_from)
                     AND ST_Intersects(p.geom, place) IS TRUE);
END $$;

-- Outside a zone that was fitted to the events of some days means nothing, unless the source looked on those days.
CREATE OR REPLACE FUNCTION conflict_store.outside_or_unknown(fit conflict.zone_fit, place geometry, first_day date,
    last_day date)
RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE
RETURN conflict_store.fit_knows(fit, place, first_day, false) OR conflict_store.fit_knows(fit, place, last_day, false);

CREATE OR REPLACE FUNCTION conflict_store.in_dated_zone(
    fit conflict.zone_fit, zoned conflict.zone_group, place geometry, on_date date)
RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    step CONSTANT interval := '1 ' || fit.step;
    period_start CONSTANT date := date_trunc(fit.step, on_date::timestamp);
    -- The day after the latest period that had ended by on_date.
    ended_to CONSTANT date := date_trunc(fit.step, (on_date + 1)::timestamp);
BEGIN
    IF on_date < zoned.dated_from THEN
        RETURN NULL;
    ELSIF fit.dating = 'past' AND fit.trailing_days IS NOT NULL THEN
        RETURN conflict_store.touches_zone(zoned.group_id, period_start, place)
               OR conflict_store.outside_or_unknown(fit, place, period_start - fit.trailing_days, period_start - 1);
    ELSIF fit.dating = 'past' AND fit.method <> 'ocsvm' THEN
        -- A rival's zone rests on all the events of its period.
        RETURN CASE WHEN ended_to > zoned.dated_from THEN
            conflict_store.touches_zone(zoned.group_id, (ended_to - step)::date, place)
            OR conflict_store.outside_or_unknown(fit, place, (ended_to - step)::date, ended_to - 1) END;
    ELSIF fit.step = 'day' OR fit.trailing_days IS NOT NULL OR fit.method <> 'ocsvm' THEN
        RETURN conflict_store.touches_zone(zoned.group_id, period_start, place);
    ELSIF ST_GeometryType(place) <> 'ST_Point' THEN
        RAISE invalid_parameter_value USING MESSAGE =
            'With a date, in_zone takes a point. Join other shapes to zone_period, or fit with --step day';
    ELSIF fit.dating IS DISTINCT FROM 'past' THEN
        RETURN conflict_store.touches_zone(zoned.group_id, period_start, place)
               AND conflict_store.smoothed_score(zoned.group_id, ST_X(place), ST_Y(place), on_date) >= 1;
    ELSIF ended_to = on_date + 1 THEN
        RETURN conflict_store.touches_zone(zoned.group_id, period_start, place);
    END IF;
    RETURN conflict_store.recent_score(zoned.group_id, ST_X(place), ST_Y(place), on_date) >= 1;
END $$;

CREATE OR REPLACE FUNCTION conflict.in_group_zone(
    group_key text, geom geometry, on_date date DEFAULT NULL, fit text DEFAULT 'default')
RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    settings CONSTANT conflict.zone_fit := conflict_store.require_fit(fit);
    place CONSTANT geometry := conflict_store.in_degrees(geom);
    zoned conflict.zone_group;
BEGIN
    SELECT * INTO zoned FROM conflict.zone_group AS g
    WHERE g.fit_id = settings.fit_id AND g.group_key = in_group_zone.group_key AND g.outcome = 'fitted';
    IF NOT FOUND OR place IS NULL THEN
        RETURN NULL;
    ELSIF on_date IS NULL THEN
        RETURN conflict_store.fit_knows(settings, place, NULL,
            conflict_store.touches_zone(zoned.group_id, NULL, place));
    ELSIF settings.step = 'none' THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'The fit %L has no dated zones. Leave out the date, or fit it with --step year', fit);
    END IF;
    RETURN conflict_store.fit_knows(settings, place, on_date,
        conflict_store.in_dated_zone(settings, zoned, place, on_date));
END $$;
COMMENT ON FUNCTION conflict.in_group_zone IS
    'As in_zone, for a fit of any grouping. group_key is the conflict_id, actor or other value, as text.';

CREATE OR REPLACE FUNCTION conflict.in_zone(
    dyad_id bigint, geom geometry, on_date date DEFAULT NULL, fit text DEFAULT 'default')
RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    -- The default fit is always by dyad.
    IF fit <> 'default' AND (conflict_store.require_fit(fit)).grouping <> 'dyad' THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'The fit %L is not by dyad. Use conflict.in_group_zone', fit);
    END IF;
    RETURN conflict.in_group_zone(dyad_id::text, geom, on_date, fit);
END $$;
COMMENT ON FUNCTION conflict.in_zone IS
    'Whether a geometry touches a dyad''s static zone or, given a date, whether a point is in its zone on that '
    'day. NULL if the dyad has no fitted zone, or had too few events by then, or where the source did not look.';
