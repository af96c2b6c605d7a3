"""`conflictgis doctor`."""

import typer

from conflictgis.cli._shared import Database

commands = typer.Typer()


@commands.command()
def doctor(db: Database = None) -> None:
    """Check the server, the schema and the last jobs, and say how to mend what is wrong."""
    from conflictgis.db.doctor import examine

    is_healthy = True
    for finding in examine(db):
        print(f"{'ok' if finding.is_ok else 'FAIL':5}{finding.check:12}{finding.text}")
        is_healthy &= finding.is_ok
    raise typer.Exit(0 if is_healthy else 1)
