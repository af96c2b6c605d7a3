"""Choose the zones' constants, on other dyads, countries and seeds than reproduce.py reports.

Usage: python -m benchmarks.tuning.zones DATA_FOLDER [dated|static|bounds]
"""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from benchmarks.figures.zones import border_held, load_countries
from benchmarks.harness import open_bench
from conflictgis.analytics.zones import baselines, blur, lattice, trials, tuning
from conflictgis.analytics.zones.compare import read_territory
from conflictgis.analytics.zones.groups import Group, read_groups
from conflictgis.analytics.zones.model import fit_model
from conflictgis.analytics.zones.ocsvm import static_outlines
from conflictgis.analytics.zones.recent import History, Recipe, outlines
from conflictgis.analytics.zones.rivals import BUFFER_KM
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db.connection import Connection, connect

# Under 10 km, a polygon traced on the lattice strays from the density by over a tenth.
DATED = {
    "length_km": (10, 12, 15, 20),
    "half_life_days": (180, 270, 365),
    "threshold": (0.01, 0.02, 0.03, 0.04),
}
STATIC = {"length_km": (30, 40, 50, 70), "margin": (0.05, 0.2, 0.35)}
TERRITORIES = ("Nigeria", "Mozambique", "Mali", "Ivory Coast", "Yemen", "Myanmar")


def _dyads(db: Connection, min_events: int) -> list[Group]:
    """The first, third and so on, in order of dyad_id."""
    return [group for group in read_groups(db, ZoneSettings()) if group.n_events >= min_events][::2]


def _least_area(
    choices: Mapping[str, Sequence[float]],
    measure: Callable[..., tuple[float, float]],
    buffers: pd.DataFrame,
    km: float,
) -> dict[str, float]:
    """Of all combinations that cover as much as the buffer of `km`, the one with the lowest area ratio."""
    to_match = buffers.loc[buffers["km"] == km, "coverage"].mean()

    def loss(settings: dict[str, float]) -> float:
        coverage, area = measure(**settings)
        ratio = baselines.area_ratio(coverage, area, buffers)
        print(
            f"  {settings}: coverage {coverage:.3f} against {to_match:.3f}, area ratio {ratio:.3f}",
            flush=True,
        )
        return ratio if coverage >= to_match and math.isfinite(ratio) else math.inf

    return min((dict(zip(choices, values, strict=True)) for values in product(*choices.values())), key=loss)


def dated(db: Connection) -> dict[str, float]:
    """A recipe must also fill 0.9 of the ground of an even war: dots around towns would score best otherwise."""
    dyads = _dyads(db, 10)

    def measure(**settings: float) -> tuple[float, float]:
        recipe = Recipe(**settings)
        if _filled(recipe) < 0.9:
            return math.nan, math.nan
        rows = pd.DataFrame(
            [row for dyad in dyads for row in baselines.next_year_scores(dyad, recipe, False)]
        )
        return rows["coverage"].mean(), rows["area_km2"].sum()

    buffers = pd.DataFrame([row for dyad in dyads for row in baselines.next_year_scores(dyad)])
    return _least_area(DATED, measure, buffers, baselines.USUAL_KM)


def _filled(recipe: Recipe) -> float:
    """The share of a square of 4 degrees that is in the zone, after an event a day anywhere in it."""
    days = np.arange(1460)
    nodes = lattice.nearest_nodes(*np.random.default_rng(0).uniform(0, 4, (2, len(days))))
    zones = outlines([History(nodes, days, np.full(len(days), 1 + np.log(2)))], days[-1:], recipe)
    return sum(float((shapely.from_wkb(wkb) & shapely.box(0, 0, 4, 4)).area / 16) for *_, wkb in zones)


def static(db: Connection) -> dict[str, float]:
    """The longest kernel and the margin, for events that repeat their places."""
    halves = [trials.held_out_trial(dyad.key, dyad.events, [0, int(dyad.key)]) for dyad in _dyads(db, 100)]

    def measure(length_km: float, margin: float) -> tuple[float, float]:
        coverages, area = [], 0.0
        for half in halves:
            chosen = tuning.tune(half.events, "default", dated=False, repeating=(length_km, margin))
            model = fit_model(half.events, chosen, "damped")
            coverages.append(np.average(model.score(half.probes) >= 1, weights=half.weights))
            area += sum(trials.area_km2(shapely.from_wkb(line.wkb)) for line in static_outlines([model]))
        return float(np.mean(coverages)), area

    rows = [row for half in halves for row in baselines.buffer_scores(half.events, half.probes, half.weights)]
    return _least_area(STATIC, measure, pd.DataFrame(rows), BUFFER_KM)


def bounds(db: Connection) -> dict[str, float]:
    """The lowest plateau with which the bounds hold 85% of every border, under a degree of undeclared noise."""
    territories = [read_territory(db, name) for name in TERRITORIES]
    for blur.PLATEAU in (0.5, 0.75, 0.9, 0.95, 0.99):
        held = [border_held(shape, 1, 1, draws=1, seed=7, replicates=30)[0] for shape in territories]
        print(f"  plateau {blur.PLATEAU}:", np.round(held, 2), flush=True)
        if min(held) >= 0.85:
            break
    return {"plateau": blur.PLATEAU}


if __name__ == "__main__":
    with open_bench(Path(sys.argv[1])) as bench:
        url = bench.world_database()
        load_countries(bench, url)
        with connect(url) as connection:
            for search in (bounds, dated, static):
                if sys.argv[2:] in ([], [search.__name__]):
                    print(f"For {search.__name__}:", search(connection), flush=True)
