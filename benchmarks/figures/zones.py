"""The default zones against buffers and the paper's recipe, their bounds, and the speed of daily zones.

The daily zones take most of the time, and some 20 GB of disk. ZONES_DAILY=0 leaves them out.
"""

import os
import sys
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import shapely

from benchmarks.harness import Bench, command, timed
from benchmarks.speed._plain_zones import fit_plain, world_dyads
from conflictgis.analytics.zones import baselines, trials
from conflictgis.analytics.zones.compare import read_presences, read_territory
from conflictgis.analytics.zones.events import Events
from conflictgis.analytics.zones.groups import Group, read_groups
from conflictgis.analytics.zones.ocsvm import fit_static
from conflictgis.analytics.zones.rivals import BUFFER_KM, Shape
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db.connection import Connection, connect
from conflictgis.db.query import scalar

SUFFIXES = {"ocsvm": "", "paper": "_paper", "buffer": "_buffer", "kde": "_kde"}
# Noise in degrees, each with the geo_precision whose radius is nearest to twice that noise.
NOISE_AND_PRECISION = ((0, 1), (0.25, 3), (0.5, 4), (0.75, 5), (1, 5))
# These had no part in the design of the bounds.
FRESH_TERRITORIES = ("Chad", "Colombia", "Iraq", "Nepal", "Cameroon", "Afghanistan")
REPLICATES = 100
REPEATS = 20
SPLITS = 5
PARIS = (2.35, 48.86)


def figures(bench: Bench) -> dict[str, object]:
    url = bench.world_database()
    load_countries(bench, url)
    with connect(url) as db:
        result = _simulations(db) | _villages(bench) | _held_out(db) | _bounds(db)
        # In order of dyad_id, the first, third and so on chose the constants.
        dyads = [group for group in read_groups(db, ZoneSettings()) if group.n_events >= 10][1::2]
    result |= _next_year("next_year", dyads) | _fresh(bench)
    if os.environ.get("ZONES_DAILY") != "0":
        result |= _daily(bench, url)
    return {name: round(float(value), 4) for name, value in result.items()}


def load_countries(bench: Bench, url: str) -> None:
    countries = bench.data / "boundaries/ne_10m_admin_0_countries_deu.zip"
    command(url, "load", "areas", countries, "--layer=admin0", "--level=0", "--code=ADM0_A3", "--name=ADMIN")


def _scores(all_trials: list[trials.Trial], zonings: Iterable[str] = SUFFIXES) -> pd.DataFrame:
    return pd.DataFrame([row for trial in all_trials for row in trials.score(trial, list(zonings))])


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
    svms = scores[scores["zoning"].isin(["ocsvm", "paper"])].reset_index()
    svms["shift"] = (_scores(remote, ["ocsvm", "paper"])["iou"] - svms["iou"]).abs()
    result = {}
    for (territory, noise, zoning), iou in (
        scores.groupby(["territory", "noise", "zoning"])["iou"].mean().items()
    ):
        result[f"{territory}_iou{SUFFIXES[zoning]}" + ("" if noise == 0.5 else f"_noise_{noise:g}")] = iou
    for zoning, shift in svms.groupby("zoning")["shift"].max().items():
        result[f"largest_iou_shift_by_remote_event{SUFFIXES[zoning]}"] = shift
    return result


def _villages(bench: Bench) -> dict[str, float]:
    villages = read_presences(bench.data / "zones/villages_unosat_2017.csv", "status", ["destroyed"])
    means = _scores(list(trials.validation_trials(*villages, REPEATS, 0))).groupby("zoning").mean()
    return {"villages_accuracy_always_no": 1 - villages[1].mean()} | {
        f"villages_{metric}{suffix}": means.loc[zoning, metric]
        for metric in ("accuracy", "balanced_accuracy")
        for zoning, suffix in SUFFIXES.items()
    }


def _held_out(db: Connection) -> dict[str, float]:
    """In order of dyad_id, the first, third and so on tuned the default. These are the others."""
    dyads = [group for group in read_groups(db, ZoneSettings()) if group.n_events >= 100][1::2]
    halves = [
        [trials.held_out_trial(dyad.key, dyad.events, [seed, int(dyad.key)]) for dyad in dyads]
        for seed in range(SPLITS)
    ]
    splits = [_scores(split, ["ocsvm", "paper", "kde"]) for split in halves]
    buffers = pd.DataFrame(
        [
            row
            for split in halves
            for t in split
            for row in baselines.buffer_scores(t.events, t.probes, t.weights)
        ]
    )
    scores = pd.concat(splits)
    totals = baselines.totals(scores, "zoning")
    areas = pd.DataFrame([split.groupby("zoning")["area_km2"].sum() for split in splits])
    by_dyad = scores.pivot_table("area_km2", "group", "zoning")
    return {
        "held_out_dyads": len(dyads),
        **{f"coverage{SUFFIXES[zoning]}": coverage for zoning, coverage in totals["mean_coverage"].items()},
        "coverage_buffer": buffers.loc[buffers["km"] == BUFFER_KM, "coverage"].mean(),
        "area_ratio": areas["ocsvm"].sum() / areas["paper"].sum(),
        "median_area_ratio": (by_dyad["ocsvm"] / by_dyad["paper"]).median(),
        "largest_area_ratio_of_a_split": (areas["ocsvm"] / areas["paper"]).max(),
        **{
            f"area_ratio_to_buffer{SUFFIXES[zoning]}": baselines.area_ratio(*totals.loc[zoning], buffers)
            for zoning in totals.index
        },
    }


def _next_year(name: str, groups: list[Group], first_year: int = 0) -> dict[str, float]:
    """Of the zones at the end of each year from `first_year` on."""
    scores = pd.DataFrame([row for group in groups for row in baselines.next_year_scores(group)])
    scores = scores[scores["year"] >= first_year]
    figures = baselines.dated_against_buffers(scores) | {"dyad_years": scores["km"].isna().sum()}
    return {f"{name}_{figure}": value for figure, value in figures.items()}


def _fresh(bench: Bench) -> dict[str, float]:
    """Events that had no part in the design or the constants: Mexico's of 2021-23, and SCAD's."""
    with connect(bench.mexico_database()) as db:
        dyads = [group for group in read_groups(db, ZoneSettings()) if not group.is_placeholder]
    with connect(bench.scad_database()) as db:
        countries = read_groups(db, ZoneSettings("scad", "country"))
    dyads, countries = ([group for group in groups if group.n_events >= 10] for groups in (dyads, countries))
    return _next_year("next_year_mexico", dyads, 2020) | _next_year("next_year_scad", countries)


def _bounds(db: Connection) -> dict[str, float]:
    somalia, others = read_territory(db, "Somalia"), [read_territory(db, name) for name in FRESH_TERRITORIES]
    cases = {
        f"noise_{noise:g}_precision_{precision}": border_held(somalia, noise, precision, draws=3)
        for noise, precision in (*NOISE_AND_PRECISION, (0.25, 1), (0.5, 1), (1, 1))
    }
    for noise in (0, 1):
        each = [border_held(territory, noise, 1, draws=1, seed=1) for territory in others]
        cases[f"elsewhere_noise_{noise}_precision_1"] = np.mean(each, axis=0).tolist()
    return {
        f"{name}_{case}": value
        for case, values in cases.items()
        for name, value in zip(("border_held", "lower_area", "upper_area"), values, strict=True)
    }


def border_held(
    territory: Shape, noise: float, precision: int, draws: int, seed: int = 0, replicates: int = REPLICATES
) -> list[float]:
    """The share of the true border between the bounds, and their areas as shares of the territory's."""
    border = shapely.line_interpolate_point(territory.boundary, np.linspace(0, 1, 1000), normalized=True)
    figures = []
    for trial in trials.simulation_trials("", territory, draws, seed, [noise]):
        events = replace(trial.events, precision=np.full(len(trial.events), float(precision)))
        _, outlines = fit_static(events, ZoneSettings(replicates=replicates), trial.seed)
        shapes = {outline.bound: shapely.from_wkb(outline.wkb) for outline in outlines}
        lower, upper = shapes.get("lower", shapely.Polygon()), shapes["upper"]
        is_held = shapely.intersects(upper, border) & ~shapely.intersects(lower, border)
        figures.append([is_held.mean(), lower.area / territory.area, upper.area / territory.area])
    return np.mean(figures, axis=0).tolist()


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
