"""`conflictgis onset`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from conflictgis.cli._shared import Database

commands = typer.Typer()


@commands.command("onset")
def onset_command(
    preset: Annotated[
        Literal["default", "paper"],
        typer.Option(
            help="default: lagged predictors, tested on later years. paper: Sambanis's file, which leaks."
        ),
    ] = "default",
    wars: Annotated[
        str | None,
        typer.Option(help="Event source or country variable. Default: the UCDP/PRIO table, else ged."),
    ] = None,
    onsets: Annotated[str | None, typer.Option(help="A country variable that marks onsets.")] = None,
    threshold: Annotated[
        float | None, typer.Option(help="What makes a year at war. Default: 25 deaths, or a value of 1.")
    ] = None,
    peace_years: Annotated[int, typer.Option(min=1, max=50, help="Years of peace before an onset.")] = 2,
    growth: Annotated[str | None, typer.Option(help="The variable of GDP growth, in percent.")] = None,
    predictor: Annotated[
        list[str] | None, typer.Option(help="A further variable, lagged a year. Repeatable.")
    ] = None,
    test_from: Annotated[
        int | None, typer.Option(metavar="YEAR", help="Default: test on the last third.")
    ] = None,
    caliper: Annotated[
        float | None, typer.Option(min=1e-9, max=1, help="Largest gap in a matched pair.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=1000000)] = 0,
    report: Annotated[Path, typer.Option(metavar="FILE", help="The HTML report.")] = Path("onset.html"),
    db: Database = None,
) -> None:
    """Predict civil war onset by country and year, and relate it to economic growth."""
    from conflictgis.analytics.onset.designs import OnsetOptions
    from conflictgis.analytics.onset.job import run_onset
    from conflictgis.analytics.onset.report import summary
    from conflictgis.cli._progress import progress
    from conflictgis.db.connection import connect

    if preset == "paper" and any((wars, onsets, threshold, growth, predictor, test_from)):
        raise typer.BadParameter("The paper preset fixes its own outcome, predictors and folds.")
    options = OnsetOptions(
        preset, wars, onsets, threshold, peace_years, growth, predictor or (), test_from, caliper, seed
    )
    with connect(db) as connection, progress("Fitting onset models"):
        run_id, study = run_onset(connection, options, report)
    print(summary(study))
    typer.echo(
        f"Wrote {report}, and run {run_id} to conflict.score, estimate and onset_prediction.", err=True
    )
