"""`conflictgis wakes`, `knox` and `hotspots`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from conflictgis import connect
from conflictgis.cli._selecting import selects
from conflictgis.cli._shared import Database, Distances, MaxPrecision, ReportFile, keywords, print_result

commands = typer.Typer()


@commands.command()
def wakes(
    treatment: Annotated[
        str, typer.Option(metavar="SELECTION", help="The events whose effect is asked for.")
    ],
    control: Annotated[str, typer.Option(metavar="SELECTION", help="Comparable events.")],
    dependent: Annotated[str, typer.Option(metavar="SELECTION", help="The events that may follow.")],
    km: Distances = "5,10,25,50",
    days: Annotated[str, typer.Option(metavar="LIST", help="The windows, before and after.")] = "10,20,30,60",
    match: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="country, year, longitude, latitude, or a publisher's or kept column."
        ),
    ] = None,
    max_precision: MaxPrecision = 1,
    preset: Annotated[
        Literal["default", "paper"], typer.Option(help="paper: classical standard errors, as in mwa.")
    ] = "default",
    report: ReportFile = Path("wakes.html"),
    db: Database = None,
) -> None:
    """Matched wake analysis: do more dependent events follow treatments than similar controls?

    Each selection is a source, a saved selection or a JSON object.
    """
    options = keywords(locals())
    with connect(db) as database:
        print_result(database.wakes(**options), "conflict.estimate")


@commands.command()
@selects
def knox(
    km: Annotated[
        str, typer.Option(metavar="LIST", help="Upper limits of the bands of distance.")
    ] = "10,25,50",
    days: Annotated[str, typer.Option(metavar="LIST", help="Those of the bands of days.")] = "7,14,30",
    shuffle_within: Annotated[
        Literal["year", "all"],
        typer.Option(help="all is the classical test, which a moving front passes too."),
    ] = "year",
    shuffles: Annotated[int, typer.Option(help="How often the dates are dealt out anew.")] = 999,
    seed: Annotated[int, typer.Option(help="Seed of the shuffles.")] = 0,
    max_precision: MaxPrecision = 2,
    report: ReportFile = Path("knox.html"),
    source: str = "ged",
    db: Database = None,
) -> None:
    """Test whether events follow each other closely in place and time (Knox)."""
    options = keywords(locals())
    with connect(db) as database:
        print_result(database.knox(**options), "conflict.score")


@commands.command()
@selects
def hotspots(
    layer: Annotated[str, typer.Option(help="priogrid, or a layer of polygons.")] = "priogrid",
    period: Annotated[
        Literal["week", "month", "quarter", "year"], typer.Option(help="Each is tested alone.")
    ] = "year",
    measure: Annotated[Literal["events", "deaths"], typer.Option(help="What is summed.")] = "events",
    fdr: Annotated[float, typer.Option(help="The false discovery rate in each period.")] = 0.05,
    p_values: Annotated[
        Literal["shuffled", "normal"],
        typer.Option(help="normal is the textbook's, and too small for counts."),
    ] = "shuffled",
    max_precision: Annotated[
        int | None, typer.Option(min=1, max=7, help="The coarsest geo_precision. Default: the layer's.")
    ] = None,
    report: ReportFile = Path("hotspots.html"),
    source: str = "ged",
    db: Database = None,
) -> None:
    """Find hot spots by Getis and Ord's Gi*, as the layer conflict.hotspot."""
    options = keywords(locals())
    with connect(db) as database:
        print_result(database.hotspots(**options), "conflict.hotspot")
