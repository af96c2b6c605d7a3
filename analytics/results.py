"""Writing to conflict.estimate and conflict.score."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from conflictgis.db.bulk import write_rows
from conflictgis.db.connection import Connection

type Rows = pd.DataFrame | Iterable[Mapping[str, Any]]


def write_estimates(connection: Connection, run_id: int, rows: Rows, **shared: Any) -> None:
    """Rows need model, term and value, and may have subset, std_error, lower, upper, p_value and n.

    `shared` gives a column that is the same in all rows: `model="poisson"`. `subset` is a label; where it is made of
    several values, `subset_values` has them in a dict, for queries to filter on.
    """
    _write(connection, "conflict.estimate", run_id, rows, shared)


def write_scores(connection: Connection, run_id: int, rows: Rows, **shared: Any) -> None:
    """As `write_estimates`, with metric for term, and an optional step."""
    _write(connection, "conflict.score", run_id, rows, shared)


def grid_subsets(grid: pd.DataFrame) -> pd.DataFrame:
    """With a subset in place of the columns km and days."""
    cells = [{"km": float(km), "days": int(days)} for km, days in zip(grid["km"], grid["days"], strict=True)]
    labels = [f"{cell['km']:g} km, {cell['days']} days" for cell in cells]
    return grid.drop(columns=["km", "days"]).assign(subset=labels, subset_values=pd.Series(cells, grid.index))


def _write(connection: Connection, table: str, run_id: int, rows: Rows, shared: Mapping[str, Any]) -> None:
    frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows))
    if frame.empty:
        return
    frame = frame.assign(run_id=run_id, **shared)
    frame["subset"] = frame["subset"].fillna("all").astype(str) if "subset" in frame else "all"
    if "subset_values" in frame:
        frame["subset_values"] = [
            json.dumps(values if isinstance(values, dict) else {}) for values in frame["subset_values"]
        ]
    counts = dict.fromkeys(frame.columns.intersection(["n", "step"]), "Int64")
    write_rows(connection, table, frame.astype({"value": float, **counts}))
