"""Writing a map to files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError
from conflictgis.selection import Events

FORMATS = ("png", "pdf", "svg", "html")


@dataclass(frozen=True)
class MapOptions:
    fit: Sequence[str] = ()
    rivals: bool = False
    zones: bool = True
    title: str | None = None
    dpi: int = 300


@dataclass(frozen=True)
class Drawn:
    """`summary` is the line under the title, and `hints` say how to get what the map lacks."""

    summary: str
    hints: list[str]


def check_targets(paths: Sequence[Path]) -> None:
    for path in paths:
        if _format(path) not in FORMATS:
            raise UsageError(
                f"{path} does not end in .png, .pdf, .svg or .html. To choose events, use --dyad or --country."
            )
        if not path.parent.is_dir():
            raise UsageError(f"There is no folder {path.parent}. Create it first.")


def write_maps(
    connection: Connection,
    paths: Sequence[Path],
    source: Events | None = None,
    options: MapOptions | None = None,
) -> Drawn:
    from conflictgis.maps.scene import read_scene
    from conflictgis.maps.subject import find_subject
    from conflictgis.maps.zonings import find_fits

    options = options or MapOptions()
    check_targets(paths)
    subject = find_subject(connection, source, options.title)
    chosen = find_fits(connection, subject, options.fit, options.rivals) if options.zones else []
    scenes = {
        is_page: read_scene(connection, subject, chosen, is_page)
        for is_page in {_format(path) == "html" for path in paths}
    }
    for path in paths:
        scene = scenes[_format(path) == "html"]
        if _format(path) == "html":
            from conflictgis.maps.page import draw_page

            path.write_bytes(draw_page(scene))
        else:
            from conflictgis.maps.figure import draw_figure

            path.write_bytes(draw_figure(scene, _format(path), options.dpi))
    hints = []
    if options.zones and not scene.zonings and "ged" in subject.sources:
        hints.append("No zone is stored for these events: it takes 10 of a dyad, and `conflictgis refresh`.")
    if not scene.borders:
        hints.append("For borders, run `conflictgis load areas FILE --layer countries --level 0` first.")
    return Drawn(scene.summary, hints)


def _format(path: Path) -> str:
    return path.suffix.lower().lstrip(".")
