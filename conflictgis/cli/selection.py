"""`conflictgis selection`."""

from typing import Annotated

import typer

from conflictgis import connect
from conflictgis.cli._selecting import selects
from conflictgis.cli._shared import Database

commands = typer.Typer()
selection = typer.Typer(
    no_args_is_help=True, help="Keep a choice of events under a name, to use as a source."
)
commands.add_typer(selection, name="selection")


@selection.command()
@selects
def save(
    name: str,
    pin: Annotated[
        bool,
        typer.Option("--pin", help="Keep today's events, borders and population, whatever is loaded later."),
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite a selection of this name.")] = False,
    source: str = "ged",
    db: Database = None,
) -> None:
    """Save a selection. It is also a layer: the view conflict.selection_NAME."""
    with connect(db) as database:
        database.save_selection(name, source, pin=pin, replace=replace)
        [(n_events,)] = database.connection.execute(
            "SELECT count(*) FROM conflict.selected_events(%s)", [name]
        )
    print(
        f"{'Pinned' if pin else 'Saved'} {name}, with {n_events:,} {'event' if n_events == 1 else 'events'}."
    )


@selection.command("list")
def list_selections(db: Database = None) -> None:
    """The saved selections."""
    from conflictgis.api.selections import LIST
    from conflictgis.cli._table import print_query

    with connect(db) as database:
        print_query(database.connection, LIST)


@selection.command()
def drop(name: str, db: Database = None) -> None:
    """Delete a saved selection and its layer. No event is lost."""
    with connect(db) as database:
        database.drop_selection(name)
    print(f"Dropped {name}.")
