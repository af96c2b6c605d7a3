"""The command line. Each public module here adds its `commands` and imports its work lazily."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from conflictgis.cli._shared import Database
from conflictgis.errors import describe_failure

# The first help page, in the order of a user's work. Every other command is an analysis.
_SECTIONS = {
    "Get data": ("demo", "run", "load", "refresh", "release"),
    "Ask and draw": ("selection", "panel", "exposure", "sql", "export", "report", "map", "qgis"),
    "Look after the database": ("db", "doctor"),
}


class _Sectioned(TyperGroup):
    def format_commands(self, context: Any, formatter: Any) -> None:
        analyses = sorted(set(self.commands).difference(*_SECTIONS.values()))
        for title, names in (_SECTIONS | {"Analyse": tuple(analyses)}).items():
            with formatter.section(title):
                formatter.write_dl([(name, self.commands[name].get_short_help_str(200)) for name in names])


def build_app() -> typer.Typer:
    app = typer.Typer(
        cls=_Sectioned,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )

    @app.callback()
    def root(db: Database = None) -> None:
        """A PostGIS database of conflict events, with SQL-first analytics."""

    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            app.add_typer(importlib.import_module(f"{__name__}.{module.name}").commands)
    return app


def _speak_utf8() -> None:
    """Under an ASCII locale Python cannot hand a name like sömé.csv to other libraries, so it starts again."""
    if sys.getfilesystemencoding() == "ascii":
        os.execve(sys.executable, [sys.executable, "-X", "utf8", *sys.argv], os.environ | {"PYTHONUTF8": "1"})
    if isinstance(sys.stdout, io.TextIOWrapper):
        is_terminal = sys.stdout.isatty()
        sys.stdout.reconfigure(encoding=None if is_terminal else "utf-8", errors="replace")


def _skip_last_collection() -> None:
    # PyTorch's Triton would print each object that is left as a leak.
    if "triton" not in sys.modules:
        gc.freeze()


def main() -> None:
    _speak_utf8()
    # Imports make most of a command's objects, and they all live to its end: searching them for garbage is wasted.
    gc.set_threshold(100_000)
    atexit.register(_skip_last_collection)
    try:
        build_app()()
    except Exception as error:
        message = describe_failure(error)
        if message is None:
            raise
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(1)
