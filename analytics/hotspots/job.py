"""Hot spots as a job: SQL gives Gi*, and each unit and period goes to conflict.hotspot with its verdict."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, norm

from conflictgis.analytics.hotspots.report import Hotspots, build_report
from conflictgis.analytics.hotspots.significance import shuffled_p_values
from conflictgis.analytics.runner import Method, Snapshot, run_method
from conflictgis.db.bulk import read_frame, write_rows
from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError

_SCORES = """
    SELECT unit_id, coalesce(a.name, a.code, format('%%s at %%s, %%s', gid, longitude, latitude)) AS name,
           period_start AS valid_from, value, n_around,
           conflict_store.period_start(%(period)s, conflict_store.period_number(%(period)s, period_start) + 1)
           AS valid_to, value_around, z
    FROM conflict.gi_star(%(source)s, %(layer)s, %(period)s, %(measure)s, %(max_precision)s)
    LEFT JOIN conflict.area AS a ON a.area_id = unit_id AND a.layer = %(layer)s
    LEFT JOIN conflict.priogrid ON gid = unit_id
    ORDER BY period_start, unit_id
"""


@dataclass(frozen=True)
class HotspotOptions:
    source: str = "ged"
    layer: str = "priogrid"
    period: Literal["week", "month", "quarter", "year"] = "year"
    measure: Literal["events", "deaths"] = "events"
    fdr: float = 0.05
    p_values: Literal["shuffled", "normal"] = "shuffled"
    max_precision: int | None = None

    def __post_init__(self) -> None:
        if not 0 < self.fdr < 1:
            raise UsageError("fdr must lie between 0 and 1, like 0.05.")


def run_hotspots(
    connection: Connection, options: HotspotOptions, report_path: Path | None = None
) -> tuple[int, Hotspots]:
    def read(snapshot: Snapshot) -> pd.DataFrame:
        snapshot.use(options.source)
        scores = read_frame(connection, _SCORES, asdict(options))
        if scores.empty:
            raise UsageError(f"The selection covers no unit of {options.layer} for a whole {options.period}.")
        return scores

    def store(connection: Connection, run_id: int, hotspots: Hotspots) -> None:
        rows = hotspots.rows.drop(columns=["name", "n_around"])
        write_rows(
            connection,
            "conflict_store.hotspot",
            rows.assign(run_id=run_id, is_cell=options.layer == "priogrid"),
        )
        connection.execute("ANALYZE conflict_store.hotspot")

    method = Method("hotspots", read, lambda scores: _judged(scores, options), store, build_report)
    return run_method(connection, method, asdict(options), report_path)


def _judged(scores: pd.DataFrame, options: HotspotOptions) -> Hotspots:
    p_values, q_values = np.ones((2, len(scores)))
    for rows in scores.groupby("valid_from").indices.values():
        period = scores.iloc[rows]
        if options.p_values == "normal":
            p_values[rows] = 2 * norm.sf(period["z"].fillna(0).abs())
        elif period["z"].notna().any():
            p_values[rows] = shuffled_p_values(
                *(period[name].to_numpy() for name in ("value", "n_around", "value_around"))
            )
        q_values[rows] = false_discovery_control(p_values[rows])
    kinds = np.where(q_values > options.fdr, "neither", np.where(scores["z"] > 0, "hot", "cold"))
    return Hotspots(
        scores.assign(p_value=p_values, q_value=q_values, kind=kinds), options.measure, options.fdr
    )
