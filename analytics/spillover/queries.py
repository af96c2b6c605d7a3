"""Calls of the spillover functions in db/sql, for one set of locations."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import Connection

GRID_KM = (50.0, 100.0, 250.0, 500.0, 1000.0)
GRID_DAYS = (30, 60, 90, 180, 365)
GRID_ARGUMENTS = "%(source)s, %(km)s::float8[], %(days)s::integer[], %(within)s, %(ids)s::bigint[]"


@dataclass(frozen=True)
class Locations:
    """The locations of a source that are flagged, and that flag each other."""

    connection: Connection
    source: str
    within: str = "world"
    ids: list[int] | None = None

    @classmethod
    def complete_cases(cls, connection: Connection, source: str, within: str = "region") -> "Locations":
        """The write-up's rows: SCAD with known participants, and deaths known or probably high."""
        query = "SELECT location_id FROM conflict_store.scad_cases(%s) WHERE incomplete IS NULL"
        return cls(
            connection,
            source,
            within,
            [location_id for (location_id,) in connection.execute(query, [source])],
        )

    def rates(self, km: float, days: int) -> pd.DataFrame:
        arguments = "%(source)s, %(km)s, %(days)s, %(within)s, %(ids)s::bigint[]"
        return self._read(f"SELECT * FROM conflict.spillover_rates({arguments})", km=km, days=days)

    def grid(self, km: list[float], days: list[int]) -> pd.DataFrame:
        return self._read(f"SELECT * FROM conflict.spillover_grid({GRID_ARGUMENTS})", km=km, days=days)

    def flagged_by_cell(self, km: list[float], days: list[int]) -> dict[tuple[float, int], "pd.Series[int]"]:
        """The ids that are flagged at each distance and window."""
        steps = self._read(
            f"""SELECT location_id, from_km, lower(flagged_days) AS shortest
                FROM conflict_store.spillover_steps({GRID_ARGUMENTS}, NULL)""",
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

    def flagged_when_shuffled(self, km: float, days: int, seed: int) -> "pd.Series[int]":
        """The number of flagged locations by region, after one shuffle of the dates."""
        counts = self._read(
            f"""SELECT coalesce(l.region, 'unknown') AS region, count(*) AS n_flagged
                FROM conflict_store.spillover_steps({GRID_ARGUMENTS}, %(seed)s) AS step
                JOIN conflict.selected_locations(%(source)s) AS l USING (location_id)
                GROUP BY 1""",
            km=[km],
            days=[days],
            seed=seed,
        )
        return counts.set_index("region")["n_flagged"]

    def _read(self, query: str, **parameters: Any) -> pd.DataFrame:
        shared = {"source": self.source, "within": self.within, "ids": self.ids}
        return read_frame(self.connection, query, shared | parameters)
