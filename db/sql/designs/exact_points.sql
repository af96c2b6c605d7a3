-- The events that the designs here can use, which turn on a few days and kilometres.

-- Locations of events that began and ended on one day. With only_first, one for each event.
CREATE OR REPLACE FUNCTION conflict_store.exact_points(
    selection conflict_store.selection, max_precision integer, only_first boolean)
RETURNS conflict_store.points
LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    points conflict_store.points;
BEGIN
    PERFORM conflict_store.require_window(0, 0, max_precision);
    SELECT array_agg(longitude), array_agg(latitude), array_agg(day), array_agg(day), array_agg(location_id),
           array_agg(event_id)
    INTO points FROM (
        SELECT DISTINCT ON (l.event_id, CASE WHEN NOT only_first THEN l.location_id END)
               l.*, conflict_store.day_number(l.event_date_start) AS day
        FROM conflict_store.locations(selection) AS l
        WHERE l.geo_precision <= exact_points.max_precision AND l.event_date_start = l.event_date_end
          AND coalesce(l.date_precision, 1) = 1
        ORDER BY l.event_id, CASE WHEN NOT only_first THEN l.location_id END, l.location_id) AS exact;
    RETURN points;
END $$;

-- A publisher's or a kept column of the selected events, as text.
CREATE OR REPLACE FUNCTION conflict_store.column_values(selection conflict_store.selection, column_name text)
RETURNS TABLE (event_id bigint, value text) LANGUAGE plpgsql STABLE SET DateStyle = 'ISO' SET jit = off AS $$
DECLARE
    names CONSTANT text[] := conflict_store.spellings('column', ARRAY[column_name], ARRAY(
        SELECT c.name FROM conflict_store.stored_columns(selection.release_ids) AS c));
BEGIN
    RETURN QUERY EXECUTE format(
        'SELECT l.event_id, cell.value FROM conflict_store.locations($1) AS l JOIN (%s) AS cell USING (release_id, record_number) '
        'WHERE l.is_first', conflict_store.cells_query(selection.release_ids, names))
    USING selection;
END $$;
