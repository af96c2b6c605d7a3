-- What a fit can say: no "outside" where its source did not look.

CREATE OR REPLACE FUNCTION conflict_store.fit_knows(fit conflict.zone_fit, place geometry, on_date date,
    is_inside boolean)
RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    selection conflict_store.selection;
    days datemultirange;
BEGIN
    IF is_inside IS NULL OR (is_inside AND on_date IS NULL) THEN
        RETURN is_inside;
    END IF;
    selection := conflict_store.selection(fit.source);
    IF conflict_store.is_covered(selection, NULL, daterange(on_date, on_date + 1)) THEN
        RETURN is_inside;
    END IF;
    days := conflict_store.days_covered_at(selection, place, on_date);
    -- A zone is evidence in itself where the country is unknown, as long as the source was looking that day.
    RETURN CASE WHEN days && daterange(on_date, on_date + 1) THEN is_inside
                WHEN is_inside AND conflict_store.covered_anywhere(selection) @> on_date
                     AND conflict_store.country_at(selection, ST_PointOnSurface(place), on_date) IS NULL THEN true END;
END $$;
