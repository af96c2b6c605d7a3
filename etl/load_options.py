"""How a file of events is to be read, and what its user says of it."""

import json
from dataclasses import dataclass, fields
from typing import Literal

from conflictgis.etl.editions import Declared
from conflictgis.etl.source import Source
from conflictgis.etl.updates import Update


@dataclass(frozen=True)
class LoadOptions(Declared):
    """`supersede` disables the earlier copies of the file."""

    encoding: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal_mark: Literal[".", ","] | None = None
    sheet: str | None = None
    supersede: bool = False
    # The scheduler's: the file is from the publisher's own address, or from its API.
    followed: bool = False
    update: Update | None = None

    def declared(self) -> Declared:
        return Declared(**{field.name: getattr(self, field.name) for field in fields(Declared)})

    def for_reading(self, source: Source) -> str:
        names = ("encoding", "date_order", "decimal_mark", "sheet")
        chosen = {name: getattr(self, name) for name in names} | source.settings()
        chosen["update"] = self.update and self.update.state
        return json.dumps({name: value for name, value in chosen.items() if value is not None})
