"""Draws in the layout of the VIEWS 2023/24 prediction challenge."""

from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from conflictgis.analytics.forecast.coupling import coupled
from conflictgis.analytics.forecast.experiment import Forecasts
from conflictgis.analytics.forecast.months import year_of

SCHEMA = pa.schema((name, pa.int32()) for name in ("month_id", "priogrid_gid", "draw", "outcome"))
DETAILS = """\
team: ""
short_title: conflictgis boosted trees
even_shorter_identifier: conflictgis
authors:
  - name: ""
    affil: ""
contact: ""
"""


def write_submission(folder: Path, forecasts: Forecasts, seed: int) -> list[Path]:
    """One file per calendar year that the forecast reaches, and a form for the team's details if there is none."""
    paths = []
    for year, targets in groupby(forecasts.each(), key=lambda target: year_of(target[0])):
        path = folder / "pgm" / f"window=Y{year}" / "conflictgis.parquet"
        path.parent.mkdir(parents=True, exist_ok=True)
        with pq.ParquetWriter(path, SCHEMA) as writer:
            for month, _, origin, step in targets:
                writer.write_table(_month_table(forecasts, month, origin, step, seed))
        paths.append(path)
    details = folder / "submission_details.yml"
    if not details.exists():
        details.write_text(DETAILS, encoding="utf-8")
    return paths


def _month_table(forecasts: Forecasts, month: int, origin: int, step: int, seed: int) -> pa.Table:
    assert forecasts.prediction.draws is not None
    gids = forecasts.panel.unit_ids
    outcome = coupled(forecasts.prediction.draws(origin, step), forecasts.panel, month, seed)
    n_draws = outcome.shape[1]
    columns = np.full(outcome.size, month), gids.repeat(n_draws), np.tile(np.arange(n_draws), len(gids))
    return pa.table([*columns, outcome.ravel()], schema=SCHEMA)
