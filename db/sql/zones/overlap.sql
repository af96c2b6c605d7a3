-- Where the zones of two actors overlap.

CALL conflict_store.declare_type('conflict.zone_overlap_row', 'A row of zone_overlap.', $$
    zone_overlap_id bigint: Key of the row: the fitted_zone_id of the first actor's zone.
    valid_from date: First day of the period. NULL for the static zones.
    valid_to date: The day after the period. NULL for the static zones.
    area_km2 float8: Square kilometres that lie in both zones.
    share float8: That area as a share of the first actor's zone.
    other_share float8: That area as a share of the other actor's zone.
    geom geometry(MultiPolygon, 4326)
$$);

-- The group of a fit that has a key or, in any case, a name. It must have a zone.
CREATE OR REPLACE FUNCTION conflict_store.named_group(fit conflict.zone_fit, name text)
RETURNS integer LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    matches CONSTANT conflict.zone_group[] := ARRAY(
        SELECT g FROM conflict.zone_group AS g
        WHERE g.fit_id = fit.fit_id AND (g.group_key = name OR lower(g.group_name) = lower(btrim(name))));
BEGIN
    IF cardinality(matches) = 0 THEN
        PERFORM conflict_store.refuse_unknown(format('%s of the fit %L', fit.grouping, fit.name), name, ARRAY(
            SELECT g.group_name FROM conflict.zone_group AS g WHERE g.fit_id = fit.fit_id));
    END IF;
    PERFORM conflict_store.require(count(*) = 1, format(
                '%s zones are named %L. Give the id of one: %s', count(*), name, string_agg(g.group_key, ', '))),
            conflict_store.require(min(g.outcome) = 'fitted', format('%s has no zone: %s', name, min(g.outcome)))
    FROM unnest(matches) AS g;
    RETURN (matches[1]).group_id;
END $$;

CREATE OR REPLACE FUNCTION conflict.zone_overlap(actor text, other_actor text, fit text DEFAULT 'actor')
RETURNS SETOF conflict.zone_overlap_row LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    settings CONSTANT conflict.zone_fit := conflict_store.require_fit(fit);
    own_id CONSTANT integer := conflict_store.named_group(settings, actor);
    other_id CONSTANT integer := conflict_store.named_group(settings, other_actor);
BEGIN
    RETURN QUERY
    SELECT a.fitted_zone_id, a.valid_from, a.valid_to, km2, least(km2 / a.area_km2, 1), least(km2 / b.area_km2, 1),
           shared::geometry(MultiPolygon, 4326)
    FROM conflict_store.zone_polygon AS a
    JOIN conflict_store.zone_polygon AS b
      ON coalesce(b.valid_from, '-infinity') = coalesce(a.valid_from, '-infinity') AND b.bound = a.bound,
    ST_Multi(ST_CollectionExtract(ST_Intersection(a.geom, b.geom), 3)) AS shared,
    coalesce(CASE WHEN NOT ST_IsEmpty(shared) THEN conflict.area_km2(shared) END, 0) AS km2
    WHERE a.group_id = own_id AND b.group_id = other_id AND a.bound = 'estimate'
    ORDER BY a.valid_from NULLS FIRST;
END $$;
COMMENT ON FUNCTION conflict.zone_overlap IS
    'Where the zones of two actors, by name or id, overlap: one row for their static zones, and one for each period in '
    'which both have a zone. The fit comes from `conflictgis zones fit --by actor`; any other fit''s groups serve too.';
