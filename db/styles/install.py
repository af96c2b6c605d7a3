"""Keeping the default styles in public.layer_styles, where QGIS looks for them."""

import psycopg

from conflictgis.db.query import Connection, scalar
from conflictgis.db.styles.catalogue import STYLES


def install_styles(connection: Connection) -> str | None:
    """None on success, else why not. Styles are a nicety, so a closed `public` must stop nothing."""
    qml = [style.qml() for style in STYLES.values()]
    try:
        with connection.transaction():
            connection.execute("CALL conflict_store.install_styles(%s, %s)", [list(STYLES), qml])
    except (psycopg.ProgrammingError, psycopg.NotSupportedError, psycopg.IntegrityError) as error:
        return (
            f"The default QGIS styles are not in public.layer_styles ({error.diag.message_primary}). "
            "A project from `conflictgis qgis` has them all the same."
        )
    return None


def remove_styles(connection: Connection) -> None:
    """Drop the table if it holds only our styles, so that a restore can bring its own."""
    query = """
        SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = to_regclass('public.layer_styles')
    """
    if scalar(connection, query) and not scalar(
        connection,
        "SELECT count(*) FROM public.layer_styles WHERE NOT conflict_store.is_our_style(description, styleqml)",
    ):
        connection.execute("DROP TABLE public.layer_styles")
