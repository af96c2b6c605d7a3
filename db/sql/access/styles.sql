-- QGIS's table of styles. The styles themselves are in db/styles/catalogue.py.

CREATE OR REPLACE FUNCTION conflict_store.style_description(qml text)
RETURNS text LANGUAGE sql IMMUTABLE
RETURN 'Default of conflictgis, ' || left(encode(sha256(convert_to(qml, 'UTF8')), 'hex'), 12);

-- The description holds a checksum, so a style that a user saves over ours becomes theirs.
CREATE OR REPLACE FUNCTION conflict_store.is_our_style(description text, qml anyelement)
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(description = conflict_store.style_description(qml::text), false)
$$;

CREATE OR REPLACE PROCEDURE conflict_store.install_styles(layers text[], qml text[])
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    companion name;
BEGIN
    IF to_regclass('public.layer_styles') IS NULL THEN
        CREATE TABLE public.layer_styles (
            id serial PRIMARY KEY, f_table_catalog varchar, f_table_schema varchar, f_table_name varchar,
            f_geometry_column varchar, stylename text, styleqml xml, stylesld xml, useasdefault boolean,
            description text, owner varchar(63) DEFAULT current_user, ui xml,
            update_time timestamp DEFAULT current_timestamp, type varchar);
    ELSIF NOT EXISTS (SELECT FROM pg_attribute
                      WHERE attrelid = 'public.layer_styles'::regclass AND attname = 'type') THEN
        ALTER TABLE public.layer_styles ADD type varchar;
    END IF;

    DELETE FROM public.layer_styles AS s
    WHERE s.f_table_schema = 'conflict' AND conflict_store.is_our_style(s.description, s.styleqml);

    INSERT INTO public.layer_styles (f_table_catalog, f_table_schema, f_table_name, f_geometry_column, stylename,
                                     styleqml, useasdefault, description, type)
    SELECT current_database(), 'conflict', ours.layer, g.f_geometry_column, 'conflictgis', ours.qml::xml,
           theirs.has_default IS NOT TRUE, conflict_store.style_description(ours.qml),
           CASE WHEN g.type LIKE '%POINT' THEN 'Point' WHEN g.type LIKE '%POLYGON' THEN 'Polygon' ELSE 'Line' END
    FROM unnest(install_styles.layers, install_styles.qml) AS ours (layer, qml)
    JOIN geometry_columns AS g ON (g.f_table_schema, g.f_table_name) = ('conflict', ours.layer),
    LATERAL (SELECT bool_or(s.useasdefault) AS has_default, bool_or(s.stylename = 'conflictgis') AS has_our_name
             FROM public.layer_styles AS s
             WHERE (s.f_table_catalog, s.f_table_schema, s.f_table_name)
                   = (current_database(), 'conflict', ours.layer)) AS theirs
    WHERE theirs.has_our_name IS NOT TRUE;

    FOR companion IN
        SELECT rolname FROM pg_roles WHERE rolname IN (current_user || '_reader', current_user || '_loader')
    LOOP
        EXECUTE format('GRANT SELECT ON public.layer_styles TO %I', companion);
    END LOOP;
END $$;
