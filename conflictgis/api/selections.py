"""Reading chosen events, and saving the choice under a name."""

from typing import TYPE_CHECKING, Any

from conflictgis.api.queries import Queries
from conflictgis.selection import Events, selection_text

if TYPE_CHECKING:
    import pandas as pd

LIST = "SELECT name, definition, is_pinned, saved_at FROM conflict.selection ORDER BY name"


class Selections(Queries):
    def events(self, source: Events, **keys: Any) -> "pd.DataFrame":
        """The rows of `conflict.event` that a selection chooses, as in `events("ged", actor="FARC")`."""
        return self.call("selected_events", selection_text(source, **keys))

    def locations(self, source: Events, **keys: Any) -> "pd.DataFrame":
        """The same of `conflict.event_location`, as a GeoDataFrame."""
        return self.call("selected_locations", selection_text(source, **keys))

    def save_selection(
        self, name: str, source: Events, *, pin: bool = False, replace: bool = False, **keys: Any
    ) -> None:
        """Keep a selection under a name. A pinned one gives the same rows whatever is loaded later."""
        self.connection.execute(
            "CALL conflict.save_selection(%s, %s, %s, %s)",
            [name, selection_text(source, **keys), pin, replace],
        )

    def selections(self) -> "pd.DataFrame":
        return self.query(LIST)

    def drop_selection(self, name: str) -> None:
        self.connection.execute("CALL conflict.drop_selection(%s)", [name])
