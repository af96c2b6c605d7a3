"""`conflictgis zones`."""

from pathlib import Path
from typing import Annotated

import typer

from conflictgis import connect
from conflictgis.analytics.zones.settings import CHOICES
from conflictgis.cli._selecting import selects
from conflictgis.cli._shared import Database, ReportFile, keywords, print_result

commands = typer.Typer()
zones = typer.Typer(no_args_is_help=True, help="Fit conflict zones, and compare ways of zoning.")
commands.add_typer(zones, name="zones")
Workers = Annotated[int | None, typer.Option(min=1, help="Processes to use. Default: all cores.")]


def _choices(setting: str) -> str:
    return "|".join(CHOICES[setting])


@zones.command()
@selects
def fit(
    name: Annotated[
        str | None, typer.Option(help="Keep the fit under this name. Default: one made from the settings.")
    ] = None,
    source: str = "ged",
    by: Annotated[
        str, typer.Option(metavar="GROUPING", help=f"One zone per {', '.join(CHOICES['grouping'])}.")
    ] = "dyad",
    step: Annotated[str, typer.Option(metavar=_choices("step"), help="Period of the dated zones.")] = "year",
    trailing: Annotated[
        int | None, typer.Option(metavar="DAYS", help="Fit the SVM to the days before each period.")
    ] = None,
    dating: Annotated[
        str | None,
        typer.Option(
            metavar=_choices("dating"), help="smoothed is Kikuta's, which uses later events. Default: past."
        ),
    ] = None,
    bootstrap: Annotated[
        int, typer.Option(metavar="N", help="Add 95% lower and upper zones from N replicates, such as 100.")
    ] = 0,
    seed: Annotated[int, typer.Option(help="Seed of the random draws.")] = 0,
    method: Annotated[
        str, typer.Option(metavar="METHOD", help=f"One of {', '.join(CHOICES['method'])}.")
    ] = "ocsvm",
    layer: Annotated[str | None, typer.Option(help="The polygon layer for --method admin.")] = None,
    km: Annotated[float | None, typer.Option(help="The radius for --method buffer. Default: 20.")] = None,
    preset: Annotated[
        str, typer.Option(metavar=_choices("preset"), help="paper is Kikuta's recipe in scaled degrees.")
    ] = "default",
    weights: Annotated[
        str | None, typer.Option(metavar=_choices("weights"), help="How deaths count. Default: damped.")
    ] = None,
    max_precision: Annotated[
        int | None, typer.Option(min=1, max=7, help="The coarsest geo_precision to use. Default: 3.")
    ] = None,
    min_events: Annotated[int, typer.Option(help="The fewest events that get a zone.")] = 10,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Also refit groups that did not change.")
    ] = False,
    workers: Workers = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Send the work to this Dask scheduler.")
    ] = None,
    db: Database = None,
) -> None:
    """Fit zones and store them. With no options: GED's dyads, in conflict.zone and zone_period."""
    options = keywords(locals())
    with connect(db) as database:
        summary = database.fit_zones(**options)
    print(*summary.lines(), sep="\n")
    if summary.failures:
        raise typer.Exit(1)


@zones.command()
def drop(
    name: Annotated[str, typer.Argument(help="A name in conflict.zone_fit.")], db: Database = None
) -> None:
    """Delete a fit and its zones."""
    with connect(db) as database:
        database.drop_zones(name)
    print(f"Dropped the fit {name!r}.")


@zones.command()
@selects
def compare(
    territory: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A loaded area to simulate; repeatable. Default: Nigeria and Somalia."
        ),
    ] = None,
    presence: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A CSV of places with longitude, latitude and a label."),
    ] = None,
    column: Annotated[str, typer.Option(help="That file's label column.")] = "status",
    present: Annotated[
        list[str] | None,
        typer.Option(metavar="VALUE", help="A label that means presence; repeatable. Default: 1, true, yes."),
    ] = None,
    source: str = "ged",
    by: Annotated[str, typer.Option(metavar="GROUPING", help="Their grouping, as in zones fit.")] = "dyad",
    layer: Annotated[str | None, typer.Option(help="The polygon layer for the admin zoning.")] = None,
    zoning: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A method, or paper; repeatable. Default: all.")
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, help="Repeats of the simulation and the validation.")] = 10,
    seed: Annotated[int, typer.Option(min=0, help="Seed of the random draws.")] = 0,
    workers: Workers = None,
    report: ReportFile = Path("zones.html"),
    db: Database = None,
) -> None:
    """Score the one-class SVM and its rivals: in simulations, on known absences and on held-out events."""
    options = keywords(locals())
    with connect(db) as database:
        print_result(database.compare_zones(**options), "conflict.score")
