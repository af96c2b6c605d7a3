-- From the names on an event's two sides to actors. A lineup is a distinct pair of sides in a release and country,
-- and a mention is one actor in it.

CREATE OR REPLACE FUNCTION conflict_store.actor_kind(name text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN name ~* '^(civilian|citizen)s?( \(.*\))?$' THEN 'civilians'
            WHEN name ~* '^(protest[eo]r|rioter|demonstrator)s?( \(.*\))?$' THEN 'crowd'
            WHEN name ~* '^(XXX\d+$|(unidentified|unknown)\y|gunm[ae]n$)' THEN 'unidentified'
            ELSE 'organisation' END;

-- The members that a side's name lists. UCDP puts commas between them, but also has commas within brackets and in
-- three names of its actor list. Other sources use semicolons.
CREATE OR REPLACE FUNCTION conflict_store.named_members(source text, name text)
RETURNS text[] LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN regexp_split_to_array(name, CASE source
    WHEN 'ged' THEN ',(?![^(]*\))(?!\s*(?:ex-FAR|Peace and Justice|Baranja and Western Symria))' ELSE ';' END);

-- An actor without a publisher's id gets a key from its name, in the range of the other hashed keys.
CREATE OR REPLACE FUNCTION conflict_store.actor_key(source text, name text)
RETURNS bigint LANGUAGE sql STABLE PARALLEL SAFE
RETURN 1000000000000 + ('x'
    || left(encode(sha256(convert_to(source || ' ' || lower(name), 'UTF8')), 'hex'), 12))::bit(48)::bigint;

CREATE OR REPLACE PROCEDURE conflict_store.index_actors(release_id integer, source text)
    LANGUAGE sql SET jit = off AS $$
    WITH side AS MATERIALIZED (
        SELECT array_agg(l.lineup_id) AS lineup_ids, array_agg(l.gw_code) AS gw_codes, s.*,
               conflict_store.named_members(source, s.name) AS members, conflict_store.actor_kind(s.name) AS kind
        FROM conflict_store.lineup AS l,
             LATERAL (VALUES (1, l.actor_1_id, l.actor_1, l.partners_1), (2, l.actor_2_id, l.actor_2, l.partners_2))
                 AS s (side, publisher_id, name, partners)
        WHERE l.release_id = index_actors.release_id
        GROUP BY s.side, s.publisher_id, s.name, s.partners
    ), named AS (
        SELECT side.*, part.*, btrim(left(regexp_replace(part.text, '\s+', ' ', 'g'), 500)) AS actor
        FROM side, LATERAL (
            SELECT 1 AS rank, side.name AS text
            UNION ALL SELECT 2, unnest(members) WHERE cardinality(members) > 1
            UNION ALL SELECT 3, unnest(string_to_array(partners, ';'))
        ) AS part
    ), judged AS (
        SELECT DISTINCT ON (side, publisher_id, name, partners, lower(actor))
               lineup_ids, gw_codes, side, actor, rank = 1 AND publisher_id <> 0 AS is_numbered,
               CASE WHEN rank = 1 AND publisher_id <> 0 THEN publisher_id
                    ELSE conflict_store.actor_key(source, actor) END AS actor_id,
               CASE WHEN rank = 1 AND cardinality(members) > 1 THEN 'coalition' ELSE own_kind END AS kind,
               -- Beside victims or a crowd, a partner says who they were and not who fought.
               CASE WHEN rank = 1 THEN 'main'
                    WHEN rank = 3 AND (kind IN ('civilians', 'crowd') OR own_kind = 'civilians') THEN 'affiliation'
                    ELSE 'member' END AS role
        FROM named, conflict_store.actor_kind(actor) AS own_kind WHERE actor <> ''
        ORDER BY side, publisher_id, name, partners, lower(actor), rank
    )
    INSERT INTO conflict_store.mention
        (lineup_id, gw_code, side, actor_id, release_id, is_numbered, source, name, kind, role)
    SELECT unnest(lineup_ids), unnest(gw_codes), side, actor_id, index_actors.release_id, is_numbered, source, actor,
           kind, role
    FROM judged;
    ANALYZE conflict_store.mention;
$$;

-- The mentions in some releases, with the actor that each one means. A bare name, such as a coalition's member, means
-- the actor that has that name and a publisher's id, if there is just one: in the same country, or else anywhere.
CREATE OR REPLACE FUNCTION conflict_store.mentions(release_ids integer[])
RETURNS TABLE (
    release_id integer, lineup_id integer, source text, side smallint, role text, kind text, name text, actor_id bigint)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT m.release_id, m.lineup_id, m.source, m.side, m.role, m.kind, m.name,
           CASE WHEN m.is_numbered THEN m.actor_id ELSE coalesce((
               SELECT CASE WHEN count(DISTINCT k.actor_id) FILTER (WHERE k.gw_code = m.gw_code) = 1
                           THEN min(k.actor_id) FILTER (WHERE k.gw_code = m.gw_code)
                           WHEN min(k.actor_id) = max(k.actor_id) THEN min(k.actor_id) END
               FROM conflict_store.mention AS k
               WHERE k.is_numbered AND lower(k.name) = lower(m.name) AND k.source = m.source
                 AND k.release_id = ANY (release_ids)
           ), m.actor_id) END
    FROM conflict_store.mention AS m WHERE m.release_id = ANY (release_ids)
$$;

-- The same under one name for each actor: that of the highest release.
CREATE OR REPLACE FUNCTION conflict_store.lineup_actors(release_ids integer[])
RETURNS TABLE (lineup_id integer, source text, actor_id bigint, name text, kind text, side smallint, role text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT m.lineup_id, m.source, m.actor_id, first_value(m.name) OVER actor, first_value(m.kind) OVER actor, m.side,
           m.role
    FROM conflict_store.mentions(release_ids) AS m
    WINDOW actor AS (PARTITION BY m.source, m.actor_id
                     ORDER BY m.role = 'main' DESC, array_position(release_ids, m.release_id) DESC, m.name COLLATE "C")
$$;
