-- Checking arguments, so that a mistake is an error and not an empty result that looks like an answer.

CREATE OR REPLACE FUNCTION conflict_store.require(condition boolean, message text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF condition IS NOT TRUE THEN
        RAISE invalid_parameter_value USING MESSAGE = message;
    END IF;
END $$;

-- Tells an export, which sets conflictgis.trace, of a selection or layer that it has to cite.
CREATE OR REPLACE FUNCTION conflict_store.traced(kind text, name text) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
    IF current_setting('conflictgis.trace', true) = 'on' THEN
        RAISE NOTICE 'conflictgis uses' USING DETAIL = jsonb_build_object(kind, name);
    END IF;
    RETURN name;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.trace_variable(layer text, variable text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN conflict_store.traced('variable', layer || '.' || variable);

CREATE OR REPLACE FUNCTION conflict_store.require_layer(layer text) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT conflict_store.traced('layer', layer);
    SELECT conflict_store.require(
        bool_or(l.layer = require_layer.layer),
        format('No layer is named %L. Loaded layers: %s', require_layer.layer,
               coalesce(string_agg(l.layer, ', ' ORDER BY l.layer), 'none')))
    FROM conflict.layer AS l
$$;

-- A list argument that is left out has the default '{*}' or '{-1}', and becomes NULL here, for no limit. NULL itself
-- cannot mean that, since it is what array_agg gives when it finds nothing.
CREATE OR REPLACE FUNCTION conflict_store.given(argument text, list anyarray) RETURNS anyarray
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF list IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            '%s is NULL, as array_agg is when it finds no row. Give a list, or leave the argument out to take all',
            argument);
    END IF;
    RETURN CASE WHEN cardinality(list) <> 1 THEN list WHEN list::text NOT IN ('{*}', '{-1}') THEN list END;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.letter_pairs(name text) RETURNS text[] LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY(SELECT DISTINCT substr(' ' || lower(name) || ' ', n, 2) FROM generate_series(1, length(name) + 1) AS n);

-- Stops on a name that is none of the known ones, and offers those that share the most pairs of letters with it.
CREATE OR REPLACE FUNCTION conflict_store.refuse_unknown(kind text, name text, known text[]) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT conflict_store.require(false, format(
        'No %s is named %L. %s', kind, left(name, 200),
        coalesce('The nearest: ' || string_agg(candidate, '; '), 'There are none')))
    FROM (
        SELECT candidate
        FROM (SELECT DISTINCT unnest(known) AS candidate) AS listed,
             conflict_store.letter_pairs(left(name, 200)) AS wanted, conflict_store.letter_pairs(candidate) AS pairs
        WHERE candidate IS NOT NULL
        ORDER BY strpos(lower(candidate), lower(name)) > 0 DESC,
                 (SELECT count(*) FROM unnest(pairs) AS pair WHERE pair = ANY (wanted))::float8
                 / (cardinality(pairs) + cardinality(wanted)) DESC, candidate
        LIMIT 5
    ) AS nearest
$$;
