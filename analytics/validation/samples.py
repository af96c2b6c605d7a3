"""One period's units, with their counts, places, covariates and neighbours."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import shapely

from conflictgis.analytics.validation.counts import Counts, count_events, read_counts
from conflictgis.analytics.validation.settings import Period, Settings
from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError

AREAS = """
    SELECT DISTINCT ON (a.code) a.code, area_id, d.longitude, d.latitude
    FROM conflict.area_distance(%s, NULL, NULL) AS d JOIN conflict.area AS a USING (area_id)
    ORDER BY a.code, daterange(a.valid_from, a.valid_to) @> %s::date DESC, a.valid_from DESC
"""
DISTANCES = """
    SELECT conflict.haversine_km(lon, lat, %s, %s) AS km
    FROM unnest(%s::float8[], %s::float8[]) WITH ORDINALITY AS unit (lon, lat, position) ORDER BY position
"""
INDICATOR = """
    SELECT code, coalesce(
        avg(value) FILTER (WHERE year BETWEEN %(first)s AND %(last)s), max(value) FILTER (WHERE year IS NULL),
        (array_agg(value ORDER BY year DESC) FILTER (WHERE year < %(first)s))[1]) AS value
    FROM conflict.indicator WHERE layer = %(layer)s AND variable = lower(%(name)s) AND value IS NOT NULL GROUP BY code
"""
PEOPLE = "SELECT code, max(people) AS people FROM conflict.area_people(%s, %s::integer) GROUP BY code"
VARIABLES = "SELECT string_agg(DISTINCT variable, ', ') FROM conflict.indicator WHERE layer = %s AND value IS NOT NULL"


@dataclass(frozen=True)
class Sample:
    """Frames in one order, indexed by code. `units` has area_id, longitude, latitude, distance_km and remoteness."""

    label: str
    units: pd.DataFrame
    events: pd.DataFrame
    covariates: pd.DataFrame
    by_year: pd.DataFrame | None


class Sampler:
    def __init__(self, connection: Connection, settings: Settings, notes: list[str]) -> None:
        self._connection, self._settings, self._notes = connection, settings, notes

    def samples(self) -> list[Sample]:
        connection, settings = self._connection, self._settings
        if settings.layer:
            connection.execute("SELECT conflict_store.require_layer(%s)", [settings.layer])
        counted = (
            read_counts(settings.counts, settings) if settings.counts else count_events(connection, settings)
        )
        known = {code for counts in counted for code in counts.events.index}
        for code in sorted({*settings.remote, *settings.near} - known):
            raise UsageError(f"No unit has the code {code!r}, which was given as remote or near.")
        return [self._sample(counts) for counts in counted]

    def touching(self) -> pd.DataFrame:
        """Each pair of areas that touch, if a model needs them."""
        if not (self._settings.layer and "neighbourhood" in self._settings.models):
            return pd.DataFrame(columns=["area_id", "neighbour_id"])
        query = "SELECT unit_id AS area_id, neighbour_id FROM conflict.neighbours(%s) WHERE ring = 1"
        return read_frame(self._connection, query, [self._settings.layer])

    def outlines(self) -> dict[int, Any]:
        query = "SELECT area_id, ST_AsBinary(geom) FROM conflict.area WHERE layer = %s"
        rows = self._connection.execute(query, [self._settings.layer])
        return {area_id: shapely.from_wkb(wkb) for area_id, wkb in rows}

    def _sample(self, counts: Counts) -> Sample:
        events = counts.events.dropna().sort_index()
        if events.empty:
            raise UsageError(f"No unit has a known count from every source in {counts.label}.")
        if unknown := len(counts.events) - len(events):
            self._notes.append(
                f"{counts.label}: {unknown:,} units are left out, since a source does not cover them."
            )
        units = self._places(counts).loc[events.index]
        if capital := self._settings.capital:
            points = [units["longitude"].tolist(), units["latitude"].tolist()]
            units["distance_km"] = read_frame(self._connection, DISTANCES, [*capital, *points])[
                "km"
            ].to_numpy()
        units["remoteness"] = self._remoteness(units)
        return Sample(counts.label, units, events, self._covariates(counts, units), counts.by_year)

    def _places(self, counts: Counts) -> pd.DataFrame:
        columns = ["area_id", "longitude", "latitude", "distance_km"]
        units = pd.DataFrame(np.nan, counts.events.index, columns).astype({"area_id": "Int64"})
        if layer := self._settings.layer:
            day = counts.period.last_day if counts.period else date.today()
            areas = read_frame(self._connection, AREAS, [layer, day]).set_index("code")
            if len(strays := units.index.difference(areas.index)):
                raise UsageError(
                    f"{len(strays):,} codes in the table are not in the layer {layer}, such as {strays[0]!r}. "
                    f"The layer's codes look like {areas.index[0]!r}."
                )
            if self._settings.counts and (absent := len(areas) - len(units)):
                self._notes.append(
                    f"{counts.label}: {absent:,} areas have no row in the table and are left out."
                )
            units = units.assign(
                area_id=areas["area_id"], longitude=areas["longitude"], latitude=areas["latitude"]
            )
        if counts.points is not None:
            units[["longitude", "latitude"]] = counts.points
        return units

    def _remoteness(self, units: pd.DataFrame) -> pd.Series[Any]:
        """The units that the user chose; else the nearest and the farthest third."""
        near, remote = units.index.isin(self._settings.near), units.index.isin(self._settings.remote)
        if not (self._settings.near or self._settings.remote):
            share = (units["distance_km"].rank().to_numpy() - 0.5) / len(units)
            near, remote = share < 1 / 3, share > 2 / 3
        return pd.Series(np.where(near, "near", "remote"), units.index).where(near | remote)

    def _covariates(self, counts: Counts, units: pd.DataFrame) -> pd.DataFrame:
        def values(name: str) -> pd.Series[float]:
            if counts.covariates is not None and name in counts.covariates:
                return counts.covariates[name].reindex(units.index)
            return self._indicator(name, counts.period).reindex(units.index)

        covariates = pd.DataFrame(index=units.index)
        if self._settings.capital:
            covariates["log_distance_km"] = np.log(units["distance_km"].clip(lower=1))
        for name in self._settings.log_covariates:
            if ((raw := values(name)) <= 0).any():
                raise UsageError(
                    f"{name} is {raw.min():g} in the unit {raw.idxmin()!r}, so it has no log. Give it as --covariate."
                )
            covariates[f"log_{name}"] = np.log(raw)
        for name in self._settings.covariates:
            covariates[name] = values(name)
        if (people := self._usual_population(counts.period).reindex(units.index)).gt(0).all():
            covariates["log_population"] = np.log(people)
        for name in covariates.columns[covariates.isna().all()]:
            raise UsageError(f"{name} has no value for any unit in or before {counts.label}.")
        return covariates

    def _usual_population(self, period: Period | None) -> pd.Series[float]:
        """Events follow people, so they are a covariate unless the user chose others."""
        settings = self._settings
        if not settings.layer or settings.covariates or settings.log_covariates or settings.preset == "paper":
            return pd.Series(dtype=float)
        rows = read_frame(self._connection, PEOPLE, [settings.layer, period.years[-1] if period else None])
        return rows.set_index("code")["people"].astype(float)

    def _indicator(self, name: str, period: Period | None) -> pd.Series[float]:
        first, last = (period.years[0], period.years[-1]) if period else (0, 9999)
        layer = self._settings.layer
        rows = read_frame(
            self._connection, INDICATOR, {"layer": layer, "name": name, "first": first, "last": last}
        )
        if rows.empty:
            loaded = (
                scalar(self._connection, VARIABLES, [layer])
                or "none; see `conflictgis load indicators --layer`"
            )
            table = "a column of the table or " if self._settings.counts else ""
            raise UsageError(
                f"The covariate {name} is not {table}an indicator of the layer. Its indicators: {loaded}"
            )
        return rows.set_index("code")["value"]
