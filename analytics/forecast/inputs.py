"""Reading a panel from the database."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from conflictgis.analytics.forecast.cells import choose_cells
from conflictgis.analytics.forecast.months import first_day, label, last_day, month_id, year_of
from conflictgis.analytics.forecast.options import PAPER_FIRST_MONTH, VIOLENCE, ForecastOptions
from conflictgis.analytics.forecast.panel import Array, Panel
from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.earth import GRID_COLUMNS
from conflictgis.errors import UsageError

PAPER_VARIABLES = (
    *("bdist3", "capdist", "agri_ih", "pop_gpw_sum", "ttime_mean", "diamsec_s"),
    *("pasture_ih", "savanna_ih", "forest_ih", "urban_ih", "barren_ih", "gcp_mer"),
)
# These mark deposits, and enter as the distance in cells to the nearest one.
DEPOSITS = ("diamsec_s", "petroleum_s")


def usual_violence(connection: Connection, source: str) -> str:
    """State-based for GED, as in VIEWS, unless the selection chooses kinds itself or has none of that one."""
    query = """SELECT s.sources = '{ged}' AND s.violence IS NULL
                      AND EXISTS (SELECT FROM conflict.selected_events(%(source)s) WHERE type_of_violence = 1)
               FROM conflict_store.selection(%(source)s) AS s"""
    return "state-based" if scalar(connection, query, {"source": source}) else "all"


def last_complete_month(connection: Connection, options: ForecastOptions) -> int:
    today = date.today()
    gids = choose_cells(connection, options.source, options.cells, today)
    spans = _complete_months(connection, options.source, gids, today)
    return min(spans[-1][1], last_month_with_events(connection, options))


def last_month_with_events(connection: Connection, options: ForecastOptions) -> int:
    """Coverage may run on to the year's end, past the last event and past today."""
    last_event = scalar(
        connection, "SELECT max(date_end) FROM conflict.selected_locations(%s)", [options.source]
    )
    if last_event is None:
        raise UsageError(f"{options.source} has no event to learn from.")
    return min(month_id(last_event), month_id(date.today()) - 1)


def read_panel(connection: Connection, options: ForecastOptions, first_origin: int, last_month: int) -> Panel:
    """The unbroken months up to `last_month`, on the cells that could have been chosen at `first_origin`."""
    gids = choose_cells(connection, options.source, options.cells, last_day(first_origin))
    spans = _complete_months(connection, options.source, gids, last_day(first_origin))
    first = next((start for start, end in spans if start <= first_origin and last_month <= end), None)
    if first is None:
        covered = ", ".join(f"{label(start)} to {label(end)}" for start, end in spans)
        raise UsageError(
            f"This needs {options.source} for every month up to {label(last_month)}, with some years before "
            f"{label(first_origin)}, but here it covers {covered}. Load the rest, or choose other months."
        )
    months = range(max(first, PAPER_FIRST_MONTH) if options.is_paper else first, last_month + 1)
    # By the end date, since splitting would tell a month of deaths that were counted only later.
    rows = read_frame(
        connection,
        """SELECT gid AS unit_id, * FROM conflict.priogrid_month(%s, %s, %s, dates => 'end', places => %s)""",
        [options.source, first_day(months.start), last_day(last_month), options.places],
    )
    variables = _read_variables(connection, options, gids, months, first_origin)
    return replace(panel_of(rows, gids, months, options), variables=variables)


def panel_of(rows: pd.DataFrame, unit_ids: Array, months: range, options: ForecastOptions) -> Panel:
    """From rows of conflict.panel. Deaths that were spread over areas are rounded to whole ones."""
    rows = rows[rows["unit_id"].isin(unit_ids)]
    places = rows["month_id"].to_numpy(int) - months.start, unit_ids.searchsorted(rows["unit_id"])

    def series(column: str) -> Array:
        values = np.zeros((len(months), len(unit_ids)), np.float32)
        values[places] = rows[column].fillna(0)
        return values.round() if options.places == "spread" else values

    suffix = VIOLENCE[str(options.violence)]
    others = {name: other for name, other in VIOLENCE.items() if suffix and other not in ("", suffix)}
    other_deaths = {name: series(f"deaths{other}") for name, other in others.items()}
    return Panel(unit_ids, months.start, series(f"deaths{suffix}"), series(f"events{suffix}"), other_deaths)


def _complete_months(
    connection: Connection, source: str, gids: Array, known_to: date
) -> list[tuple[int, int]]:
    query = "SELECT * FROM conflict_store.complete_months(%s, %s::integer[], %s)"
    spans = connection.execute(query, [source, gids.tolist(), known_to]).fetchall()
    if not spans:
        raise UsageError(
            f"In these cells, {source} has no event by {known_to}, or no month that it covers for all their "
            "countries. Choose other cells or months, and see conflict.coverage."
        )
    return spans


def _read_variables(
    connection: Connection, options: ForecastOptions, gids: Array, months: range, first_origin: int
) -> dict[str, Array]:
    extra = ["petroleum_s"] if options.variant == "expanded" else []
    variables = {}
    for name in options.variables or [*PAPER_VARIABLES, *extra]:
        rows = read_frame(
            connection,
            """SELECT code::integer AS gid, year, value FROM conflict.indicator
               WHERE layer = 'priogrid' AND variable = %s AND value IS NOT NULL""",
            [name],
        )
        if name in DEPOSITS:
            rows = _distances(rows.loc[rows["value"] > 0, "gid"].to_numpy(int), gids)
        values = _as_known(rows[rows["gid"].isin(gids)], gids, months)
        if values is not None and np.isfinite(values[first_origin - months.start]).any():
            variables[name] = values
        elif options.variables:
            raise UsageError(
                f"No value of {name!r} is loaded for these cells before {year_of(first_origin)}. "
                "See conflict.indicator, and `conflictgis load priogrid`."
            )
    return variables


def _as_known(rows: pd.DataFrame, gids: Array, months: range) -> Array | None:
    """(month, cell): the latest value from an earlier year. A static value is always known."""
    if rows.empty:
        return None
    by_year = rows.assign(known_from=rows["year"].fillna(-1).astype(int) + 1).pivot_table(
        index="known_from", columns="gid", values="value"
    )
    known = by_year.reindex(columns=gids).ffill().astype(np.float32)
    return known.reindex([year_of(month) for month in months], method="ffill").to_numpy(np.float32)


def _distances(deposits: Array, gids: Array) -> pd.DataFrame:
    if not len(deposits):
        return pd.DataFrame({"gid": []})
    there, here = (np.column_stack(np.divmod(cells - 1, GRID_COLUMNS)) for cells in (deposits, gids))
    return pd.DataFrame({"gid": gids, "year": np.nan, "value": KDTree(there).query(here)[0]})
