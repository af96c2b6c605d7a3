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
    "Locations within 250 km and 90 days of an earlier event": """
        SELECT source, count(*) AS locations, round(100 * avg((is_spillover IS TRUE)::int), 1) AS percent
        FROM conflict.spillover GROUP BY source ORDER BY source""",
    "The deadliest provinces": """
        SELECT a.name, round(sum(l.deaths_share)) AS deaths
        FROM conflict.event_location AS l
        JOIN conflict.location_area AS link USING (location_id) JOIN conflict.area AS a USING (area_id)
        WHERE l.source = 'ged' AND a.layer = 'admin1' AND link.is_precise_enough
        GROUP BY a.name ORDER BY 2 DESC LIMIT 5""",
    "The largest conflict zones": """
        SELECT dyad_name, n_events, round(area_km2) AS area_km2,
               (SELECT count(*) FROM conflict.zone_priogrid AS cell WHERE cell.zone_id = zone.zone_id) AS grid_cells
        FROM conflict.zone ORDER BY zone.area_km2 DESC LIMIT 5""",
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
    with connect(db) as database:
        for layer, path, level in (("admin0", sample.countries, 0), ("admin1", sample.provinces, 1)):
            loaded = database.load("areas", path, layer=layer, code="code", name="name", level=level)
            print(*loaded.lines(), sep="\n")
        print(*database.load("ged", sample.ged, replace=True).lines(), sep="\n")
        loaded = database.load("scad", sample.scad, replace=True, covers_to=str(SCAD_LAST_YEAR))
        print(*loaded.lines(), sep="\n")
        print(*database.refresh() or ["Everything is up to date."], sep="\n")
        for title, query in RESULTS.items():
            print(f"\n{title} (synthetic)")
            print_results(database.connection.execute(query.encode()), as_table=True)
        database.save_selection("civilians", "ged", deaths="civilians", min_deaths=1, replace=True)
        report, page = folder / "report.html", folder / "civilians.html"
        database.report([report, report.with_suffix(".xlsx")], "ged")
        database.map(page, "civilians")
    print(
        f"\nA report on the last month, with a workbook beside it:\n  {report}\n"
        f"A map of the saved selection `civilians`, the events in which civilians died:\n  {page}"
    )
    program = shlex.quote(sys.argv[0] if shutil.which("conflictgis") != sys.argv[0] else "conflictgis")
    print(
        "\nTo use this database in the commands that follow:\n"
        f'  export CONFLICTGIS_DB="$({program} db url --demo)"\n'
        f'  {program} sql "select dyad_name, area_km2 from conflict.zone limit 10"\n'
        f"For QGIS, R, pandas or psql, this prints a URL:\n  {program} db url --demo --read-only\n"
        f"To stop the server:\n  {program} db stop"
    )
