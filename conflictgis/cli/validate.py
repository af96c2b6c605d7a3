"""`conflictgis validate`."""

from pathlib import Path
from typing import Annotated

import typer

from conflictgis import connect
from conflictgis.analytics.validation.settings import MODELS, PRESETS
from conflictgis.cli._selecting import selects
from conflictgis.cli._shared import Database, keywords, option, print_result

commands = typer.Typer()
Many = list[str] | None


@commands.command("validate")
@selects
def validate_command(
    source: Annotated[
        list[str], option("NAME", "A loaded source, or a column of --counts. Repeat for more.")
    ],
    reference: Annotated[str, option("NAME", "The source or column to take as the truth.")],
    layer: Annotated[str | None, option("NAME", "The polygon layer whose areas are the units.")] = None,
    period: Annotated[
        Many,
        option("DATES", "2005, 2002-2009 or 2002-01-01..2002-06-30. Repeatable. Default: all shared dates."),
    ] = None,
    actor: Annotated[
        Many, option("[SOURCE=]TEXT", "Keep events whose perpetrator's name contains this text.")
    ] = None,
    target: Annotated[
        Many, option("[SOURCE=]TEXT", "Keep events whose target's name contains this text.")
    ] = None,
    event_type: Annotated[Many, option("[SOURCE=]TYPE", "Keep this event_type.")] = None,
    violence: Annotated[
        Many, option("[SOURCE=]KIND", "state-based, non-state, one-sided; or 1, 2, 3.")
    ] = None,
    max_precision: Annotated[
        Many, option("[SOURCE=]N", "The coarsest geo_precision to keep. Default: by the layer's level.")
    ] = None,
    covariate: Annotated[Many, option("NAME", "An indicator of the layer, or a column of --counts.")] = None,
    log_covariate: Annotated[Many, option("NAME", "The same, entered as its natural log.")] = None,
    capital: Annotated[
        str | None, option("LON,LAT", "Adds the log distance to it, and compares near and remote thirds.")
    ] = None,
    remote: Annotated[
        Many, option("CODE", "A unit of the remote group, in place of the farthest third.")
    ] = None,
    near: Annotated[Many, option("CODE", "A unit of the near group.")] = None,
    model: Annotated[Many, option("NAME", f"{', '.join(MODELS)} or none. Default: all three.")] = None,
    among_reference: Annotated[
        bool | None,
        typer.Option(
            "--among-reference/--among-all",
            help="Model under-reporting where the reference has events (the default), or in all units (the paper's).",
        ),
    ] = None,
    preset: Annotated[
        str, option("|".join(PRESETS), "paper: --among-all, flat degrees, and edges of 1.6 degrees.")
    ] = "default",
    max_edge_km: Annotated[
        float | None, option("KM", "The mesh's longest edge. Default: the extent / 16.")
    ] = None,
    mesh_vertices: Annotated[Path | None, option("FILE", "Your own mesh: a CSV of lon and lat.")] = None,
    mesh_triangles: Annotated[
        Path | None, option("FILE", "Its triangles: three vertex numbers a row.")
    ] = None,
    counts: Annotated[
        Path | None, option("FILE", "A CSV of counts per unit, in place of loaded events.")
    ] = None,
    code: Annotated[str | None, option("COLUMN", "Its column of units. Default: code.")] = None,
    period_column: Annotated[str | None, option("COLUMN", "Its column of period names.")] = None,
    year_column: Annotated[
        str | None, option("COLUMN", "Its column of years, to sum over each --period.")
    ] = None,
    longitude: Annotated[
        str | None, option("COLUMN", "Its column of longitudes. Default: the layer's.")
    ] = None,
    latitude: Annotated[str | None, option("COLUMN", "Its column of latitudes.")] = None,
    encoding: Annotated[str | None, option("NAME", "Its text encoding, if not UTF-8.")] = None,
    report: Annotated[Path, option("FILE", "Where to write the HTML report.")] = Path("validation.html"),
    limits: str | None = None,
    db: Database = None,
) -> None:
    """Compare event sources with a reference, unit by unit, and model where they differ."""
    options = keywords(locals())
    units = "validation_area" if layer else "validation_unit"
    with connect(db) as database:
        print_result(database.validate(**options), f"conflict.score, estimate and {units}")
