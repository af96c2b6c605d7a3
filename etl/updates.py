"""A file that a publisher's API gave as the changes since the last one."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from conflictgis.etl.coverage import Coverage


@dataclass(frozen=True)
class Update:
    """What the rows cannot say. `state` is kept with the release, and tells the next update where to go on."""

    state: dict[str, Any] = field(repr=False)
    fetched_at: datetime
    # Only the days that it adds.
    coverage: list[Coverage] = field(repr=False)
    withdrawn_ids: list[int] = field(repr=False)
