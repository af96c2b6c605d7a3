"""Which rows a design drops, and whether they differ from those it keeps."""

from dataclasses import dataclass

import pandas as pd
from scipy.stats import chi2_contingency
from scipy.stats.contingency import association

from conflictgis.analytics.severity.designs import Design

GROUPINGS = ("event_type", "region")
REASONS = ("participants unknown", "deaths unknown", "repression or target unknown")


@dataclass(frozen=True)
class Attrition:
    steps: pd.DataFrame
    """step, dropped, left: in the design's own base."""
    shares: pd.DataFrame
    """grouping, group, n, share: events that lose all their rows."""
    tests: pd.DataFrame
    """grouping, chi_square, p_value, cramers_v, n."""


def attrition(design: Design) -> Attrition:
    rows = design.rows
    reasons = rows["dropped"].value_counts()
    dropped = {
        "loaded": 0,
        **{reason: reasons[reason] for reason in REASONS if reason in reasons},
        "no exact count (count models only)": (rows["dropped"].isna() & rows["deaths"].isna()).sum(),
    }
    steps = pd.DataFrame({"step": list(dropped), "dropped": list(dropped.values())})
    steps["left"] = len(rows) - steps["dropped"].cumsum()

    # The locations of one event are not independent, so the test counts events.
    by_event = rows.assign(is_dropped=rows["dropped"].notna()).groupby("event_id")
    events = by_event[list(GROUPINGS)].first().assign(is_dropped=by_event["is_dropped"].all())
    shares, tests = [], []
    for grouping in GROUPINGS:
        groups = events.groupby(grouping).agg(n=("is_dropped", "size"), share=("is_dropped", "mean"))
        shares.append(groups.reset_index(names="group").assign(grouping=grouping))
        table = pd.crosstab(events[grouping], events["is_dropped"]).to_numpy()
        if min(table.shape) > 1:
            test = chi2_contingency(table, correction=False)
            tests.append((grouping, test.statistic, test.pvalue, association(table), len(events)))
    columns = ["grouping", "chi_square", "p_value", "cramers_v", "n"]
    return Attrition(steps, pd.concat(shares, ignore_index=True), pd.DataFrame(tests, columns=columns))
