"""The default zones against the paper's recipe, and the speed of daily zones."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pandas as pd
import psutil

from benchmarks.harness import Bench, command, timed
from benchmarks.speed._plain_zones import fit_plain, world_dyads
from conflictgis.analytics.zones import trials
from conflictgis.analytics.zones.compare import read_presences, read_territory
from conflictgis.analytics.zones.events import Events
from conflictgis.analytics.zones.groups import read_groups
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db.connection import Connection, connect
from conflictgis.db.query import scalar

SUFFIXES = {"ocsvm": "", "paper": "_paper"}
REPEATS = 20
SPLITS = 5
PARIS = (2.35, 48.86)


def figures(bench: Bench) -> dict[str, object]:
    url = bench.world_database()
    countries = bench.data / "boundaries/ne_10m_admin_0_countries_deu.zip"
    command(url, "load", "areas", countries, "--layer", "admin0", "--code", "ADM0_A3", "--name", "ADMIN")
    with connect(url) as db:
        result = _simulations(db) | _villages(bench) | _held_out(db)
    result |= _daily(bench, url)
    return {name: round(float(value), 4) for name, value in result.items()}


def _scores(all_trials: list[trials.Trial]) -> pd.DataFrame:
    return pd.DataFrame([row for trial in all_trials for row in trials.score(trial, list(SUFFIXES))])


def _simulations(db: Connection) -> dict[str, float]:
    plain = [
        trial
        for name in ("Somalia", "Nigeria")
        for trial in trials.simulation_trials(name.lower(), read_territory(db, name), REPEATS, 0, (0, 0.5, 1))
    ]
    remote = [
        replace(t, events=Events.at([*t.events.longitude, PARIS[0]], [*t.events.latitude, PARIS[1]]))
        for t in plain
    ]
    scores = _scores(plain)
    scores["shift"] = (_scores(remote)["iou"] - scores["iou"]).abs()
    result = {}
    for (territory, noise, zoning), iou in (
        scores.groupby(["territory", "noise", "zoning"])["iou"].mean().items()
    ):
        result[f"{territory}_iou{SUFFIXES[zoning]}" + ("" if noise == 0.5 else f"_noise_{noise:g}")] = iou
    for zoning, shift in scores.groupby("zoning")["shift"].max().items():
        result[f"largest_iou_shift_by_remote_event{SUFFIXES[zoning]}"] = shift
    return result


def _villages(bench: Bench) -> dict[str, float]:
    villages = read_presences(bench.data / "zones/villages_unosat_2017.csv", "status", ["destroyed"])
    means = _scores(list(trials.validation_trials(*villages, REPEATS, 0))).groupby("zoning").mean()
    return {
        f"villages_{metric}{suffix}": means.loc[zoning, metric]
        for metric in ("accuracy", "balanced_accuracy")
        for zoning, suffix in SUFFIXES.items()
    }


def _held_out(db: Connection) -> dict[str, float]:
    """In order of dyad_id, the first, third and so on tuned the default. These are the others."""
    dyads = [group for group in read_groups(db, ZoneSettings()) if group.n_events >= 100][1::2]
    splits = [
        _scores([trials.held_out_trial(dyad.key, dyad.events, [seed, int(dyad.key)]) for dyad in dyads])
        for seed in range(SPLITS)
    ]
    coverage = pd.concat(splits).groupby("zoning")["coverage"].mean()
    areas = pd.DataFrame([split.groupby("zoning")["area_km2"].sum() for split in splits])
    return {
        "held_out_dyads": len(dyads),
        "coverage": coverage["ocsvm"],
        "coverage_paper": coverage["paper"],
        "area_ratio": areas["ocsvm"].sum() / areas["paper"].sum(),
        "largest_area_ratio_of_a_split": (areas["ocsvm"] / areas["paper"]).max(),
    }


def _daily(bench: Bench, url: str) -> dict[str, float]:
    print("Timing daily zones for every dyad, which takes a few minutes...", file=sys.stderr)
    baseline_seconds, dyad_days = 0.0, 0
    for points in world_dyads(bench).values():
        fit_seconds, zone = timed(lambda points=points: fit_plain(points))
        # Every grid point and day costs the same, so a sample of one day stands for them all.
        sample = replace(zone, grid=zone.grid[:20_000])
        seconds, _ = timed(lambda sample=sample, points=points: sample.decide(points[0, 2]))
        days = int(points[:, 2].max() - points[:, 2].min()) + 1
        baseline_seconds += fit_seconds + seconds * len(zone.grid) / len(sample.grid) * days
        dyad_days += days

    peak_bytes = 0
    with ThreadPoolExecutor(1) as pool:
        fitting = pool.submit(timed, lambda: command(url, "zones", "fit", "--step", "day", "--name", "daily"))
        while not fitting.done():
            with suppress(psutil.NoSuchProcess):
                children = psutil.Process().children(recursive=True)
                clients = [child for child in children if "postgres" not in child.name()]
                peak_bytes = max(peak_bytes, sum(client.memory_info().rss for client in clients))
            time.sleep(0.2)
    seconds, _ = fitting.result()
    with connect(url) as db:
        polygons = scalar(db, "SELECT count(*) FROM conflict.fitted_zone WHERE valid_from IS NOT NULL")
        stored_bytes = scalar(db, "SELECT pg_total_relation_size('conflict_store.zone_polygon')")
    return {
        "daily_dyad_days": dyad_days,
        "daily_polygons": polygons,
        "daily_seconds": seconds,
        "daily_baseline_hours": baseline_seconds / 3600,
        "daily_speedup": baseline_seconds / seconds,
        "daily_memory_gb": peak_bytes / 1e9,
        "daily_disk_gb": stored_bytes / 1e9,
    }
