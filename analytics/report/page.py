"""The HTML report."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from psycopg.rows import dict_row

from conflictgis.analytics.report import plots
from conflictgis.analytics.report.tables import Formats, TextTable
from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError


def check_writable(path: Path) -> None:
    """Call this before the work, so that a mistyped path costs nothing."""
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Name a file for the report, such as {path / 'report.html'}.")
    if not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise UsageError(f"Cannot write the report to {path}. Choose a folder that exists and is writable.")


class Report:
    """A page built from top to bottom. All text is escaped, and the page loads nothing from elsewhere."""

    def __init__(self, title: str, summary: str = "") -> None:
        self.title = title
        self.summary = summary
        self._blocks: list[dict[str, Any]] = []
        self._citations: list[str] = []
        self._run: dict[str, Any] | None = None
        self._releases: list[dict[str, Any]] = []

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def paragraph(self, text: str) -> None:
        self._blocks.append({"kind": "paragraph", "text": text})

    def warning(self, text: str) -> None:
        self._blocks.append({"kind": "warning", "text": text})

    def bullets(self, items: Iterable[str]) -> None:
        self._blocks.append({"kind": "bullets", "lines": list(items)})

    def table(self, frame: pd.DataFrame, caption: str = "", formats: Formats | None = None) -> None:
        """`formats` maps a column to a format spec (".1%"; "d" for years), or to "p" for p values."""
        self._blocks.append({"kind": "table", "table": TextTable.of(frame, formats), "text": caption})

    @contextmanager
    def figure(self, caption: str, height: float = 3.2, **subplots: Any) -> Iterator[Any]:
        """Gives the axes of `Figure.subplots(**subplots)`, in the house style. `height` is in inches."""
        with plots.house_style():
            figure = plots.new_figure(height)
            yield figure.subplots(**subplots)
            self._blocks.append({"kind": "figure", "url": plots.data_url(figure), "text": caption})

    def cite(self, *citations: str) -> None:
        self._citations += citations

    def describe_run(self, connection: Connection, run_id: int, releases: list[dict[str, Any]]) -> None:
        """End the page with the run's parameters, and the releases that it read."""
        cursor = connection.cursor(row_factory=dict_row)
        self._run = cursor.execute("SELECT * FROM conflict.run WHERE run_id = %s", [run_id]).fetchone()
        self._releases = releases
        self.cite(*(row["citation"] for row in self._releases if row["citation"]))

    def html(self) -> str:
        source = files("conflictgis.analytics.report").joinpath("page.html").read_text(encoding="utf-8")
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        return environment.from_string(source).render(
            title=self.title,
            summary=self.summary,
            blocks=self._blocks,
            run=self._run,
            releases=self._releases,
            citations=list(dict.fromkeys(self._citations)),
        )

    def write(self, path: Path) -> None:
        path.write_text(self.html(), encoding="utf-8")
