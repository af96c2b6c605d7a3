"""The spillover rates and severity models of SCAD, under the write-up's design and the default one."""

from benchmarks.harness import Bench, command
from conflictgis.db.connection import connect

RESULTS = """
    SELECT model, metric, subset, value FROM conflict.score WHERE run_id = conflict.latest_run(%(job)s)
    UNION ALL
    SELECT model, term, subset, value FROM conflict.estimate WHERE run_id = conflict.latest_run(%(job)s)
"""
SIZES = """SELECT model || '_rows', n FROM conflict.score
           WHERE (metric, subset) = ('brier', 'test') OR (model, metric) = ('negative_binomial', 'aic')"""
COUNT_FIGURES = {
    "poisson_dispersion": ("poisson", "pearson_dispersion"),
    "nb_log_participants": ("negative_binomial", "log_participants"),
    "nb_spillover": ("negative_binomial", "spillover"),
    "nb_log_theta": ("negative_binomial", "log_theta"),
    "nb_mcfadden_r2": ("negative_binomial", "mcfadden_r2"),
    "nb_no_spillover_change": ("negative_binomial", "no_spillover_change"),
    "nb_log_likelihood": ("negative_binomial", "log_likelihood"),
    "nb_aic": ("negative_binomial", "aic"),
    "zinb_log_likelihood": ("zero_inflated", "log_likelihood"),
    "zinb_aic": ("zero_inflated", "aic"),
}
FOREST_METRICS = [
    "auc",
    "recall",
    "precision",
    "accuracy",
    "brier",
    "brier_skill",
    "mean_probability",
    "prevalence",
    "worst_decile_gap",
]
RATES = {"": "all", "_without_centroids": "no_centroid_rows", "_located": "located", "_shuffled": "shuffled"}


def figures(bench: Bench) -> dict[str, float]:
    url = bench.scad_database()

    def run(job: str) -> dict[tuple[str, ...], float]:
        command(url, *job.split(), "--preset=paper", "--report", bench.scratch / "report.html")
        with connect(url) as db:
            return {row[:3]: row[3] for row in db.execute(RESULTS, {"job": job})}

    # Either preset tests both forests.
    severity, spillover = run("severity"), run("spillover report")
    found = {
        f"{design}_{metric}": severity[f"forest_{design}", metric, "test"]
        for design in ("paper", "default")
        for metric in FOREST_METRICS
    }
    found |= {name: severity[*key, "all"] for name, key in COUNT_FIGURES.items()}
    found |= {f"baseline_{metric}": severity["running_share", metric, "test"] for metric in ("auc", "brier")}
    found["default_recall_protests_and_riots"] = severity[
        "forest_default_types", "recall", "protests and riots"
    ]
    with connect(url) as db:
        interval = db.execute("SELECT lower, upper FROM conflict.score WHERE metric = 'no_spillover_change'")
        found["nb_no_spillover_change_lower"], found["nb_no_spillover_change_upper"] = interval.fetchall()[0]
        found |= dict(db.execute(SIZES))
    for region in ("Latin America", "Africa"):
        for suffix, model in RATES.items():
            name = f"spillover_{region.lower().replace(' ', '_')}{suffix}"
            found[name] = spillover[model, "share_of_locations", region]
    return {name: round(value, 4) for name, value in found.items()}
