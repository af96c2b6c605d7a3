-- Conflict zones: the public tables and layers.

CALL conflict_store.describe('conflict.zone_fit', 'One row per named set of zones, with its settings.', $$
    fit_id: Key of the fit.
    name: Its name. The one named default fills zone and zone_period, and refresh keeps it up to date.
    grouping: What gets a zone of its own: dyad, conflict, type, country, event_type, actor, actor_1, actor_2 or all.
    step: Length of the dated zones' periods: day, month, year, or none.
    method: ocsvm (the one-class SVM), or a rival zoning: buffer, kde, grid, h3, admin, hull, svm or maxent.
    preset: default (kilometres on the sphere) or paper (Kikuta's min-max scaled degrees).
    weights: How deaths weigh an event: damped, raw or equal.
    max_precision: The coarsest geo_precision that was used.
    min_events: The fewest usable events that get a zone.
    replicates: Bootstrap replicates behind the lower and upper zones; 0 if there are none.
    seed: Seed of the random draws.
    trailing_days: If set, each period's zone rests only on the events of so many days before it.
    layer: The polygon layer of an admin zoning.
    dating: past (no dated zone uses a later event) or smoothed. NULL in a fit of 0.1.0: smoothed, unless it is trailing.
    km: The radius of a buffer zoning.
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
    dated_from: The day by which min_events had ended. Before it there is no dated zone. NULL in a smoothed fit.
$$);

CREATE OR REPLACE VIEW conflict.fitted_zone AS
SELECT p.fitted_zone_id, p.fit_id, f.name AS fit, p.group_id, g.group_key, g.group_name, g.dyad_id, p.bound,
       p.valid_from, p.valid_to, p.n_events, p.gamma, p.nu, p.area_km2, p.geom
FROM conflict_store.zone_polygon AS p
JOIN conflict.zone_group AS g ON g.group_id = p.group_id
JOIN conflict.zone_fit AS f ON f.fit_id = p.fit_id
WHERE conflict_store.require_current_fit(f.name, f.run_id, f.source);

CALL conflict_store.describe('conflict.fitted_zone',
    'Every polygon of every fit: static and dated, estimates and bounds.', $$
    fitted_zone_id: Key of the polygon, derived from its group, bound and first day.
    fit_id: The fit; see zone_fit.
    fit: Name of the fit.
    group_id: The group of events; see zone_group.
    group_key: The grouping's value as text, such as a dyad_id or an actor.
    group_name: Name of the dyad, conflict or other group.
    bound: estimate, or the lower or upper 95% zone.
    valid_from: First day of the period. NULL for a static zone.
    valid_to: The day after the period. NULL for a static zone.
    n_events: Events that the zone was fitted to: for a default dated zone, those of the last three years.
    gamma: The SVM's kernel exp(-gamma * distance^2): per square kilometre, or per scaled unit in the paper preset.
    nu: The SVM's limit on the share of the events' weight that lies outside.
$$);

CREATE OR REPLACE VIEW conflict.zone AS
SELECT fitted_zone_id AS zone_id, dyad_id, group_name AS dyad_name, n_events, gamma, nu, area_km2, geom,
       (SELECT least(sum(o.area_km2), z.area_km2) FROM conflict.zone_area AS o JOIN conflict.area AS a USING (area_id)
        WHERE o.zone_id = z.fitted_zone_id AND o.layer = (SELECT conflict_store.border_layer()) AND a.valid_to IS NULL
        HAVING count(*) > 0) AS land_km2
FROM conflict.fitted_zone AS z WHERE fit = 'default' AND bound = 'estimate' AND valid_from IS NULL;

CALL conflict_store.describe('conflict.zone', 'The static zone of each GED dyad with 10 or more usable events.', $$
    zone_id: Key of the zone, which stays the same when it is fitted again.
    dyad_name: Name of the dyad.
    n_events: Events that the zone was fitted to.
    gamma: The kernel's exp(-gamma * distance^2), per square kilometre.
    land_km2: The part of area_km2 that lies within the loaded countries' borders. NULL if it touches none of them.
    nu: The SVM's limit on the share of the events' weight that lies outside.
$$);

CREATE OR REPLACE VIEW conflict.zone_period AS
SELECT fitted_zone_id AS zone_period_id, dyad_id, group_name AS dyad_name, valid_from, valid_to, area_km2, geom
FROM conflict.fitted_zone WHERE fit = 'default' AND bound = 'estimate' AND valid_from IS NOT NULL;

CALL conflict_store.describe('conflict.zone_period',
    'A dyad''s zone on the last covered day of each period, from the events that had ended by then.', $$
    zone_period_id: Key of the row, derived from the dyad and the first day.
    dyad_name: Name of the dyad.
    valid_from: First day of the period.
    valid_to: The day after the period.
$$);

CREATE OR REPLACE FUNCTION conflict.land_km2(geom geometry) RETURNS float8
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT sum(o.area_km2)
    FROM (SELECT layer FROM conflict_store.border_layer() AS layer WHERE layer IS NOT NULL OFFSET 0) AS borders,
         conflict.overlay_area(land_km2.geom, borders.layer) AS o JOIN conflict.area AS a USING (area_id)
    WHERE a.valid_to IS NULL
$$;
COMMENT ON FUNCTION conflict.land_km2 IS
    'The square kilometres of a polygon, such as a zone of any fit, that lie within the loaded countries'' borders. '
    'NULL if it touches none of them.';

CREATE OR REPLACE FUNCTION conflict_store.find_fit(fit text) RETURNS conflict.zone_fit
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    settings conflict.zone_fit;
BEGIN
    SELECT * INTO settings FROM conflict.zone_fit AS f WHERE f.name = find_fit.fit;
    IF NOT FOUND THEN
        PERFORM conflict_store.require(false, format(
            'No zone fit is named %L. Run conflictgis zones fit, or pick one of: %s', fit,
            (SELECT coalesce(string_agg(name, ', ' ORDER BY name), 'none yet') FROM conflict.zone_fit)));
    END IF;
    RETURN settings;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.require_fit(fit text) RETURNS conflict.zone_fit
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    settings CONSTANT conflict.zone_fit := conflict_store.find_fit(fit);
BEGIN
    PERFORM conflict_store.require_current_fit(fit, settings.run_id, settings.source),
            conflict_store.traced('run', settings.run_id::text);
    RETURN settings;
END $$;
