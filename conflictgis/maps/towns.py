"""The names of places on a map."""

from typing import NamedTuple

import pandas as pd

from conflictgis.db.connection import Connection
from conflictgis.maps.events import FILLED
from conflictgis.maps.projection import Box, Projection

# GED adds the kind of place to its name.
_KIND_OF_TOWN = r" (?:city|town|village)$"


class Town(NamedTuple):
    name: str
    x: float
    y: float


def read_towns(
    connection: Connection, layer: str | None, events: pd.DataFrame, projection: Projection, frame: Box
) -> tuple[list[Town], str | None]:
    """The most important first, and the file that they came from if not from the events."""
    return _of_events(events), None


def _of_events(events: pd.DataFrame) -> list[Town]:
    """A name stands once in a country, where it has the most events."""
    named = events[(events["shape"] == FILLED) & (events["geo_precision"] <= 2)].dropna(subset="place")
    spots = named.value_counts(["place", "gw_code", "x", "y"], sort=False).reset_index()
    spots["place"] = spots["place"].astype(str).str.replace(_KIND_OF_TOWN, "", regex=True)
    spots = spots.sort_values("count", ascending=False, kind="stable").drop_duplicates(["place", "gw_code"])
    return list(map(Town, spots["place"], spots["x"], spots["y"]))
