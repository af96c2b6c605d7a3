"""`conflictgis panel`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from conflictgis import connect
from conflictgis.cli._selecting import selects
from conflictgis.cli._shared import Database, Overwrite, keywords

commands = typer.Typer()


@commands.command()
@selects
def panel(
    out: Annotated[Path, typer.Argument(help="Ends in .csv, .parquet, .dta, .rds or .xlsx.")],
    unit: Annotated[str, typer.Option(help="priogrid, country or a layer.")] = "priogrid",
    period: Literal["day", "week", "month", "quarter", "year"] = "month",
    first_day: Annotated[
        str | None,
        typer.Option("--from", metavar="DATE", help="The first rows' year, month or day. Lags read earlier."),
    ] = None,
    last_day: Annotated[
        str | None, typer.Option("--to", metavar="DATE", help="That of the last rows. Leads read later.")
    ] = None,
    variable: Annotated[
        str, typer.Option(help="deaths or events, alone or with _sb, _ns or _os.")
    ] = "deaths",
    lags: Annotated[str, typer.Option(metavar="LIST", help="Periods earlier, like 1,2,3.")] = "1",
    leads: Annotated[str, typer.Option(metavar="LIST", help="Periods later.")] = "",
    km: Annotated[str, typer.Option(metavar="LIST", help="The bands' outer edges, like 100,200.")] = "",
    spatial_lag: Annotated[int, typer.Option(help="The lag of the sums around a unit.")] = 1,
    places: Annotated[str, typer.Option(help="precise, spread, views, views2020 or all.")] = "precise",
    geography: Annotated[
        bool, typer.Option("--geography", help="Add each unit's distance to the border and capital.")
    ] = False,
    capitals: Annotated[
        str | None, typer.Option(metavar="LAYER", help="The same, with capitals from this layer of features.")
    ] = None,
    overwrite: Overwrite = False,
    source: str = "ged",
    db: Database = None,
) -> None:
    """Write events or deaths by place and period, with lags, leads and neighbours' sums."""
    options = keywords(locals())
    with connect(db) as database:
        n_rows = database.panel_file(**options)
    print(f"Wrote {n_rows:,} rows to {out}, with their citations beside it.", file=sys.stderr)
