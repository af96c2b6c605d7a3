"""One group's events as arrays, and the spherical arithmetic that the methods share."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from conflictgis.earth import EARTH_RADIUS_KM

type Floats = NDArray[np.float64]
type Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Events:
    """Event locations. Days count from 1970-01-01, and both ends are inclusive."""

    longitude: Floats
    latitude: Floats
    first_day: Floats
    last_day: Floats
    deaths: Floats
    precision: Floats

    @classmethod
    def at(
        cls,
        longitude: ArrayLike,
        latitude: ArrayLike,
        day: ArrayLike = 0,
        deaths: ArrayLike = 1,
        precision: ArrayLike = 1,
    ) -> Self:
        """Single-day events; a scalar stands for the same value in all of them."""
        columns = np.broadcast_arrays(longitude, latitude, day, day, deaths, precision)
        return cls(*(np.array(column, dtype=np.float64, ndmin=1) for column in columns))

    def __len__(self) -> int:
        return len(self.longitude)

    def __getitem__(self, rows: Integers | NDArray[np.bool_]) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def day(self) -> Floats:
        return (self.first_day + self.last_day) / 2

    def weights(self, rule: str) -> Floats:
        if rule == "damped":
            return 1 + np.log1p(self.deaths)
        return np.maximum(self.deaths, 1) if rule == "raw" else np.ones(len(self))


def cartesian_km(longitude: Floats, latitude: Floats) -> Floats:
    """Points in space, so that plain distances are chords of the sphere."""
    lon, lat = np.radians(longitude), np.radians(latitude)
    ring = np.cos(lat)
    return np.asarray(EARTH_RADIUS_KM * np.array([ring * np.cos(lon), ring * np.sin(lon), np.sin(lat)]).T)


def destination(latitude: Floats, km: Floats | float, bearing: Floats) -> tuple[Floats, Floats]:
    """How many degrees east, and at what latitude, a great circle leads. The bearing is in radians."""
    start, angle = np.radians(latitude), km / EARTH_RADIUS_KM
    sine = np.sin(start) * np.cos(angle) + np.cos(start) * np.sin(angle) * np.cos(bearing)
    east = np.arctan2(np.sin(bearing) * np.sin(angle) * np.cos(start), np.cos(angle) - np.sin(start) * sine)
    return np.degrees(east), np.degrees(np.arcsin(sine.clip(-1, 1)))


def distinct(*columns: Floats) -> tuple[Integers, Integers]:
    """One row for each distinct combination of values, and every row's number among those."""
    order = np.lexsort(columns)
    table = np.array(columns)[:, order]
    is_new = np.ones(len(order), dtype=bool)
    is_new[1:] = (table[:, 1:] != table[:, :-1]).any(axis=0)
    number = np.empty_like(order)
    number[order] = is_new.cumsum() - 1
    return order[is_new], number
