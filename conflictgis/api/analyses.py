"""The analyses. Each takes its command's options as keywords, and writes its report if given a path."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conflictgis.api.queries import Queries
from conflictgis.errors import UsageError
from conflictgis.options import checked, keywords, taken, words
from conflictgis.progress import progress
from conflictgis.selection import Events, selection_text

if TYPE_CHECKING:
    from conflictgis.analytics.zones.job import FitSummary

File = str | Path | None
_KINDS_OF_VIOLENCE = {"1": "state-based", "2": "non-state", "3": "one-sided"}


@dataclass(frozen=True)
class Result:
    """`run_id` is the key of the analysis's rows in conflict.score, conflict.estimate and its own tables."""

    run_id: int
    summary: str
    files: list[Path]
    notes: Sequence[str] = field(default_factory=list)

    def __str__(self) -> str:
        return self.summary


class Analyses(Queries):
    def fit_zones(
        self,
        source: Events = "ged",
        *,
        name: str | None = None,
        rebuild: bool = False,
        workers: int | None = None,
        scheduler: str | None = None,
        **options: Any,
    ) -> "FitSummary":
        """Fit zones and store them. The result has the fit's `name`, and the groups that failed in `failures`."""
        from conflictgis.analytics.zones.job import fit_zones
        from conflictgis.analytics.zones.settings import ZoneSettings

        renamed = {"by": "grouping", "bootstrap": "replicates", "trailing": "trailing_days"}
        settings = checked(ZoneSettings, _with_source(options, source), **renamed)
        with progress("Fitting zones") as advance:
            return fit_zones(
                self.connection,
                settings,
                name,
                rebuild=rebuild,
                workers=workers,
                scheduler=scheduler,
                progress=advance,
            )

    def drop_zones(self, name: str) -> None:
        """Delete a fit and its zones."""
        from conflictgis.analytics.zones.job import drop_fit

        drop_fit(self.connection, name)

    def compare_zones(
        self, source: Events = "ged", *, report: File = None, workers: int | None = None, **options: Any
    ) -> Result:
        """Score the one-class SVM and its rivals."""
        from conflictgis.analytics.zones.compare import CompareOptions, compare_zonings
        from conflictgis.analytics.zones.report import summary

        renamed = {
            "territory": "territories",
            "presence": "presence_file",
            "by": "grouping",
            "zoning": "zonings",
        }
        chosen = checked(CompareOptions, _with_source(options, source), **renamed)
        with progress("Comparing zonings"):
            comparison = compare_zonings(self.connection, chosen, workers, _path(report))
        return Result(comparison.run_id, summary(comparison), _files(report), comparison.notes)

    def spillover(self, source: Events | None = None, *, report: File = None, **options: Any) -> Result:
        """How often events follow others nearby."""
        from conflictgis.analytics.spillover.job import report_spillover
        from conflictgis.analytics.spillover.report import summary
        from conflictgis.analytics.spillover.study import SpilloverOptions

        options |= {name: words(options.get(name)) for name in ("grid_km", "grid_days")}
        chosen = checked(SpilloverOptions, _with_source(options, source))
        with progress("Counting spillover"):
            run_id, study = report_spillover(self.connection, chosen, _path(report))
        return Result(run_id, summary(study), _files(report))

    def severity(self, source: Events = "scad", *, report: File = None, **options: Any) -> Result:
        """Model the deaths of SCAD events."""
        from conflictgis.analytics.severity.job import run_severity
        from conflictgis.analytics.severity.report import summary
        from conflictgis.analytics.severity.study import SeverityOptions

        chosen = checked(SeverityOptions, _with_source(options, source))
        with progress("Fitting severity models"):
            run_id, study = run_severity(self.connection, chosen, _path(report))
        return Result(run_id, summary(study), _files(report))

    def onset(self, wars: Events | None = None, *, report: File = None, **options: Any) -> Result:
        """Predict civil war onset. `wars` is a selection of events, or a country variable."""
        from conflictgis.analytics.onset.designs import OnsetOptions
        from conflictgis.analytics.onset.job import run_onset
        from conflictgis.analytics.onset.report import summary

        chosen = checked(OnsetOptions, _with_source(options, wars, "wars"), predictor="predictors")
        own = (
            chosen.wars,
            chosen.onsets,
            chosen.threshold,
            chosen.growth,
            chosen.predictors,
            chosen.test_from,
        )
        if chosen.preset == "paper" and any(own):
            raise UsageError("The paper preset fixes its own outcome, predictors and folds. Leave those out.")
        with progress("Fitting onset models"):
            run_id, study = run_onset(self.connection, chosen, _path(report))
        return Result(run_id, summary(study), _files(report))

    def forecast(
        self, source: Events = "ged", *, report: File = None, views: File = None, **options: Any
    ) -> Result:
        """Forecast monthly deaths per grid cell, area or country, or back-test such forecasts."""
        from conflictgis.analytics.forecast.job import run_forecast
        from conflictgis.analytics.forecast.options import CellChoice, ForecastOptions
        from conflictgis.analytics.forecast.report import summary
        from conflictgis.analytics.forecast.views_export import write_submission

        of_cells = {"cells": "file", "country": "countries", "area": "areas"}
        options["cells"] = checked(CellChoice, taken(options, keywords(CellChoice, **of_cells)), **of_cells)
        options["violence"] = _KINDS_OF_VIOLENCE.get(str(options.get("violence")), options.get("violence"))
        renamed = {"variable": "variables", "block": "blocks"}
        chosen = checked(ForecastOptions, _with_source(options, source), **renamed).settled()
        if views:
            if chosen.backtest or chosen.model != "trees" or chosen.unit != "priogrid":
                raise UsageError(
                    "--views needs the trees' draws for cells, from one origin. Use --origin and --model trees."
                )
            Path(views).mkdir(parents=True, exist_ok=True)
        result = run_forecast(
            self.connection, chosen, lambda line: print(line, file=sys.stderr), _path(report)
        )
        submission = write_submission(Path(views), result.forecasts, chosen.seed) if views else []
        return Result(result.run_id, summary(result), [*_files(report), *submission])

    def validate(
        self, source: str | Sequence[str], reference: str, *, report: File = None, **options: Any
    ) -> Result:
        """Compare sources with a reference, unit by unit. `limits` has selection keys for all of them."""
        from conflictgis.analytics.validation.job import validate
        from conflictgis.analytics.validation.tables import summary
        from conflictgis.api.validating import settings_of

        settings = settings_of({**options, "source": source, "reference": reference})
        with progress("Validating") as advance:
            validation = validate(self.connection, settings, advance, _path(report))
        return Result(validation.run_id, summary(validation), _files(report), validation.notes)


def _with_source(options: dict[str, Any], source: Events | None, name: str = "source") -> dict[str, Any]:
    return {**options, name: None if source is None else selection_text(source)}


def _path(file: File) -> Path | None:
    return Path(file) if file else None


def _files(report: File) -> list[Path]:
    return [Path(report)] if report else []
