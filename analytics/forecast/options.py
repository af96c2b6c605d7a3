"""What a forecast is asked for, checked before any work is done."""

import re
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from conflictgis.analytics.forecast.convlstm.design import VARIANTS
from conflictgis.analytics.forecast.months import month_id
from conflictgis.errors import UsageError
from conflictgis.periods import first_and_last_day, span

# Each kind of violence and the suffix of its columns in conflict.priogrid_month.
VIOLENCE = {"state-based": "_sb", "non-state": "_ns", "one-sided": "_os", "all": ""}
MAX_STEP = 36
USUAL_PLACES = {"priogrid": "precise", "country": "all"}
PAPER_FIRST_MONTH, PAPER_TRAINED_TO = month_id(date(1990, 1, 1)), month_id(date(2013, 12, 1))


@dataclass(frozen=True)
class CellChoice:
    """At most one way to choose cells. With none, they are those near the source's past events."""

    file: Path | None = None
    box: str | None = None
    countries: list[str] = field(default_factory=list)
    layer: str | None = None
    areas: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ForecastOptions:
    source: str = "ged"
    violence: str | None = None  # state-based for GED, else all that is selected
    cells: CellChoice = field(default_factory=CellChoice)
    unit: str = "priogrid"  # or country, or a layer
    places: str | None = None  # for a layer, spread if it has a level
    variables: list[str] = field(default_factory=list)  # the paper's, where loaded
    backtest: str | None = None
    origin: str | None = None
    steps: str | None = None
    model: str | None = None
    preset: str | None = None
    variant: str = "standard"
    updates: int | None = None
    occlusion: bool = False
    blocks: list[int] = field(default_factory=list)
    draws: int = 300
    track_record: bool = True
    forest: bool = True
    seed: int = 0

    @property
    def is_paper(self) -> bool:
        return self.preset == "paper"

    @property
    def step_range(self) -> range:
        match = re.fullmatch(r"(\d+)(?:-(\d+))?", self.steps or "")
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) <= MAX_STEP:
            raise UsageError(f"--steps takes months ahead from 1 to {MAX_STEP}, such as 3 or 2-7.")
        return range(int(match[1]), int(match[2] or match[1]) + 1)

    @property
    def backtest_months(self) -> range | None:
        if self.backtest is None:
            return None
        first, last = span(self.backtest)
        return range(month_id(first), month_id(last) + 1)

    @property
    def origin_month(self) -> int | None:
        return None if self.origin is None else month_id(first_and_last_day(self.origin)[1])

    def settled(self) -> ForecastOptions:
        """With the defaults that depend on other options filled in."""
        options = replace(
            self,
            violence=self.violence or ("state-based" if self.source == "ged" else None),
            model=self.model or ("convlstm" if self.is_paper else "trees"),
            steps=self.steps or ("2-7" if self.is_paper else "1-7"),
            places=self.places or ("views2020" if self.is_paper else USUAL_PLACES.get(self.unit)),
            forest=self.forest and self.unit == "priogrid",
            occlusion=self.occlusion or bool(self.blocks),
        )
        options._check()
        return options

    def _check(self) -> None:
        for name, allowed in (
            ("violence", list(VIOLENCE)),
            ("model", ["trees", "convlstm"]),
            ("preset", ["paper"]),
            ("variant", VARIANTS),
        ):
            if getattr(self, name) not in (None, *allowed):
                raise UsageError(f"--{name} takes {', '.join(allowed)}, not {getattr(self, name)!r}.")
        cells = self.cells
        wants_network = self.is_paper or self.variant != "standard" or self.updates or self.occlusion
        for is_wrong, message in (
            (
                sum(map(bool, (cells.file, cells.box, cells.countries, cells.layer))) > 1,
                "Choose cells in one way: --cells, --box, --country or --layer.",
            ),
            (
                cells.areas and not cells.layer and self.unit in USUAL_PLACES,
                "--area names areas of a layer. Give --layer, or the layer as --unit.",
            ),
            (self.unit == "h3", "--unit takes priogrid, country or a layer."),
            (
                self.unit != "priogrid"
                and (cells.file or cells.box or cells.layer or self.variables or self.model == "convlstm"),
                "--cells, --box, --layer, --variable and the ConvLSTM belong to grid cells. With --unit, choose by "
                "--country or --area.",
            ),
            (cells.areas and cells.countries, "Choose by --country or by --area, not both."),
            (
                self.backtest and self.origin,
                "--backtest scores the past and --origin forecasts from one month. Give one of them.",
            ),
            (
                wants_network and self.model == "trees",
                "--preset, --variant, --updates and --occlusion belong to --model convlstm.",
            ),
            (not 15 <= self.draws <= 1000, "--draws takes 15 to 1000, as VIEWS does."),
            (self.updates is not None and self.updates < 1, "--updates takes 1 or more."),
            (self.seed < 0, "--seed takes 0 or more."),
        ):
            if is_wrong:
                raise UsageError(message)
        _ = self.step_range, self.backtest_months, self.origin_month
