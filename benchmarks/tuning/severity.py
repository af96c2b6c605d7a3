"""How fast the early warning's calibration should forget, on 2004-12. The manual reports the years after them.

Usage: python -m benchmarks.tuning.severity DATA_FOLDER
"""

import sys
from pathlib import Path

from benchmarks.harness import open_bench
from conflictgis.analytics.severity.calibration import month_by_month
from conflictgis.analytics.severity.designs import Design
from conflictgis.analytics.severity.forest import held_out_votes
from conflictgis.analytics.severity.scores import worst_decile_gap
from conflictgis.analytics.severity.study import read_design
from conflictgis.db.connection import connect


def compare(design: Design) -> None:
    votes, _ = held_out_votes(design, range(2001, 2013), seed=0)
    for half_life in (100, 200, 400, 800, 1600):
        rows = design.rows.assign(risk=month_by_month(votes, design.rows, 2004, half_life))
        rows = rows.dropna(subset=["risk", "is_high"])
        spans = [span for _, span in rows.groupby((rows["date_start"].dt.year - 2004) // 3)]
        print(
            f"{half_life} events: Brier {((rows['risk'] - rows['is_high']) ** 2).mean():.5f}; by three years,",
            "mean gaps",
            *(f"{(span['risk'] - span['is_high']).mean():+.3f}" for span in spans),
            "and worst deciles",
            *(
                f"{worst_decile_gap(span['is_high'].to_numpy(), span['risk'].to_numpy()):.3f}"
                for span in spans
            ),
        )


if __name__ == "__main__":
    with open_bench(Path(sys.argv[1])) as bench, connect(bench.scad_database()) as connection:
        compare(read_design(connection, "default", source='{"source": "scad", "to": 2012}')[0])
