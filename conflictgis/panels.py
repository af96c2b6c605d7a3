"""The query for a panel with a column for each lag, lead and band of distance."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from psycopg import sql

from conflictgis.errors import UsageError
from conflictgis.periods import first_and_last_day


@dataclass(frozen=True)
class PanelOptions:
    unit: str = "priogrid"
    period: Literal["day", "week", "month", "quarter", "year"] = "month"
    first_day: str | None = None
    last_day: str | None = None
    variable: str = "deaths"
    lags: list[int] = field(default_factory=lambda: [1])
    leads: list[int] = field(default_factory=list)
    km: list[int] = field(default_factory=list)
    spatial_lag: int = 1
    places: str = "precise"
    geography: bool = False
    capitals: str | None = None

    def __post_init__(self) -> None:
        if len(set(self.lags)) < len(self.lags) or len(set(self.leads)) < len(self.leads):
            raise UsageError("Give each lag and each lead once.")


def panel_query(source: str, options: PanelOptions) -> tuple[str, dict[str, str]]:
    """The query, and a label for each column that it adds to those of `conflict.panel_lags`."""
    columns = list(_columns(options))
    selected = [sql.SQL(f"{value} AS {{}}").format(sql.Identifier(name)) for name, value, _ in columns]
    arguments = [
        *(
            source,
            options.unit,
            options.period,
            _day(options.first_day, 0),
            _day(options.last_day, 1),
            options.variable,
        ),
        *("{" + ",".join(map(str, numbers)) + "}" for numbers in (options.lags, options.leads, options.km)),
        *(options.spatial_lag, options.places),
    ]
    query = sql.SQL(
        "SELECT unit_id, code, period_start, year, month_id, {}\nFROM conflict.panel_lags({})"
    ).format(sql.SQL(", ").join(selected), sql.SQL(", ").join(map(sql.Literal, arguments)))
    if options.geography or options.capitals:
        query = sql.SQL(_WITH_GEOGRAPHY).format(query, options.unit, options.capitals)
    return query.as_string(), {name: label for name, _, label in columns}


# Borders are taken as they stood when the panel begins, which nothing in it can have moved.
_WITH_GEOGRAPHY = """WITH panel AS ({})
SELECT panel.*, longitude, latitude, border_km, capital_km FROM panel LEFT JOIN conflict.unit_geography(
    {}, (SELECT min(period_start) FROM panel), {}, ARRAY(SELECT DISTINCT code FROM panel)) USING (unit_id)
ORDER BY unit_id, period_start"""


def _day(text: str | None, end: int) -> date | None:
    return first_and_last_day(text)[end] if text else None


def _columns(options: PanelOptions) -> Iterator[tuple[str, str, str]]:
    """Each one's name, expression and label."""

    def periods(n: int) -> str:
        return f"{n} {options.period}{'' if n == 1 else 's'}"

    what, earlier = options.variable, f"{periods(options.spatial_lag)} earlier"
    yield "outcome", "outcome", f"Outcome: {what} in the {options.period}"
    for n, lag in enumerate(options.lags, 1):
        yield f"lag_{lag}", f"lagged[{n}]", f"{what}, {periods(lag)} earlier"
    for n, lead in enumerate(options.leads, 1):
        yield f"outcome_lead_{lead}", f"outcome_leads[{n}]", f"Outcome: {what}, {periods(lead)} later"
    yield "outcome_ring", "outcome_ring", f"Outcome: {what} in the units that touch this one"
    yield (
        f"ring_lag_{options.spatial_lag}",
        "ring_lagged",
        f"{what} in the units that touch this one, {earlier}",
    )
    for n, (near, far) in enumerate(zip([0, *options.km], options.km, strict=False), 1):
        band, where = f"km_{near}_{far}", f"{what} in other units {near} to {far} km away"
        yield f"outcome_{band}", f"outcome_bands[{n}]", f"Outcome: {where}"
        yield f"{band}_lag_{options.spatial_lag}", f"bands_lagged[{n}]", f"{where}, {earlier}"
