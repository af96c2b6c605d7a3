"""Everything that a map shows, read from the database and projected."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import pandas as pd
import shapely

from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError
from conflictgis.maps.borders import Border, Coverage, read_borders, read_coverage, read_mainlands
from conflictgis.maps.events import Kind, classify, read_events
from conflictgis.maps.projection import Box, Projection
from conflictgis.maps.shading import Choropleth, Shading, read_choropleth
from conflictgis.maps.subject import Subject
from conflictgis.maps.towns import Town, read_towns
from conflictgis.maps.zonings import Zoning, read_zoning


@dataclass(frozen=True)
class Layers:
    """What goes with the events. `towns` names a layer of points."""

    fits: Sequence[str] = ()
    zones_on: tuple[date, date] | None = None
    shading: Shading | None = None
    towns: str | None = None


@dataclass(frozen=True)
class Scene:
    """Coordinates are kilometres. The column `kind` of `events` is a place in `kinds`."""

    subject: Subject
    summary: str
    credits: list[str]
    projection: Projection
    frame: Box
    events: pd.DataFrame
    kinds: list[Kind]
    coverage: Coverage
    zonings: list[Zoning]
    choropleth: Choropleth | None
    borders: list[Border]
    towns: list[Town]

    @property
    def title(self) -> str:
        return self.subject.title

    @property
    def gw_codes(self) -> list[int]:
        """The countries that the map is about."""
        return _gw_codes(self.subject, self.events, self.coverage)


def read_scene(
    connection: Connection, subject: Subject, layers: Layers | None = None, is_interactive: bool = False
) -> Scene:
    """Call it in one snapshot, so that a load cannot come between the parts."""
    layers = layers or Layers()
    events = read_events(connection, subject, has_details=is_interactive)
    if events.empty and not (layers.shading and subject.first_day and subject.last_day):
        raise UsageError("No events match. Widen the dates, or leave out a limit.")
    events["kind"], kinds = classify(events)
    first_day = subject.first_day or min(events["date_start"].min().date(), subject.last_day or date.max)
    last_day = subject.last_day or max(events["date_end"].max().date(), first_day)
    coverage = read_coverage(connection, subject.source, first_day, last_day)
    zonings = [read_zoning(connection, subject, fit, layers.zones_on, is_interactive) for fit in layers.fits]
    zonings = [zoning for zoning in zonings if zoning.zones]
    choropleth = read_choropleth(connection, layers.shading, last_day) if layers.shading else None

    points = _points_to_show(connection, subject, events, zonings, choropleth)
    projection = Projection(*points)
    frame = _frame(*projection.points(*points))
    events["x"], events["y"] = projection.points(
        events["longitude"].to_numpy(), events["latitude"].to_numpy()
    )
    zonings = [zoning.projected(projection) for zoning in zonings]
    choropleth = choropleth and _projected(choropleth, projection, frame)
    borders = read_borders(connection, projection, frame, events, last_day, is_interactive)
    towns, towns_file = read_towns(connection, layers.towns, events, projection, frame)

    credits = [
        *_citations(connection, subject),
        *([choropleth.credit] if choropleth else []),
        " ".join(
            text
            for text, is_due in {
                f"Borders: {', '.join(sorted({border.file_name for border in borders}))}.": borders,
                f"Towns: {towns_file}.": towns_file,
                f"Zones: {'; '.join({zoning.period: 0 for zoning in zonings})}.": zonings
                and not is_interactive,
                f"{projection.name} projection.": True,
            }.items()
            if is_due
        ),
    ]
    summary = _summary(subject, events, coverage)
    return Scene(
        subject,
        summary,
        credits,
        projection,
        frame,
        events,
        kinds,
        coverage,
        zonings,
        choropleth,
        borders,
        towns,
    )


def _gw_codes(subject: Subject, events: pd.DataFrame, coverage: Coverage) -> list[int]:
    return subject.gw_codes or sorted(events["gw_code"].unique().tolist()) or list(coverage.spans)


def _points_to_show(
    connection: Connection,
    subject: Subject,
    events: pd.DataFrame,
    zonings: list[Zoning],
    choropleth: Choropleth | None,
) -> Any:
    """Longitudes and latitudes of every event, and of the countries' main land or else the zones."""
    shapes = []
    if subject.gw_codes and not subject.is_of_dyads:
        shapes = read_mainlands(connection, subject.gw_codes)
    elif not subject.gw_codes:
        shapes = [zone.shape for zoning in zonings for zone in zoning.zones]
    if choropleth and not (subject.gw_codes and shapes):
        known = [shade.shape for shade in choropleth.shades if shade.colour]
        shapes += known or [shade.shape for shade in choropleth.shades if events.empty]
    outlines = pd.DataFrame(
        shapely.get_coordinates(shapely.convex_hull(shapes)), columns=["longitude", "latitude"]
    )
    points = pd.concat([events[outlines.columns], outlines]).to_numpy().T
    if not points.size:
        raise UsageError("No events match, and there are no borders to draw. Widen the dates.")
    return points


def _frame(x: Any, y: Any) -> Box:
    width, height = max(float(x.max() - x.min()), 100) * 1.12, max(float(y.max() - y.min()), 100) * 1.12
    width, height = max(width, height * 0.95), max(height, width * 0.5)
    middle_x, middle_y = float(x.max() + x.min()) / 2, float(y.max() + y.min()) / 2
    return middle_x - width / 2, middle_y - height / 2, middle_x + width / 2, middle_y + height / 2


def _projected(choropleth: Choropleth, projection: Projection, frame: Box) -> Choropleth:
    size = frame[2] - frame[0]
    window = shapely.union_all(
        [shapely.box(*box) for box in projection.windows(shapely.box(*frame).buffer(size / 2).bounds)]
    )
    near = [shade for shade in choropleth.shades if shade.shape.envelope.intersects(window)]
    shapes = projection.shapes(shapely.simplify([shade.shape for shade in near], size / 111 / 5000))
    return replace(
        choropleth, shades=[s._replace(shape=shape) for s, shape in zip(near, shapes, strict=True)]
    )


def _summary(subject: Subject, events: pd.DataFrame, coverage: Coverage) -> str:
    n_events, deaths = events["event_id"].nunique(), events["deaths"]
    covered = coverage.of(_gw_codes(subject, events, coverage))
    text = f"{n_events:,} event{'s' * (n_events != 1)}" if n_events or covered != "none" else "No data"
    if deaths.notna().any():
        toll = round(deaths.sum())
        text += f" with {toll:,} {subject.toll_noun}{'s' * (toll != 1)}{subject.toll_note}"
    if n_unknown := events.loc[deaths.isna(), "event_id"].nunique():
        text += f" (no count for {n_unknown:,} of the events)"
    first, last = (f"{day.day} {day:%b %Y}" for day in (coverage.first_day, coverage.last_day))
    is_partial = covered == "part" or (covered == "none" and n_events > 0)
    return f"{text}, {first}" + f" to {last}" * (last != first) + " (partly covered)" * is_partial


def _citations(connection: Connection, subject: Subject) -> list[str]:
    rows = connection.execute(
        """SELECT DISTINCT coalesce(citation, source || ', ' || file_name)
           FROM conflict.selected_releases(%s) ORDER BY 1""",
        [subject.source],
    )
    chosen = subject.source if len(subject.source) < 300 else f"{subject.source[:300]}..."
    return [
        *(f"Events: {text}" for (text,) in rows),
        *[f"Selection: {chosen}"] * ([chosen] != subject.sources),
    ]
