-- Conflict zones: the public layers, and asking whether a place is in one.

CALL conflict_store.describe('conflict.zone_fit', 'One row per named set of zones, with its settings.', $$
    fit_id: Key of the fit.
    name: Its name. The one named default fills zone and zone_period, and refresh keeps it up to date.
    grouping: What gets a zone of its own: dyad, conflict, type, country, event_type, actor_1, actor_2 or all.
    step: Length of the dated zones' periods: day, month, year, or none.
    method: ocsvm (the one-class SVM), or a rival zoning: grid, h3, admin, hull, svm or maxent.
    preset: default (kilometres on the sphere) or paper (Kikuta's min-max scaled degrees).
    weights: How deaths weigh an event: damped, raw or equal.
    max_precision: The coarsest geo_precision that was used.
    min_events: The fewest usable events that get a zone.
    replicates: Bootstrap replicates behind the lower and upper zones; 0 if there are none.
    seed: Seed of the random draws.
    trailing_days: If set, each period's zone rests only on the events of so many days before it.
    layer: The polygon layer of an admin zoning.
    run_id: The run that last brought the fit up to date; see run.
$$);

CALL conflict_store.describe('conflict.zone_group', 'Every group of events in a fit, also those that got no zone.', $$
    group_id: Key of the group. In the default fit it is the dyad_id.
    fit_id: The fit; see zone_fit.
    group_key: The grouping's value as text, such as a dyad_id or an actor.
    group_name: Name of the dyad, conflict or other group.
    n_events: Events precise enough to be used.
    n_imprecise: Events left out because their place is coarser than max_precision.
    outcome: fitted, too few events, placeholder (an unidentified XXX actor) or failed.
    message: Why it failed.
    fingerprint: Hash of its events and the settings, which tells whether it needs fitting again.
$$);

CREATE OR REPLACE VIEW conflict.fitted_zone AS
SELECT p.fitted_zone_id, p.fit_id, f.name AS fit, p.group_id, g.group_key, g.group_name, g.dyad_id, p.bound,
       p.valid_from, p.valid_to, p.n_events, p.gamma, p.nu, p.area_km2, p.geom
FROM conflict_store.zone_polygon AS p
JOIN conflict.zone_group AS g ON g.group_id = p.group_id
JOIN conflict.zone_fit AS f ON f.fit_id = p.fit_id;

CALL conflict_store.describe('conflict.fitted_zone', 'Every polygon of every fit: static and dated, estimates and bounds.', $$
    fitted_zone_id: Key of the polygon, derived from its group, bound and first day.
    fit_id: The fit; see zone_fit.
    fit: Name of the fit.
    group_id: The group of events; see zone_group.
    group_key: The grouping's value as text, such as a dyad_id or an actor.
    group_name: Name of the dyad, conflict or other group.
    bound: estimate, or the lower or upper 95% zone.
    valid_from: First day of the period. NULL for a static zone.
    valid_to: The day after the period. NULL for a static zone.
    n_events: Events that the zone was fitted to.
    gamma: The kernel's exp(-gamma * distance^2): per square kilometre, or per scaled unit in the paper preset.
    nu: The SVM's limit on the share of the events' weight that lies outside.
$$);

CREATE OR REPLACE VIEW conflict.zone AS
SELECT fitted_zone_id AS zone_id, dyad_id, group_name AS dyad_name, n_events, gamma, nu, area_km2, geom
FROM conflict.fitted_zone WHERE fit = 'default' AND bound = 'estimate' AND valid_from IS NULL;

CALL conflict_store.describe('conflict.zone', 'The static zone of each GED dyad with 10 or more usable events.', $$
    zone_id: Key of the zone, which stays the same when it is fitted again.
    dyad_name: Name of the dyad.
    n_events: Events that the zone was fitted to.
    gamma: The kernel's exp(-gamma * distance^2), per square kilometre.
    nu: The SVM's limit on the share of the events' weight that lies outside.
$$);

CREATE OR REPLACE VIEW conflict.zone_period AS
SELECT fitted_zone_id AS zone_period_id, dyad_id, group_name AS dyad_name, valid_from, valid_to, area_km2, geom
FROM conflict.fitted_zone WHERE fit = 'default' AND bound = 'estimate' AND valid_from IS NOT NULL;

CALL conflict_store.describe('conflict.zone_period',
    'Everywhere that was in a dyad''s zone on some day of a period. Later events shape it too.', $$
    zone_period_id: Key of the row, derived from the dyad and the first day.
    dyad_name: Name of the dyad.
    valid_from: First day of the period.
    valid_to: The day after the period.
$$);

CREATE OR REPLACE FUNCTION conflict_store.require_fit(fit text) RETURNS conflict.zone_fit
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    settings conflict.zone_fit;
BEGIN
    SELECT * INTO settings FROM conflict.zone_fit AS f WHERE f.name = require_fit.fit;
    IF NOT FOUND THEN
        PERFORM conflict_store.require(false, format(
            'No zone fit is named %L. Run conflictgis zones fit, or pick one of: %s', fit,
            (SELECT coalesce(string_agg(name, ', ' ORDER BY name), 'none yet') FROM conflict.zone_fit)));
    END IF;
    PERFORM conflict_store.traced('run', settings.run_id::text);
    RETURN settings;
END $$;

-- A dated model's score, which is 1 on the edge of the zone, and 0 before or after the group's events.
CREATE OR REPLACE FUNCTION conflict_store.dated_score(group_id integer, lon float8, lat float8, on_date date)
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
        WHERE m.group_id = dated_score.group_id AND m.is_dated AND on_date BETWEEN m.first_date AND m.last_date);
END $$;

CREATE OR REPLACE FUNCTION conflict.in_group_zone(
    group_key text, geom geometry, on_date date DEFAULT NULL, fit text DEFAULT 'default')
RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    place CONSTANT geometry := conflict_store.in_degrees(geom);
    zone record;
BEGIN
    IF on_date IS NULL THEN
        SELECT (SELECT ST_Intersects(p.geom, place) FROM conflict_store.zone_polygon AS p
                WHERE p.fitted_zone_id = g.group_id) AS is_inside INTO zone
        FROM conflict.zone_group AS g
        WHERE g.fit_id = (SELECT f.fit_id FROM conflict.zone_fit AS f WHERE f.name = in_group_zone.fit)
          AND g.group_key = in_group_zone.group_key AND g.outcome = 'fitted';
    ELSE
        SELECT g.group_id, f.step,
               f.step <> 'day' AND f.method = 'ocsvm' AND f.trailing_days IS NULL AS needs_model,
               (SELECT ST_Intersects(p.geom, place) FROM conflict_store.zone_polygon AS p
                WHERE p.group_id = g.group_id AND p.bound = 'estimate'
                  AND p.valid_from = date_trunc(nullif(f.step, 'none'), on_date::timestamp)::date) AS is_inside
        INTO zone
        FROM conflict.zone_fit AS f JOIN conflict.zone_group AS g USING (fit_id)
        WHERE f.name = in_group_zone.fit AND g.group_key = in_group_zone.group_key AND g.outcome = 'fitted';
    END IF;
    IF NOT FOUND OR place IS NULL THEN
        PERFORM conflict_store.require_fit(fit);
        RETURN NULL;
    ELSIF on_date IS NULL THEN
        RETURN zone.is_inside IS TRUE;
    ELSIF zone.step = 'none' THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'The fit %L has no dated zones. Leave out the date, or fit it with --step year', fit);
    ELSIF zone.needs_model AND ST_GeometryType(place) <> 'ST_Point' THEN
        RAISE invalid_parameter_value USING MESSAGE =
            'With a date, in_zone takes a point. Join other shapes to zone_period, or fit with --step day';
    ELSIF zone.needs_model AND zone.is_inside THEN
        RETURN conflict_store.dated_score(zone.group_id, ST_X(place), ST_Y(place), on_date) >= 1;
    END IF;
    RETURN zone.is_inside IS TRUE;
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
    'day. NULL if the dyad has no fitted zone.';
