"""Both designs of the onset study, on the real files."""

from benchmarks.harness import Bench, command, timed
from conflictgis.db.connection import connect

FILES = ("ucdp_acd.csv", "API_*.csv", "population.csv", "Metadata_Country_WDI.csv", "sambanis_imputed.csv.gz")
FIGURES = """
    SELECT model || '_' || metric, value, lower, upper, n FROM conflict.score WHERE metric ^@ 'auc' AND n > 0
    UNION ALL
    SELECT concat_ws('_', parameters ->> 'preset', model), value, lower, upper, n
    FROM conflict.estimate JOIN conflict.run USING (run_id) WHERE term IN ('high_growth', 'post_war')
"""


def figures(bench: Bench) -> dict[str, float]:
    url = bench.new_database()
    for pattern in FILES:
        for path in sorted((bench.data / "onset").glob(pattern)):
            command(url, "load", "indicators", path)
    result = {}
    for preset in ("paper", "default"):
        arguments = ("onset", "--preset", preset, "--report", bench.scratch / "onset.html")
        result[f"{preset}_seconds"], _ = timed(lambda arguments=arguments: command(url, *arguments))
    with connect(url) as db:
        for name, value, lower, upper, count in db.execute(FIGURES):
            result |= {name: value, f"{name}_lower": lower, f"{name}_upper": upper, f"{name}_n": count}
    return {
        "default_auc": result["logit_auc"],
        **{name: value for name, value in result.items() if value is not None},
    }
