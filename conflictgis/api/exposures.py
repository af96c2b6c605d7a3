"""Events near a user's own dated places."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from conflictgis.api.queries import Queries
from conflictgis.options import checked, words
from conflictgis.selection import Events, with_default_source

if TYPE_CHECKING:
    import pandas as pd

    from conflictgis.exposure.measure import Measured
    from conflictgis.exposure.options import ExposureOptions


class Exposures(Queries):
    def exposure(self, frame: "pd.DataFrame", source: Events = "ged", **options: Any) -> "pd.DataFrame":
        """The frame with events and deaths added, as in `exposure(births, date="born", km=25, window="0:364")`."""
        from conflictgis.exposure.frames import with_exposure

        return with_exposure(self.connection, frame, _options(source, options))

    def exposure_file(
        self,
        places: str | Path,
        out: str | Path,
        source: Events = "ged",
        *,
        overwrite: bool = False,
        **options: Any,
    ) -> "Measured":
        """From file to file, as `conflictgis exposure` does. The result's `notes()` count the rows that have NULL."""
        from conflictgis.exposure.job import write_exposure

        return write_exposure(self.connection, Path(places), Path(out), _options(source, options), overwrite)


def _options(source: Events, options: dict[str, Any]) -> "ExposureOptions":
    from conflictgis.exposure.options import ExposureOptions

    lists = {name: words(options.get(name)) for name in ("km", "window")}
    return checked(ExposureOptions, options | lists | {"source": with_default_source(source, "ged")})
