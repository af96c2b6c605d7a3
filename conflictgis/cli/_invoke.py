"""One command calling another, so that each option exists once."""

import sys

import typer


def invoke(context: typer.Context, db: str | None, words: list[str]) -> None:
    words = [f"--db={db}", *words] if db else words
    exit_code = context.find_root().command.main(words, prog_name="conflictgis", standalone_mode=False)
    sys.stdout.flush()
    if exit_code:
        raise typer.Exit(exit_code)
