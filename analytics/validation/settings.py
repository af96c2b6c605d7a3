"""What to validate, checked before any work is done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from conflictgis.analytics.labels import short_name
from conflictgis.errors import UsageError
from conflictgis.periods import span
from conflictgis.selection import selection_text, with_default_source

MODELS = ("geostatistical", "neighbourhood", "probit")
PRESETS = ("default", "paper")


@dataclass(frozen=True)
class Period:
    label: str
    first_day: date
    last_day: date

    @classmethod
    def parse(cls, text: str) -> Period:
        return cls(text, *span(text))

    @property
    def years(self) -> range:
        return range(self.first_day.year, self.last_day.year + 1)

    @property
    def is_whole_years(self) -> bool:
        return f"{self.first_day:%m%d}{self.last_day:%m%d}" == "01011231"


@dataclass(frozen=True)
class CountsFile:
    """A ready table of counts, and which of its columns hold what."""

    path: Path
    code: str = "code"
    period: str | None = None
    year: str | None = None
    longitude: str | None = None
    latitude: str | None = None
    encoding: str = "utf-8"


@dataclass(frozen=True)
class Settings:
    """A filter's value applies to every source, or to one if it is written SOURCE=VALUE.

    `limits` is a selection without a source, which narrows them all.
    """

    sources: Sequence[str]
    reference: str
    layer: str | None = None
    counts: CountsFile | None = None
    periods: Sequence[str] = ()
    actors: Sequence[str] = ()
    targets: Sequence[str] = ()
    event_types: Sequence[str] = ()
    types_of_violence: Sequence[str] = ()
    max_precision: Sequence[str] = ()
    covariates: Sequence[str] = ()
    log_covariates: Sequence[str] = ()
    capital: tuple[float, float] | None = None
    remote: Sequence[str] = ()
    near: Sequence[str] = ()
    models: Sequence[str] = MODELS
    among_reference: bool | None = None  # yes, but under the paper preset
    preset: str = "default"
    max_edge_km: float | None = None
    mesh_vertices: Path | None = None
    mesh_triangles: Path | None = None
    limits: str | None = None
    # The JSON selections among the sources and the reference, which go by their short names.
    selections: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        named = {short_name(source): source for source in self.all_sources if short_name(source) != source}
        object.__setattr__(self, "selections", {**self.selections, **named})
        object.__setattr__(self, "sources", list(map(short_name, self.sources)))
        object.__setattr__(self, "reference", short_name(self.reference))
        if self.among_reference is None:
            object.__setattr__(self, "among_reference", self.preset != "paper")
        has_filter = any(
            self.selection(source) != source or any(self.filters(source).values())
            for source in self.all_sources
        )
        counts = self.counts
        mistakes = {
            "Name a source to validate, with --source.": not self.sources,
            "Name each source once, and the reference apart from them.": _repeats(self.all_sources),
            "Name each period and each covariate once.": any(
                map(_repeats, (self.periods, self.covariates, self.log_covariates))
            ),
            "Give the units with --layer, or a table of counts with --counts.": not (self.layer or counts),
            "Filters choose among loaded events, so they do not go with --counts.": counts and has_filter,
            "Give --longitude and --latitude together.": counts
            and bool(counts.longitude) != bool(counts.latitude),
            "Give --period-column or --year-column, not both.": counts and counts.period and counts.year,
            "--period needs the table's --period-column or --year-column.": (
                counts and self.periods and not (counts.period or counts.year)
            ),
            "--capital needs the units' places: give --layer, or --longitude and --latitude.": (
                self.capital and not (self.layer or (counts and counts.longitude))
            ),
            "--capital is a longitude and a latitude, in degrees.": (
                self.capital and not (abs(self.capital[0]) <= 180 and abs(self.capital[1]) <= 90)
            ),
            "A unit cannot be both --remote and --near.": set(self.remote) & set(self.near),
            f"--model must be one of {', '.join(MODELS)}; or none, alone.": set(self.models) - set(MODELS),
            f"--preset must be {' or '.join(PRESETS)}.": self.preset not in PRESETS,
            "--max-edge-km must be above 0.": self.max_edge_km is not None and not 0 < self.max_edge_km < 1e5,
            "Give --mesh-vertices and --mesh-triangles together.": (
                bool(self.mesh_vertices) != bool(self.mesh_triangles)
            ),
            "--max-edge-km shapes a built mesh, so it does not go with --mesh-vertices.": (
                self.mesh_vertices and self.max_edge_km
            ),
        }
        for message, is_made in mistakes.items():
            if is_made:
                raise UsageError(message)

    @property
    def all_sources(self) -> list[str]:
        return [*self.sources, self.reference]

    def selection(self, source: str) -> str:
        """One source's events."""
        return selection_text(
            with_default_source(self.limits, self.selections.get(source, source)),
            event_type=self._for_source(self.event_types, source) or None,
            violence=self._for_source(self.types_of_violence, source) or None,
        )

    def filters(self, source: str) -> dict[str, Any]:
        """The arguments of conflict.presence that match part of a name, or replace the layer's precision."""
        precisions = self._for_source(self.max_precision, source)
        if set(precisions) - set("1234567"):
            raise UsageError("--max-precision must be a number from 1 to 7.")
        return {
            "actors": self._for_source(self.actors, source) or None,
            "targets": self._for_source(self.targets, source) or None,
            "max_precision": max(map(int, precisions), default=None),
        }

    def _for_source(self, values: Sequence[str], source: str) -> list[str]:
        """A source's own values take the place of the general ones."""
        by_source: dict[str | None, list[str]] = {}
        for value in values:
            name, equals, rest = value.partition("=")
            if equals and name not in self.all_sources:
                raise UsageError(
                    f"The filter {value!r} names none of {', '.join(self.all_sources)} before its =."
                )
            by_source.setdefault(name if equals else None, []).append(rest if equals else value)
        return by_source.get(source, by_source.get(None, []))


def _repeats(names: Sequence[str]) -> bool:
    return len(set(names)) < len(names)
