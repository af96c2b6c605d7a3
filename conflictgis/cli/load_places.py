"""`conflictgis load` for places and their variables: areas, features, indicators, priogrid and raster."""

from typing import Annotated, Literal

import typer

from conflictgis.cli._shared import Database, Encoding, Latitude, Longitude, keywords
from conflictgis.cli.load import Sheet, load, load_files

commands = typer.Typer()

File = Annotated[str, typer.Argument(metavar="FILE_OR_URL")]
LayerName = Annotated[str, typer.Option(help="The layer's name. Loading it again replaces it.")]
CodeColumn = Annotated[str | None, typer.Option(help="Column of unique ids. Default: the feature's number.")]
FileLayer = Annotated[str | None, typer.Option(help="Which layer of the file, if it has several.")]
Crs = Annotated[str | None, typer.Option(help="Coordinate system, if the file lacks it: EPSG:32738.")]


@load.command("areas")
def load_polygon_layer(
    file: File,
    layer: LayerName,
    code: CodeColumn = None,
    name: Annotated[str | None, typer.Option(help="Column of names. Default: one with a usual name.")] = None,
    level: Annotated[
        int | None, typer.Option(min=0, max=2, help="Admin level, if these are admin units.")
    ] = None,
    in_country: Annotated[
        str | None, typer.Option(metavar="COUNTRY", help="The country of the areas that the file gives none.")
    ] = None,
    first_day: Annotated[
        str | None, typer.Option(help="Column of each polygon's first day in force.")
    ] = None,
    last_day: Annotated[str | None, typer.Option(help="Column of its last day in force, inclusive.")] = None,
    file_layer: FileLayer = None,
    crs: Crs = None,
    encoding: Encoding = None,
    break_pins: Annotated[
        bool, typer.Option("--break-pins", help="Replace the layer although pinned selections rest on it.")
    ] = False,
    db: Database = None,
) -> None:
    """Load polygons from any file that GDAL reads, and link events to them."""
    load_files("areas", [file], keywords(locals(), "file"), db)


@load.command("indicators", help="Load variables of countries, or with --layer of a polygon layer's areas.")
@load.command("priogrid", help="Load PRIO-GRID's static or yearly variables.")
def load_variables(
    context: typer.Context,
    file: File,
    layer: Annotated[
        str | None, typer.Option(help="The polygon layer whose areas the rows describe.")
    ] = None,
    code: Annotated[
        str | None, typer.Option(help="Column of the units' codes, if it has an unusual name.")
    ] = None,
    system: Annotated[
        Literal["gw", "cow", "iso", "name"] | None, typer.Option(help="How that column names countries.")
    ] = None,
    year: Annotated[str | None, typer.Option(help="Column of years. Default: year, if there is one.")] = None,
    variable: Annotated[
        list[str] | None, typer.Option(help="Load only this column. Repeat for more.")
    ] = None,
    prefix: Annotated[str, typer.Option(help="Put before each variable's name.")] = "",
    replace: Annotated[
        bool | None, typer.Option("--replace/--add", help="Drop or keep stored values that the file lacks.")
    ] = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    decimal_mark: Annotated[
        Literal[".", ","] | None, typer.Option(help="For numbers like 1,234, if no other number shows it.")
    ] = None,
    db: Database = None,
) -> None:
    load_files(str(context.info_name), [file], keywords(locals(), "context", "file"), db)


@load.command("raster")
def load_raster(
    file: File,
    variable: Annotated[str, typer.Option(help="The variable's name. Call a count of people population.")],
    year: Annotated[int | None, typer.Option(help="The year that it describes. Default: none.")] = None,
    stat: Annotated[
        Literal["sum", "mean", "max"] | None,
        typer.Option(help="sum for counts, which is the default for population; mean or max for levels."),
    ] = None,
    band: Annotated[int | None, typer.Option(min=1, help="Which band, if it has several.")] = None,
    empty_is_zero: Annotated[
        bool, typer.Option("--empty-is-zero", help="Cells without data hold 0, rather than being unknown.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Drop what other files gave for this variable and year.")
    ] = False,
    db: Database = None,
) -> None:
    """Load a GeoTIFF or other raster as a variable of the grid and of every layer."""
    load_files("raster", [file], keywords(locals(), "file"), db)


@load.command("features")
def load_features(
    file: File,
    layer: LayerName,
    code: CodeColumn = None,
    name: Annotated[str | None, typer.Option(help="Column of names. Default: name, if there is one.")] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="Load only these features. Repeat for more."),
    ] = None,
    longitude: Longitude = None,
    latitude: Latitude = None,
    file_layer: FileLayer = None,
    crs: Crs = None,
    encoding: Encoding = None,
    db: Database = None,
) -> None:
    """Load points or lines, such as towns, clinics and roads, from a map file or a table with coordinates."""
    load_files("features", [file], keywords(locals(), "file"), db)
