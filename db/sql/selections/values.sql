-- The values of a selection's keys. Each function gives NULL where its key is absent.

-- One value or a list. An empty list chooses nothing, and null is an error: neither ever means all.
CREATE OR REPLACE FUNCTION conflict_store.listed(limits jsonb, key text)
RETURNS text[] LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    value CONSTANT jsonb := limits -> key;
BEGIN
    IF value IS NULL THEN
        RETURN NULL;
    ELSIF jsonb_typeof(value) IN ('string', 'number', 'boolean') THEN
        RETURN ARRAY[value #>> '{}'];
    END IF;
    PERFORM conflict_store.require(jsonb_typeof(value) = 'array', format(
        '"%s" is %s. Give a value or a list, or leave the key out to take all', key, left(value::text, 80)));
    RETURN array_remove(ARRAY(SELECT jsonb_array_elements_text(value)), NULL);
END $$;

-- Spreadsheets and data frames write 743 as 743.0.
CREATE OR REPLACE FUNCTION conflict_store.as_id(value text) RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN value ~ '^-?[0-9]{1,18}(\.0*)?$' THEN value::numeric::bigint END;

CREATE OR REPLACE FUNCTION conflict_store.listed_ids(limits jsonb, key text)
RETURNS bigint[] LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    texts CONSTANT text[] := conflict_store.listed(limits, key);
    ids bigint[];
BEGIN
    IF texts IS NOT NULL THEN
        ids := ARRAY(SELECT conflict_store.as_id(value) FROM unnest(texts) AS value);
        PERFORM conflict_store.require(array_position(ids, NULL) IS NULL, format(
            '"%s" takes whole numbers, not %L', key, left(texts[array_position(ids, NULL)], 80)));
    END IF;
    RETURN ids;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.whole_number(limits jsonb, key text, lowest integer, highest integer)
RETURNS integer LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    number CONSTANT bigint := conflict_store.as_id(limits ->> key);
BEGIN
    IF limits ? key THEN
        PERFORM conflict_store.require(number BETWEEN lowest AND highest, format(
            '"%s" must be a whole number from %s to %s', key, lowest, highest));
    END IF;
    RETURN number;
END $$;

-- The days of a year, a month or a day.
CREATE OR REPLACE FUNCTION conflict_store.named_days(limits jsonb, key text)
RETURNS daterange LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    part CONSTANT integer[] := regexp_match(
        limits ->> key, '^([12][0-9]{3})(?:-(1[0-2]|0?[1-9])(?:-([12][0-9]|3[01]|0?[1-9]))?)?$');
    first CONSTANT date := make_date(part[1], coalesce(part[2], 1), 1) + coalesce(part[3], 1) - 1;
BEGIN
    IF NOT limits ? key THEN
        RETURN NULL;
    END IF;
    PERFORM conflict_store.require(extract(day FROM first) = coalesce(part[3], 1), format(
        '"%s" is %s, which is not a date. Write it like 2024, 2024-03 or 2024-03-31', key,
            left((limits -> key)::text, 80)));
    RETURN daterange(first, (first + CASE WHEN part[2] IS NULL THEN '1 year' WHEN part[3] IS NULL THEN '1 month'
                                          ELSE '1 day' END::interval)::date);
END $$;

-- What two limits both allow.
CREATE OR REPLACE FUNCTION conflict_store.in_both(one anyarray, other anyarray)
RETURNS anyarray LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
    IF one IS NULL OR other IS NULL THEN
        RETURN coalesce(one, other);
    END IF;
    RETURN ARRAY(SELECT unnest(one) INTERSECT SELECT unnest(other));
END $$;

-- Coverage as a selection carries it, with the countries that share their days in one entry.
CREATE OR REPLACE FUNCTION conflict_store.packed_coverage(gw_codes smallint[], days datemultirange[])
RETURNS jsonb LANGUAGE sql STABLE PARALLEL SAFE SET DateStyle = 'ISO' AS $$
    SELECT coalesce(jsonb_agg(span), '[]') FROM (
        SELECT array_agg(c.gw_code) AS gw_codes, c.days FROM unnest(gw_codes, days) AS c (gw_code, days)
        WHERE NOT isempty(c.days) GROUP BY c.days
    ) AS span
$$;
