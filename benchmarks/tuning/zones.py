"""Vary the zones' constants one at a time, on other dyads and countries than reproduce.py reports.

Usage: python -m benchmarks.tuning.zones DATA_FOLDER [dated|static|bounds]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from benchmarks.figures.zones import NOISE_AND_PRECISION, border_held, load_countries
from benchmarks.harness import open_bench
from conflictgis.analytics.zones import baselines, bootstrap, lattice, trials, tuning
from conflictgis.analytics.zones.compare import read_territory
from conflictgis.analytics.zones.groups import Group, read_groups
from conflictgis.analytics.zones.model import fit_model
from conflictgis.analytics.zones.ocsvm import static_outlines
from conflictgis.analytics.zones.recent import RECIPE, History, Recipe, outlines
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db.connection import Connection, connect

DATED_VARIANTS = {
    "length_km": (10, 15),
    "half_life_days": (180, 270),
    "horizon_days": (730, 1461),
    "quiet_weight": (0, 5),
    "threshold": (0.025, 0.04),
}


def _dyads(db: Connection, min_events: int) -> list[Group]:
    """The first, third and so on, in order of dyad_id."""
    return [group for group in read_groups(db, ZoneSettings()) if group.n_events >= min_events][::2]


def dated(db: Connection) -> None:
    """Wanted: a low area ratio, from zones that fade within three years and fill 0.9 of an even war's ground."""
    dyads = _dyads(db, 10)
    scores = pd.DataFrame([row for dyad in dyads for row in baselines.next_year_scores(dyad)])
    print("chosen", baselines.dated_against_buffers(scores), f"filled {_filled(RECIPE):.2f}")
    for name, values in DATED_VARIANTS.items():
        for value in values:
            recipe = replace(RECIPE, **{name: value})
            rows = pd.DataFrame(
                [row for dyad in dyads for row in baselines.next_year_scores(dyad, recipe, False)]
            )
            coverage = rows["coverage"].mean()
            ratio = baselines.area_ratio(coverage, rows["area_km2"].sum(), scores)
            print(
                f"{name} {value}: coverage {coverage:.3f}, area ratio {ratio:.3f}, filled {_filled(recipe):.2f}"
            )


def _filled(recipe: Recipe) -> float:
    """The share of a square of 4 degrees that is in the zone, after an event a day anywhere in it."""
    days = np.arange(1460)
    nodes = lattice.nearest_nodes(*np.random.default_rng(0).uniform(0, 4, (2, len(days))))
    [(*_, wkb)] = outlines([History(nodes, days, np.full(len(days), 1 + np.log(2)))], days[-1:], recipe)
    return float((shapely.from_wkb(wkb) & shapely.box(0, 0, 4, 4)).area / 16)


def static(db: Connection) -> None:
    """Wanted: the lowest area ratio at a coverage of about 0.9."""
    halves = [trials.held_out_trial(dyad.key, dyad.events, [0, int(dyad.key)]) for dyad in _dyads(db, 100)]
    buffers = pd.DataFrame(
        [row for t in halves for row in baselines.buffer_scores(t.events, t.probes, t.weights)]
    )
    for repeating in (
        tuning.REPEATING,
        (30, 0.2),
        (50, 0.2),
        (300, 0.2),
        (40, 0.05),
        (40, 0.35),
        (300, 0.05),
    ):
        coverages, area = [], 0.0
        for half in halves:
            chosen = tuning.tune(half.events, "default", dated=False, repeating=repeating)
            model = fit_model(half.events, chosen, "damped")
            coverages.append(np.average(model.score(half.probes) >= 1, weights=half.weights))
            area += sum(
                trials.area_km2(shapely.from_wkb(outline.wkb)) for outline in static_outlines([model])
            )
        coverage = float(np.mean(coverages))
        ratio = baselines.area_ratio(coverage, area, buffers)
        print(f"length and margin {repeating}: coverage {coverage:.3f}, area ratio {ratio:.3f}")


def bounds(db: Connection) -> None:
    """Wanted: the least blur with which the bounds hold 85% of the border."""
    for blur in (0, 0.25, bootstrap.BLUR):
        bootstrap.BLUR = blur
        for name in ("Nigeria", "Mozambique"):
            held = [border_held(read_territory(db, name), *case, draws=1)[0] for case in NOISE_AND_PRECISION]
            print(f"blur {blur}, {name}:", np.round(held, 2))


if __name__ == "__main__":
    with open_bench(Path(sys.argv[1])) as bench:
        url = bench.world_database()
        load_countries(bench, url)
        with connect(url) as connection:
            for search in (dated, static, bounds):
                if sys.argv[2:] in ([], [search.__name__]):
                    search(connection)
