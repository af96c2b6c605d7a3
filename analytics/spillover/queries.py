"""Calls of the spillover functions in db/sql, for one set of locations."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import Connection
from conflictgis.selection import selection_text

GRID_KM = (50.0, 100.0, 250.0, 500.0, 1000.0)
GRID_DAYS = (30, 60, 90, 180, 365)
GRID_ARGUMENTS = "%(km)s::float8[], %(days)s::integer[], %(within)s"
STEPS = f"conflict_store.spillover_steps(conflict_store.selection(%(source)s), {GRID_ARGUMENTS}, %(seed)s)"


@dataclass(frozen=True)
class Locations:
    """The locations of a selection that are flagged, and that flag each other."""

    connection: Connection
    source: str
    within: str = "world"

    @classmethod
    def complete_cases(cls, connection: Connection, source: str, within: str = "region") -> Locations:
        """The write-up's rows: SCAD with known participants, and deaths known or probably high."""
        query = "SELECT location_id FROM conflict_store.scad_cases(%s) WHERE incomplete IS NULL"
        ids = [location_id for (location_id,) in connection.execute(query, [source])]
        return cls(connection, selection_text(source, location_ids=ids), within)

    def rates(self, km: float, days: int) -> pd.DataFrame:
        arguments = "%(source)s, %(km)s, %(days)s, %(within)s"
        return self._read(f"SELECT * FROM conflict.spillover_rates({arguments})", km=km, days=days)

    def grid(self, km: list[float], days: list[int]) -> pd.DataFrame:
        return self._read(
            f"SELECT * FROM conflict.spillover_grid(%(source)s, {GRID_ARGUMENTS})", km=km, days=days
        )

    def flagged_by_cell(self, km: list[float], days: list[int]) -> dict[tuple[float, int], pd.Series[int]]:
        """The ids that are flagged at each distance and window."""
        steps = self._read(
            f"SELECT location_id, from_km, lower(flagged_days) AS shortest FROM {STEPS}",
            seed=None,
            km=km,
            days=days,
        )
        return {
            (distance, window): steps["location_id"][
                (steps["from_km"] <= distance) & (steps["shortest"] <= window)
            ]
            for distance in sorted(set(km))
            for window in sorted(set(days))
        }

    def flagged_when_shuffled(self, km: float, days: int, seed: int) -> pd.Series[int]:
        """The number of flagged locations by region, after one shuffle of the dates."""
        counts = self._read(
            f"""SELECT coalesce(l.region, 'unknown') AS region, count(*) AS n_flagged
                FROM {STEPS} AS step
                JOIN conflict.selected_locations(%(source)s) AS l USING (location_id)
                GROUP BY 1""",
            km=[km],
            days=[days],
            seed=seed,
        )
        return counts.set_index("region")["n_flagged"]

    def _read(self, query: str, **parameters: Any) -> pd.DataFrame:
        shared = {"source": self.source, "within": self.within}
        return read_frame(self.connection, query, shared | parameters)
