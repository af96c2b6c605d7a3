"""Writing a report to files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError
from conflictgis.files import whole_file
from conflictgis.selection import Events

FORMATS = (".html", ".xlsx")


@dataclass(frozen=True)
class ReportOptions:
    layer: str | None = None
    month: str | None = None
    title: str | None = None
    km: float = 5


@dataclass(frozen=True)
class Reported:
    """`headlines` are the page's opening lines, and `hints` say how to get the sections that it lacks."""

    title: str
    files: list[Path]
    headlines: list[str]
    hints: list[str]


def check_targets(paths: Sequence[Path]) -> None:
    for path in paths:
        if path.suffix.lower() not in FORMATS or path.is_dir():
            raise UsageError(f"{path} is not a file name that ends in .html or .xlsx.")
        if not path.parent.is_dir():
            raise UsageError(f"There is no folder {path.parent}. Create it first.")


def write_report(
    connection: Connection, paths: Sequence[Path], source: Events | None, options: ReportOptions
) -> Reported:
    """A file's name may hold {month}. No file is touched until all have been made."""
    from conflictgis.maps.draw import snapshot
    from conflictgis.report.page import draw_page
    from conflictgis.report.situation import read_situation
    from conflictgis.report.wording import headlines
    from conflictgis.report.workbook import draw_workbook

    check_targets(paths)
    formats = {path.suffix.lower() for path in paths}
    contents = {}
    with snapshot(connection):
        situation = read_situation(connection, source, options)
        if ".html" in formats:
            contents[".html"] = draw_page(connection, situation).encode()
        if ".xlsx" in formats:
            contents[".xlsx"] = draw_workbook(connection, situation)
    files = [path.with_name(path.name.replace("{month}", f"{situation.month:%Y-%m}")) for path in paths]
    for path in files:
        with whole_file(path) as draft:
            draft.write_bytes(contents[path.suffix.lower()])
    return Reported(situation.title, files, [str(line) for line in headlines(situation)], situation.hints)
