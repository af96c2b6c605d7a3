-- The current events of all sources.

CALL conflict_store.publish('event', $$
SELECT l.event_id, l.source, l.source_event_id, l.release_id, l.is_candidate, l.event_date_start AS date_start,
       l.event_date_end AS date_end, l.date_precision, l.region, l.country, l.gw_code, l.event_type,
       l.type_of_violence, l.dyad_id, l.conflict_id, l.actor_1, l.actor_2, l.n_locations,
       l.event_deaths AS deaths
FROM conflict_store.location AS l WHERE l.is_first
$$, selected => 'selected_events');

CALL conflict_store.describe('conflict.event', 'One row per current event, of every source.', $$
    event_id: Key of the event, derived from the publisher's id. For GED it is that id.
    source: The data set: ged, scad, acled, icews, or the name under which it was loaded.
    source_event_id: The publisher's id of the event.
    release_id: The loaded file that the row comes from; see release.
    is_candidate: Whether the data is provisional, as UCDP's monthly candidate files are.
    date_start: First day.
    date_end: Last day, inclusive. In GED the two dates bound an uncertain day and are not a duration.
    date_precision: GED's scale: 1 the day, 2 up to six days, 3 the week, 4 the month, 5 longer.
    region: The source's world region.
    country: The country as the source codes it.
    gw_code: Gleditsch-Ward code of the country.
    event_type: The source's kind of event, in words.
    type_of_violence: GED's type: 1 state-based, 2 non-state, 3 one-sided.
    dyad_id: The pair of actors; see dyad. For GED it is dyad_new_id.
    conflict_id: The conflict. For GED it is conflict_new_id.
    actor_1: The first side, or the actor.
    actor_2: The second side, or the target.
    n_locations: Number of the event's rows in event_location.
    deaths: Deaths, counted once per event. NULL where unknown.
$$);

CALL conflict_store.publish('event_location', $$
SELECT location_id, event_id, source, source_event_id, release_id, region, country, gw_code, date_start,
       date_end, date_end + 1 AS valid_to, date_precision, event_type, type_of_violence, dyad_id, conflict_id,
       actor_1, actor_2, longitude, latitude, geo_precision, is_centroid, priogrid_gid, h3_cell, deaths_share,
       geom
FROM conflict_store.location AS l WHERE true
$$, selected => 'selected_locations');

CALL conflict_store.describe('conflict.event_location', 'One row per current event and place where it happened.', $$
    location_id: Key of the event-location pair, derived from the publisher's ids.
    valid_to: The day after the last one, for time sliders and half-open ranges.
    longitude: Degrees east, WGS 84.
    latitude: Degrees north, WGS 84.
    geo_precision: GED's scale: 1 exact, 2 within 25 km, 3 district, 4 province, 5 a line or loose area, 6 country, 7 at sea or in the air.
    is_centroid: Whether the event is coded as nationwide or of unknown place.
    priogrid_gid: The PRIO-GRID cell of the point, whatever its precision.
    h3_cell: The H3 cell at resolution 5, as text.
    deaths_share: The event's deaths divided evenly among its locations, so that a sum is right.
    geom: The geometry, in EPSG:4326.
$$);

CREATE OR REPLACE VIEW conflict.dyad AS
SELECT DISTINCT ON (d.dyad_id)
       d.dyad_id, r.source, d.name, d.conflict_id, d.conflict_name, d.type_of_violence, d.is_placeholder
FROM conflict_store.dyad AS d JOIN conflict_store.ranked_release AS r USING (release_id)
WHERE r.is_active
ORDER BY d.dyad_id, r.rank DESC;

CALL conflict_store.describe('conflict.dyad', 'Pairs of actors, as the highest active release names them.', $$
    name: Name of the dyad.
    conflict_name: Name of its conflict.
    is_placeholder: Whether a side is one of the unidentified XXX actors of candidate data.
$$);
