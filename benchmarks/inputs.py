"""GED files of other sizes and shapes, made from the world file with a fixed seed."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd


def small(world: pd.DataFrame) -> pd.DataFrame:
    return world[world["country"].isin(["Somalia", "Kenya", "Ethiopia"])].sample(1000, random_state=0)


def thin(world: pd.DataFrame) -> pd.DataFrame:
    """No two events share a spot, and few have a neighbour: each is moved some 5 degrees, to a random day."""
    rng = np.random.default_rng(0)
    days = pd.Timestamp("1989-01-01") + pd.to_timedelta(rng.integers(32 * 365, size=len(world)), "D")
    return _dated(_moved(world, rng, degrees=5, decimals=5), days)


def city(world: pd.DataFrame) -> pd.DataFrame:
    """Every event at an address of its own in Baghdad, within three years."""
    rng = np.random.default_rng(0)
    events = world[world["country"] == "Iraq"].sample(len(world), replace=True, random_state=0)
    days = pd.Timestamp("2005-01-01") + pd.to_timedelta(rng.integers(3 * 365, size=len(world)), "D")
    return _dated(_moved(events.assign(longitude=44.37, latitude=33.31), rng, degrees=0.05, decimals=5), days)


def drawn(world: pd.DataFrame, n_events: int) -> pd.DataFrame:
    """Events drawn from the real ones, and moved by some 10 km and up to half a year."""
    rng = np.random.default_rng(0)
    events = world.sample(n_events, replace=True, random_state=0).sort_index()
    days = events["date_start"] + pd.to_timedelta(rng.integers(-180, 181, len(events)), "D")
    return _dated(_moved(events, rng, degrees=0.1, decimals=2), days.clip("1989-01-01", "2020-12-31"))


def _moved(events: pd.DataFrame, rng: np.random.Generator, degrees: float, decimals: int) -> pd.DataFrame:
    east, north = rng.normal(0, degrees, (2, len(events)))
    return events.assign(
        id=np.arange(len(events)) + 1,
        longitude=(events["longitude"] + east).clip(-180, 180).round(decimals),
        latitude=(events["latitude"] + north).clip(-90, 90).round(decimals),
    )


def _dated(events: pd.DataFrame, days: pd.Series[pd.Timestamp] | pd.DatetimeIndex) -> pd.DataFrame:
    return events.assign(date_start=days, date_end=days, year=pd.DatetimeIndex(days).year)


INPUTS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "small": small,
    "world": lambda world: world,
    "thin": thin,
    "city": city,
    "tenth": partial(drawn, n_events=400_000),
    "large": partial(drawn, n_events=4_000_000),
}
