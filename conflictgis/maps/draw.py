"""Writing a map to files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from psycopg.pq import TransactionStatus

from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError
from conflictgis.files import whole_file
from conflictgis.periods import first_and_last_day
from conflictgis.selection import Events

FORMATS = ("png", "pdf", "svg", "html")


@dataclass(frozen=True)
class MapOptions:
    """Zones and markers would hide shading, so with `shade` they are drawn only when asked for."""

    fit: Sequence[str] = ()
    rivals: bool = False
    zones: bool | None = None
    zones_on: str | None = None
    shade: str | None = None
    value: str | None = None
    markers: bool | None = None
    towns: int = 10
    towns_layer: str | None = None
    title: str | None = None
    dpi: int = 300

    def __post_init__(self) -> None:
        if not 50 <= self.dpi <= 1200:
            raise UsageError("dpi must be from 50 to 1200.")
        if self.value and not self.shade:
            raise UsageError(
                "--value says what to shade by. Add --shade with a layer, country, priogrid or h3."
            )

    @property
    def has_zones(self) -> bool:
        return (
            bool(not self.shade or self.fit or self.rivals or self.zones_on)
            if self.zones is None
            else self.zones
        )

    @property
    def has_markers(self) -> bool:
        return not self.shade if self.markers is None else self.markers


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


@contextmanager
def snapshot(connection: Connection) -> Iterator[None]:
    """One state of the database for all of a map's queries: the caller's, if it has begun a transaction."""
    is_outermost = connection.info.transaction_status == TransactionStatus.IDLE
    with connection.transaction():
        if is_outermost:
            connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        connection.execute("SET LOCAL jit = off; SET LOCAL work_mem = '256MB'")
        yield


def write_maps(
    connection: Connection,
    paths: Sequence[Path],
    source: Events | None = None,
    options: MapOptions | None = None,
) -> Drawn:
    from conflictgis.maps.scene import Layers, read_scene
    from conflictgis.maps.shading import read_shading
    from conflictgis.maps.subject import find_subject
    from conflictgis.maps.zonings import find_fits, is_stale

    options = options or MapOptions()
    check_targets(paths)
    contents = {}
    with snapshot(connection):
        subject = find_subject(connection, source, options.title)
        fits = find_fits(connection, subject, options.fit, options.rivals) if options.has_zones else []
        # Stale zones stop a map that asks for them, and are left off one that does not.
        is_asked = options.zones or options.fit or options.rivals or options.zones_on
        are_stale = not is_asked and any(is_stale(connection, fit) for fit in fits)
        layers = Layers(
            [] if are_stale else fits,
            first_and_last_day(options.zones_on) if options.zones_on else None,
            read_shading(connection, subject, options.shade, options.value or "deaths")
            if options.shade
            else None,
            options.towns_layer,
        )
        formats = {_format(path) for path in paths}
        if "html" in formats:
            from conflictgis.maps.page import draw_page

            scene = read_scene(connection, subject, layers, is_interactive=True)
            contents["html"] = draw_page(connection, scene).encode()
        if formats - {"html"}:
            scene = read_scene(connection, subject, layers)
    for file_format in formats - {"html"}:
        from conflictgis.maps.figure import Look, draw_figure

        contents[file_format] = draw_figure(
            scene, file_format, Look(options.dpi, options.has_markers, options.towns)
        )
    for path in paths:
        with whole_file(path) as draft:
            draft.write_bytes(contents[_format(path)])

    hints = []
    if are_stale:
        hints.append("The zones are older than the events, so they are left off. Run `conflictgis refresh`.")
    elif options.has_zones and not scene.zonings and "ged" in subject.sources and not subject.is_pinned:
        hints.append("No zone is stored for these events: it takes 10 of a dyad, and `conflictgis refresh`.")
    if not scene.borders:
        hints.append("For borders, run `conflictgis load areas FILE --layer countries --level 0` first.")
    return Drawn(scene.summary, hints)


def _format(path: Path) -> str:
    return path.suffix.lower().lstrip(".")
