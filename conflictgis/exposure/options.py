"""What to measure, and the names of the columns that hold it."""

import re
from dataclasses import dataclass, field
from typing import Literal

from conflictgis.errors import UsageError


@dataclass(frozen=True)
class Window:
    """`span` is what SQL takes, and `name` ends the window's columns."""

    span: str
    name: str

    @classmethod
    def parse(cls, text: str) -> Window:
        name, _, span = text.rpartition("=")
        if name and not re.fullmatch(r"\w+", name, re.ASCII):
            raise UsageError(f"A window's name takes only letters, digits and _, unlike {name!r}.")
        return cls(span, name or "_".join(map(_limit_name, span.split(":"))))

    @property
    def in_months(self) -> bool:
        return self.span.endswith("m")


def _limit_name(limit: str) -> str:
    steps = limit.strip("+- d")
    return steps if not steps.strip("0m") else ("pre" if limit.strip().startswith("-") else "post") + steps


@dataclass(frozen=True)
class ExposureOptions:
    source: str = "ged"
    date: str = "date"
    km: list[float] = field(default_factory=lambda: [50.0])
    window: list[str] = field(default_factory=lambda: ["-365:-1"])
    max_precision: int = 3
    nearest: bool = False
    zones: str | None = None
    suffix: str = ""
    longitude: str | None = None
    latitude: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    cmc: bool = False
    encoding: str | None = None
    file_layer: str | None = None

    @property
    def distances(self) -> list[float]:
        return sorted(set(self.km))

    @property
    def windows(self) -> list[Window]:
        return [Window.parse(text) for text in dict.fromkeys(self.window)]

    def labels(self) -> dict[str, str]:
        """The added columns in order, before the suffix, each with what it holds."""
        added = []
        for window in self.windows:
            when = f"{'months' if window.in_months else 'days'} {window.span.replace('m', '').replace(':', ' to ')}"
            for km in self.distances:
                added += [
                    (total_name(total, km, window), f"{total.title()} within {km:g} km, {when}")
                    for total in ("events", "deaths")
                ]
            if self.nearest:
                added.append((f"nearest_km_{window.name}", f"Kilometres to the nearest event, {when}"))
                added.append((f"nearest_id_{window.name}", f"event_id of the nearest event, {when}"))
        added.append(("has_unknown_deaths", "A toll is unknown, so deaths are a lower bound"))
        if self.zones:
            added.append(("is_in_zone", "In a conflict zone on the date"))
        if len(dict(added)) < len(added):
            raise UsageError("Two windows have the same name. Give each a name of its own.")
        return dict(added)


def total_name(total: str, km: float, window: Window) -> str:
    return f"{total}_{f'{km:f}'.rstrip('0').rstrip('.').replace('.', 'p')}km_{window.name}"


def refuse_taken(names: list[str], options: ExposureOptions, owner: str) -> None:
    if taken := sorted(
        set(map(str.lower, names)) & {(name + options.suffix).lower() for name in options.labels()}
    ):
        raise UsageError(
            f"{taken[0]} is already a column of {owner}. Give a --suffix for the new columns, like _ged."
        )
