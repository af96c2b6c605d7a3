"""Static zones for the world file's 757 dyads, and a refresh after one more month of events."""

from collections.abc import Iterator

import pandas as pd
import shapely

from benchmarks.harness import WORLD_FILE, Bench, Comparison, command, require_agreement, timed
from benchmarks.speed._plain_zones import fit_plain, world_dyads
from conflictgis.analytics.zones.events import Floats
from conflictgis.db.connection import connect

TABLES = ("zone", "zone_period", "zone_priogrid", "zone_area", "spillover")


def compare(bench: Bench) -> Iterator[Comparison]:
    yield from _static_zones(bench)
    yield _refresh(bench)


def _static_zones(bench: Bench) -> Iterator[Comparison]:
    url, dyads = bench.world_database(), world_dyads(bench)

    def baseline() -> dict[int, tuple[Floats, Floats]]:
        fits = ((dyad, fit_plain(points[:, :2])) for dyad, points in dyads.items())
        return {dyad: (zone.grid, zone.decide()) for dyad, zone in fits}

    seconds, grids = timed(baseline)
    for preset in ("default", "paper"):
        fit = (
            "zones",
            "fit",
            "--step",
            "none",
            "--preset",
            preset,
            "--name",
            f"static {preset}",
            "--rebuild",
        )
        product_seconds, _ = timed(lambda fit=fit: command(url, *fit), repeats=3)
        work = f"Static zones, 757 dyads, whole command, {preset} preset"
        yield Comparison(work, "`OneClassSVM` and `decision_function` on a grid", seconds, product_seconds)

    with connect(url) as db:
        query = "SELECT dyad_id, geom FROM conflict.fitted_zone WHERE fit = 'static paper'"
        polygons = {dyad: shapely.from_wkb(geom) for dyad, geom in db.execute(query)}
    both = either = 0
    for dyad, (grid, decision) in grids.items():
        inside = shapely.contains_xy(polygons.get(dyad), *grid.T)
        both, either = both + (inside & (decision >= 0)).sum(), either + (inside | (decision >= 0)).sum()
    require_agreement(both / either > 0.98, f"the grid points in the paper's zones ({both / either:.3f})")


def _refresh(bench: Bench) -> Comparison:
    events = pd.read_csv(bench.data / WORLD_FILE, dtype=str, keep_default_na=False)
    is_new = events["date_start"] >= "2020-12-01"
    events[~is_new].to_csv(bench.scratch / "earlier.csv", index=False)
    events[is_new].to_csv(bench.scratch / "december.csv", index=False)
    url = bench.new_database()
    layer = ("--layer", "admin1", "--code", "adm1_code", "--level", "1")
    command(url, "load", "ged", bench.scratch / "earlier.csv", "--add")
    command(url, "load", "areas", bench.data / "boundaries/ne_10m_admin_1.shp.zip", *layer)
    command(url, "refresh")
    command(url, "load", "ged", bench.scratch / "december.csv", "--add")

    def digests() -> list[object]:
        query = "SELECT sum(hashtextextended(t::text, 0)) FROM conflict.{} AS t"
        with connect(url) as db:
            return [db.execute(query.format(table)).fetchone() for table in TABLES]

    product_seconds, _ = timed(lambda: command(url, "refresh"))
    refreshed = digests()
    seconds, _ = timed(lambda: command(url, "refresh", "--rebuild"))
    require_agreement(digests() == refreshed, "the refreshed tables")
    return Comparison("`refresh` after one month of events", "`refresh --rebuild`", seconds, product_seconds)
