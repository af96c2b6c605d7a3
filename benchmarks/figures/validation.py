"""Stundal et al.'s validation of ICEWS and GED in Colombia, against the output of their R-INLA fits."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.harness import Bench, command, timed
from conflictgis.analytics.validation.job import validate
from conflictgis.analytics.validation.results import NULL_MODEL
from conflictgis.analytics.validation.settings import MODELS, CountsFile, Settings
from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import Connection, connect

WHOLE = "2002-2009"
PERIODS = [WHOLE, "2002-2004", "2005-2007", "2008-2009"]
SOURCES = ["icews", "ged"]
COVARIATES = {"dist": "distance_bogota_km_ln", "pop": "pop_sum_ln", "tri": "terrain_ri_mean_m"}
LARGE_MESH_EDGE_KM = 30
RESULTS = """
    SELECT model, subset, term, value, lower, upper FROM conflict.estimate WHERE run_id = %(run)s UNION ALL
    SELECT model, subset, metric, value, lower, upper FROM conflict.score WHERE run_id = %(run)s
"""


def paper_settings(
    data: Path, periods: Sequence[str], models: Sequence[str], authors_mesh: bool = True
) -> Settings:
    folder = data / "colombia"
    counts = CountsFile(
        folder / "municipality_periods.csv", "unit", "yr_grp", None, "centroid_mun_long", "centroid_mun_lat"
    )
    settings = Settings(
        SOURCES,
        "cinep",
        None,
        counts,
        periods,
        covariates=[*COVARIATES.values()],
        models=models,
        among_reference=False,
    )
    if not authors_mesh:
        return settings
    vertices, triangles = folder / "mesh_vertices.csv", folder / "mesh_triangles.csv"
    return replace(settings, preset="paper", mesh_vertices=vertices, mesh_triangles=triangles)


def _stored(db: Connection, run_id: int) -> dict[tuple[str, str, str], Any]:
    return {
        (row.model, row.subset, row.term): row
        for row in read_frame(db, RESULTS, {"run": run_id}).itertuples()
    }


def worst_gaps(db: Connection, run_id: int, data: Path) -> dict[str, float]:
    """The largest distances from R-INLA, over all the fits whose output the authors saved."""
    ours = _stored(db, run_id)
    published, predictions, counts = (
        pd.read_csv(data / "colombia" / f"{name}.csv")
        for name in ("inla_estimates", "inla_predictions", "municipality_periods")
    )
    predictions = predictions.merge(counts[["unit", "yr_grp", "cinep"]])
    gaps = []
    for (period, outcome), rows in published.groupby(["yr_grp", "outcome"]):
        source, _, kind = str(outcome).partition("_")
        model = f"{source} {'presence' if kind == 'bin' else 'under_reporting'} geostatistical"
        found = {
            term: row.value for (name, subset, term), row in ours.items() if (name, subset) == (model, period)
        }
        theirs = rows.set_index("variable")
        median, width = theirs["median"], theirs["ub"] - theirs["lb"]
        terms = {"intercept": "intercept", **COVARIATES}
        gap = {
            "log_marginal": found["log_marginal_likelihood"] - median["log_marginal_likelihood"],
            "range_share": found["range_km"] / median["Range"] - 1,
            "variance_share": found["variance"] / median["Sigma"] - 1,
            "coefficient_widths": max(
                abs(found[term] - median[name]) / width[name] for name, term in terms.items()
            ),
        }
        if "auc" in found:
            predicted = predictions[predictions["yr_grp"] == period]
            gap["auc_points"] = 100 * (
                found["auc"] - roc_auc_score(predicted["cinep"] > 0, predicted[outcome])
            )
        gaps.append(gap)
    return {"fits": len(gaps), **{str(name): gap for name, gap in pd.DataFrame(gaps).abs().max().items()}}


def _headlines(db: Connection, run_id: int) -> dict[str, Any]:
    ours = _stored(db, run_id)
    result = {"null_auc": ours[NULL_MODEL, WHOLE, "auc"].value}
    for source in (*SOURCES, "cinep"):
        model = f"{source} presence geostatistical"
        keys = {
            "accuracy": (source, "accuracy"),
            "kappa": (source, "kappa"),
            "auc": (model, "auc"),
            "auc_over_null": (model, "auc_over_null"),
            "range_km": (model, "range_km"),
            "variance": (model, "variance"),
            "log_marginal": (model, "log_marginal_likelihood"),
            "lambda": (f"{source} presence neighbourhood", "lambda"),
        }
        for name, (owner, term) in keys.items():
            if row := ours.get((owner, WHOLE, term)):
                result[f"{source}_{name}"] = row.value
    return result


def scattered(db: Connection, bench: Bench) -> dict[str, float]:
    """A source that knows only the population: GED's events, dealt out among the people at random."""
    table = pd.read_csv(bench.data / "colombia/municipality_periods.csv").query("yr_grp == @WHOLE")
    people = np.exp(table[COVARIATES["pop"]].to_numpy())
    table["scattered"] = np.random.default_rng(0).multinomial(table["ged"].sum(), people / people.sum())
    table.to_csv(bench.scratch / "scattered.csv", index=False)
    settings = paper_settings(bench.data, [WHOLE], ["geostatistical"])
    assert settings.counts
    counts = replace(settings.counts, path=bench.scratch / "scattered.csv")
    ours = _stored(db, validate(db, replace(settings, sources=["scattered"], counts=counts)).run_id)
    model = "scattered presence geostatistical"
    return {f"scattered_{name}": ours[model, WHOLE, name].value for name in ("auc", "auc_over_null")}


def figures(bench: Bench) -> dict[str, Any]:
    """Shares and AUCs are from 0 to 1. A fit's time is its part of a whole job, with reading and storing."""
    url = bench.new_database()
    command(
        url,
        "load",
        "areas",
        bench.data / "colombia/municipalities.geojson",
        "--layer",
        "towns",
        "--code",
        "unit",
    )
    with connect(url) as db:
        own = paper_settings(bench.data, PERIODS, ["geostatistical"], authors_mesh=False)
        default = validate(db, replace(own, layer="towns", periods=[WHOLE], models=MODELS))
        seconds, paper = timed(lambda: validate(db, paper_settings(bench.data, PERIODS, ["geostatistical"])))
        own_seconds, built = timed(lambda: validate(db, own))
        fine = replace(own, sources=["ged"], periods=[WHOLE], max_edge_km=LARGE_MESH_EDGE_KM)
        large_seconds, large = timed(lambda: validate(db, fine))
        assert built.mesh and large.mesh
        return {
            **_headlines(db, paper.run_id),
            **scattered(db, bench),
            "seconds_per_fit": seconds / len(paper.fits),
            "worst_gap_from_inla": worst_gaps(db, paper.run_id, bench.data),
            "own_mesh": {
                "vertices": len(built.mesh.vertices),
                "seconds_per_fit": own_seconds / len(built.fits),
                **_headlines(db, default.run_id),
            },
            "large_mesh": {
                "vertices": len(large.mesh.vertices),
                "seconds_per_fit": large_seconds / len(large.fits),
            },
        }
