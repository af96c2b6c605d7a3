"""Storing the values of variables that are in pg_temp.staged_value. A reload writes only those that differ."""

from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.etl.indicator_layouts import IndicatorOptions
from conflictgis.etl.user_references import table_that_refers

_IS_SAME_KEY = """(s.variable, s.code, coalesce(s.year, 0))
                  = (indicator.variable, indicator.code, coalesce(indicator.year, 0))"""


def store_values(connection: Connection, options: IndicatorOptions, variables: list[str]) -> int:
    connection.execute("SET LOCAL work_mem = '256MB'")
    scope = {"layer": options.layer, "variables": variables}
    is_in_file = f"EXISTS (SELECT FROM pg_temp.staged_value AS s WHERE {_IS_SAME_KEY})"
    in_scope = "layer = %(layer)s AND variable = ANY (%(variables)s)"
    stored = f"conflict.indicator WHERE {in_scope}"
    if options.replace is None:
        shrinking = f"""SELECT variable FROM (SELECT variable FROM {stored} AND NOT {is_in_file}) AS lost GROUP BY 1
                        HAVING 10 * count(*) > (SELECT count(*) FROM {stored} AND variable = lost.variable)"""
        if variable := scalar(connection, shrinking.encode(), scope):
            raise UsageError(
                f"The file lacks over a tenth of the stored values of {variable}. "
                "Give --add to keep them, --replace to drop them, or --prefix if it is another variable."
            )
    [(n_values, n_rows)] = connection.execute(
        """SELECT count(*), sum(n)
           FROM (SELECT count(*) AS n FROM pg_temp.staged_value GROUP BY variable, code, year) AS value"""
    )
    if n_values < n_rows:
        _refuse_disagreement(connection)
    if options.replace is not False:
        lacking = f"{in_scope} AND NOT {is_in_file}"
        if table := table_that_refers(connection, "conflict.indicator", lacking, scope):
            raise UsageError(f"The file lacks values that rows of {table} refer to. Give --add to keep them.")
        connection.execute(f"DELETE FROM conflict.indicator WHERE {lacking}".encode(), scope)
    connection.execute(
        f"""UPDATE conflict.indicator SET (value, label, gw_code) = (s.value, s.label, s.gw_code)
            FROM pg_temp.staged_value AS s WHERE indicator.layer = %(layer)s AND {_IS_SAME_KEY}
             AND (indicator.value, indicator.label, indicator.gw_code) IS DISTINCT FROM (s.value, s.label, s.gw_code)
        """,
        scope,
    )
    connection.execute("""
        INSERT INTO conflict.indicator SELECT * FROM pg_temp.staged_value ORDER BY variable COLLATE "C"
        ON CONFLICT DO NOTHING
    """)
    connection.execute("ANALYZE conflict.indicator")
    return int(n_values)


def _refuse_disagreement(connection: Connection) -> None:
    for variable, code, year in connection.execute(
        """SELECT variable, code, year FROM pg_temp.staged_value GROUP BY 1, 2, 3
           HAVING count(DISTINCT coalesce(value::text, label)) > 1 ORDER BY 1, 2, 3 LIMIT 1"""
    ):
        raise UsageError(
            f"The file has several values of {variable} for {code}{f' in {year}' if year else ''}. "
            "Keep one row per unit and year, name the year's column with --year, or pick columns with --variable."
        )
