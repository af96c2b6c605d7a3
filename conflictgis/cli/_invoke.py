"""One command calling another, so that each option exists once."""

import sys

import typer


def invoke(context: typer.Context, words: list[str]) -> None:
    exit_code = context.find_root().command.main(words, prog_name="conflictgis", standalone_mode=False)
    sys.stdout.flush()
    if exit_code:
        raise typer.Exit(exit_code)
