"""Designs on where and when events fell. Each takes its command's options as keywords."""

from pathlib import Path
from typing import Any

from conflictgis.api.analyses import File, Result
from conflictgis.api.queries import Queries
from conflictgis.options import checked, words
from conflictgis.progress import progress
from conflictgis.selection import Events, with_default_source


class Designs(Queries):
    def wakes(
        self, treatment: Events, control: Events, dependent: Events, *, report: File = None, **options: Any
    ) -> Result:
        """Do more dependent events follow treatments than matched controls?"""
        from conflictgis.analytics.wakes.job import WakeOptions, run_wakes
        from conflictgis.analytics.wakes.report import summary

        chosen = _options(options, treatment=treatment, control=control, dependent=dependent)
        files = [Path(report)] if report else []
        with progress("Matching wakes"):
            run_id, wakes = run_wakes(self.connection, checked(WakeOptions, chosen), *files)
        return Result(run_id, summary(wakes), files, wakes.notes())

    def knox(self, source: Events = "ged", *, report: File = None, **options: Any) -> Result:
        """Test for near repeats, by bands of distance and days."""
        from conflictgis.analytics.knox.job import KnoxOptions, run_knox
        from conflictgis.analytics.knox.report import summary

        files = [Path(report)] if report else []
        with progress("Shuffling dates"):
            run_id, knox = run_knox(
                self.connection, checked(KnoxOptions, _options(options, source=source)), *files
            )
        return Result(run_id, summary(knox), files, knox.notes())

    def hotspots(self, source: Events = "ged", *, report: File = None, **options: Any) -> Result:
        """Find hot spots by unit and period, and fill the layer conflict.hotspot."""
        from conflictgis.analytics.hotspots.job import HotspotOptions, run_hotspots
        from conflictgis.analytics.hotspots.report import summary

        chosen, files = (
            checked(HotspotOptions, _options(options, source=source)),
            [Path(report)] if report else [],
        )
        with progress("Finding hot spots"):
            run_id, hotspots = run_hotspots(self.connection, chosen, *files)
        return Result(run_id, summary(hotspots), files)


def _options(options: dict[str, Any], **selections: Events) -> dict[str, Any]:
    lists = {name: words(options[name]) for name in ("km", "days", "match") if name in options}
    return options | lists | {name: with_default_source(events, "ged") for name, events in selections.items()}
