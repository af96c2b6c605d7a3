"""The rule for "worse": its false alarms on steady series, and a back-test beside the field's rules.

The rule's constants were chosen on the world file up to 2007. Everything here is of the years from 2008.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.harness import Bench, command, require_agreement
from conflictgis.db.connection import Connection, connect

FIRST_DAY, LAST_DAY = "2007-01-01", "2020-12-31"
# Columns of a window: the 12 months before, the month judged, and the 3 after.
PAST, NOW, AFTER = slice(0, 12), 12, slice(13, 16)
LEAST_RISE = {"events": 2, "deaths": 10}


def figures(bench: Bench) -> dict[str, Any]:
    url = bench.world_database()
    provinces = bench.data / "boundaries/ne_10m_admin_1.shp.zip"
    command(url, "load", "areas", provinces, "--layer", "admin1", "--code", "adm1_code", "--level", 1)
    with connect(url) as db:
        return measure(db, "admin1")


def measure(db: Connection, layer: str) -> dict[str, Any]:
    query = "SELECT unit_id, period_start, events, deaths FROM conflict.panel('ged', %s, 'day', %s, %s)"
    rows = pd.DataFrame(db.execute(query, [layer, FIRST_DAY, LAST_DAY]), columns=["unit", "day", *LEAST_RISE])
    rows["day"] = pd.to_datetime(rows["day"])
    days = pd.date_range(FIRST_DAY, LAST_DAY)
    daily = {v: rows.pivot(index="day", columns="unit", values=v).reindex(days).fillna(0) for v in LEAST_RISE}
    windows = {v: _windows(frame.resample("MS").sum()) for v, frame in daily.items()}
    is_active = windows["events"][..., : NOW + 1].any(axis=-1)
    active = windows["events"][is_active].astype(int)
    is_worse = np.zeros(is_active.shape, bool)
    is_worse[is_active] = _changes(db, active[:, : NOW + 1]) == "worse"

    in_report = db.execute(
        "SELECT area_id FROM conflict.area_changes('ged', %s, '2020-09-01') WHERE change = 'worse'", [layer]
    )
    flagged = daily["events"].columns[is_worse[:, -1]]
    require_agreement({area for (area,) in in_report} == set(flagged), "the areas that are worse")
    return {
        "active_months": int(is_active.sum()),
        "steady": _false_alarms(db, active[:, PAST]),
        "backtest": _backtest(daily, windows, is_worse, is_active),
    }


def _windows(monthly: pd.DataFrame) -> Any:
    """By area, month judged and month of the window."""
    return sliding_window_view(monthly.to_numpy().T, AFTER.stop, axis=1)


def _changes(db: Connection, series: Any) -> Any:
    """Of the last month of each row."""
    texts = ["{" + ",".join(map(str, row)) + "}" for row in series.tolist()]
    query = """SELECT conflict.change_of(s[cardinality(s)], trim_array(s, 1))
               FROM unnest(%s::text[]) AS text, CAST(text AS integer[]) AS s"""
    return np.array([change for (change,) in db.execute(query, [texts])])


def _false_alarms(db: Connection, pasts: Any) -> dict[str, float]:
    """Each series is negative binomial, with the mean and variance of one real area's year."""
    rng = np.random.default_rng(0)
    real = rng.choice(pasts[pasts.any(axis=1)], 100_000)
    mean = real.mean(axis=1, keepdims=True)
    dispersion = np.maximum(real.var(axis=1, ddof=1, keepdims=True) / mean, 1.001)
    series = rng.negative_binomial(mean / (dispersion - 1), 1 / dispersion, (len(real), NOW + 1))
    groups = {"active": series.any(axis=1), "with_an_event": series[:, NOW] > 0, "busy": mean[:, 0] > 10}
    shares = {}
    for n_months in (12, 3):
        is_worse = np.isin(_changes(db, series[:, NOW - n_months :]), ["worse", "still worse"])
        shares |= {
            f"{name}_{n_months}_months": round(is_worse[rows].mean(), 4) for name, rows in groups.items()
        }
    return shares


def _backtest(
    daily: dict[str, pd.DataFrame], windows: dict[str, Any], ours: Any, is_active: Any
) -> dict[str, Any]:
    """Each rival as published, and cut to our number of flags by raising or lowering its least size."""
    events = windows["events"]
    now, usual = events[..., NOW], events[..., PAST].mean(axis=-1)
    hdx, trendfinder = _hdx_signals(daily["deaths"]), _trendfinder(daily["events"])
    sizes = {
        "hdx_signals": hdx,
        "trendfinder": trendfinder,
        "trendfinder_by_month": np.where(now > 1.25 * usual, now, 0),
        "largest_increase": now - usual,
        "largest_ratio": (now + 4) / (usual + 4),
    }
    flags = {"conflictgis": ours} | {name: _top(size, ours.sum()) for name, size in sizes.items()}
    spread = np.sqrt(np.maximum(events[..., PAST].var(axis=-1, ddof=1), usual) + 1)
    score = (now - usual) / spread
    require_agreement(bool(((score >= 3 - 1e-9) == ours).all()), "the rule as the manual states it")
    for name, published in {"hdx_signals": hdx >= 100, "trendfinder": trendfinder > 0}.items():
        flags[f"{name}_as_published"] = published
        flags[f"conflictgis_cut_to_{name}"] = _top(np.where(is_active, score, -np.inf), published.sum())
    rises = {variable: _rises(windows[variable], least) for variable, least in LEAST_RISE.items()}
    result: dict[str, Any] = {"rises_that_last": {v: int(numbers.max()) for v, numbers in rises.items()}}
    for name, is_flagged in flags.items():
        caught = {v: len(set(numbers[is_flagged].tolist()) - {0}) for v, numbers in rises.items()}
        result[name] = {"flags": int(is_flagged.sum()), **caught}
    return result


def _hdx_signals(deaths: pd.DataFrame) -> Any:
    """The highest 30-day toll of each month that was also the highest of 366 days. HDX asks for 100."""
    toll = deaths.rolling(30, min_periods=1).sum().round(6)
    return _windows(toll.where(toll >= toll.rolling(366).max(), 0).resample("MS").max())[..., NOW]


def _trendfinder(events: pd.DataFrame) -> Any:
    """The most events of a week in each month that was a "large increase" on the 52 weeks before it."""
    weekly = events.resample("W").sum()
    usual = weekly.rolling(52).mean().shift()
    is_large = (weekly > 1.25 * usual) & ~((usual <= 2) & (weekly <= 5))
    return _windows(weekly.where(is_large, 0).resample("MS").max().loc[:LAST_DAY])[..., NOW]


def _top(size: Any, n_flags: int) -> Any:
    """The largest, with ties drawn by lot."""
    lot = np.random.default_rng(0).random(size.size)
    is_top = np.zeros(size.size, bool)
    is_top[np.lexsort((lot, -size.ravel()))[:n_flags]] = True
    return is_top.reshape(size.shape) & (size > 0)


def _rises(windows: Any, least: float) -> Any:
    """Numbers the runs of months after which two of the next three are at double the usual, and `least` above it."""
    usual, after = windows[..., PAST].mean(axis=-1), np.median(windows[..., AFTER], axis=-1)
    lasts = (after >= 2 * usual) & (after >= usual + least)
    begins = lasts & ~np.pad(lasts, ((0, 0), (1, 0)))[:, :-1]
    return np.cumsum(begins).reshape(lasts.shape) * lasts
