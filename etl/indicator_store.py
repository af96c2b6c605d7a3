"""Storing the values of variables that are in pg_temp.staged_value."""

from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.etl.indicator_layouts import IndicatorOptions


def store_values(connection: Connection, options: IndicatorOptions, variables: list[str]) -> int:
    connection.execute("SET LOCAL work_mem = '256MB'")
    scope = {"layer": options.layer, "variables": variables}
    is_in_file = """EXISTS (SELECT FROM pg_temp.staged_value AS s WHERE (s.variable, s.code, coalesce(s.year, 0))
                                                                    = (i.variable, i.code, coalesce(i.year, 0)))"""
    stored = "conflict.indicator AS i WHERE layer = %(layer)s AND variable = ANY (%(variables)s)"
    if options.replace is None:
        shrinking = f"""SELECT variable FROM (SELECT variable FROM {stored} AND NOT {is_in_file}) AS lost GROUP BY 1
                        HAVING 10 * count(*) > (SELECT count(*) FROM {stored} AND i.variable = lost.variable)"""
        if variable := scalar(connection, shrinking.encode(), scope):
            raise UsageError(
                f"The file lacks over a tenth of the stored values of {variable}. "
                "Give --add to keep them, --replace to drop them, or --prefix if it is another variable."
            )
    connection.execute(
        f"DELETE FROM {stored} AND {is_in_file if options.replace is False else 'true'}".encode(), scope
    )
    inserted = connection.execute("""
        INSERT INTO conflict.indicator SELECT * FROM pg_temp.staged_value ORDER BY variable COLLATE "C"
        ON CONFLICT DO NOTHING
    """).rowcount
    if inserted < scalar(connection, "SELECT count(*) FROM pg_temp.staged_value"):
        _refuse_disagreement(connection)
    connection.execute("ANALYZE conflict.indicator")
    return inserted


def _refuse_disagreement(connection: Connection) -> None:
    for variable, code, year in connection.execute(
        """SELECT variable, code, year FROM pg_temp.staged_value GROUP BY 1, 2, 3
           HAVING count(DISTINCT coalesce(value::text, label)) > 1 ORDER BY 1, 2, 3 LIMIT 1"""
    ):
        raise UsageError(
            f"The file has several values of {variable} for {code}{f' in {year}' if year else ''}. "
            "Keep one row per unit and year, name the year's column with --year, or pick columns with --variable."
        )
