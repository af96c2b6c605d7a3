"""`conflictgis demo`."""

import shlex
import shutil
import sys

import typer

commands = typer.Typer()

DATABASE = "conflictgis_demo"
RESULTS = {
    "Events and deaths": """
        SELECT source, count(*) AS events, sum(deaths) AS deaths, min(date_start) AS first, max(date_end) AS last
        FROM conflict.event GROUP BY source ORDER BY source""",
    "The saved selection `civilians`: the events in which civilians died": """
        SELECT count(*) AS events, sum(deaths) AS civilian_deaths FROM conflict.selected_events('civilians')""",
    "The provinces with most of those deaths": """
        SELECT name, round(sum(deaths)) AS civilian_deaths FROM conflict.panel('civilians', 'admin1', 'year')
        GROUP BY name ORDER BY 2 DESC LIMIT 3""",
    "The largest conflict zones": """
        SELECT dyad_name AS sides, n_events AS events, round(area_km2) AS area_km2
        FROM conflict.zone ORDER BY zone.area_km2 DESC LIMIT 3""",
}


@commands.command()
def demo() -> None:
    """Try it out on invented events, in a database of its own."""
    from conflictgis import connect
    from conflictgis.cli._table import print_results
    from conflictgis.db import embedded
    from conflictgis.demo.sample import SCAD_LAST_YEAR, write_sample

    folder = embedded.default_home().absolute() / "demo"
    db = embedded.ensure_running(database=DATABASE)
    typer.echo(f"Writing a synthetic sample to {folder}. Its events and actors are invented.", err=True)
    sample = write_sample(folder)
    report, page = folder / "report.html", folder / "civilians.html"
    with connect(db) as database:
        for layer, path, level in (("admin0", sample.countries, 0), ("admin1", sample.provinces, 1)):
            database.load("areas", path, layer=layer, code="code", name="name", level=level)
        database.load("ged", sample.ged, replace=True)
        database.load("scad", sample.scad, replace=True, covers_to=str(SCAD_LAST_YEAR))
        database.refresh()
        database.save_selection("civilians", "ged", deaths="civilians", min_deaths=1, replace=True)
        for title, query in RESULTS.items():
            print(f"\n{title} (synthetic)")
            print_results(database.connection.execute(query.encode()), as_table=True)
        database.report([report, report.with_suffix(".xlsx")], "ged")
        database.map(page, "civilians")
    print(
        "\nOpen these in a browser.\n"
        f"A report on the last month, with a workbook beside it:\n  {report}\n"
        f"A map of the selection, to filter and play through time:\n  {page}"
    )
    program = shlex.quote(sys.argv[0] if shutil.which("conflictgis") != sys.argv[0] else "conflictgis")
    print(
        "\nTo use this database in the commands that follow:\n"
        f'  export CONFLICTGIS_DB="$({program} db url --demo)"\n'
        f'  {program} sql "select dyad_name, area_km2 from conflict.zone limit 10"\n'
        f"  {program} qgis demo.qgs\n"
        f"For R, pandas or psql, this prints a URL:\n  {program} db url --demo --read-only\n"
        f"To stop the server:\n  {program} db stop"
    )
