"""The two designs: which rows, predictors and folds each one takes from the database."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from conflictgis.analytics.labels import short_name
from conflictgis.analytics.onset.prediction import (
    BASELINE,
    KINDS,
    Fold,
    Model,
    forward_folds,
    stratified_folds,
)
from conflictgis.analytics.onset.specifications import CLASSIC_LOGITS, MUCHLINSKI_90
from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError

GROWTH = ("ny.gdp.mktp.kd.zg",)
GDP_PER_HEAD = ("ny.gdp.pcap.kd", "ny.gdp.pcap.kn")
POPULATION = ("sp.pop.totl", "population")
CONFLICT_LIST = "intrastate_intensity"


@dataclass(frozen=True)
class OnsetOptions:
    preset: Literal["default", "paper"] = "default"
    wars: str | None = None
    onsets: str | None = None
    threshold: float | None = None
    peace_years: int = 2
    growth: str | None = None
    predictors: Sequence[str] = ()
    test_from: int | None = None
    caliper: float | None = None
    seed: int = 0


@dataclass(frozen=True)
class Design:
    """`rows` are the country-years to predict, and `years` all of them, with each one's own growth."""

    description: str
    wars: str
    rows: pd.DataFrame
    models: dict[str, Model]
    folds: list[Fold]
    covariates: list[str]
    caliper: float
    years: pd.DataFrame
    controls: list[str]


def paper_design(connection: Connection, options: OnsetOptions) -> Design:
    records = connection.execute("""
        SELECT code, gw_code, year, json_object_agg(variable, value) FROM conflict.indicator
        WHERE layer = 'country' AND variable IN (
            SELECT variable FROM conflict.indicator_variable WHERE layer = 'country' AND file_name = (
                SELECT file_name FROM conflict.indicator_variable WHERE (layer, variable) = ('country', 'warstds')))
        GROUP BY 1, 2, 3 ORDER BY 1, 3
    """).fetchall()
    values = pd.DataFrame([record[3] for record in records], dtype=float).sort_index(axis=1)
    if missing := [name for name in ("warstds", "atwarns", *MUCHLINSKI_90) if name not in values]:
        raise UsageError(
            f"The paper preset needs Sambanis's data, and {missing[0]} is not loaded. "
            "Run `conflictgis load indicators` on that file."
        )
    rows = pd.DataFrame([record[:3] for record in records], columns=["code", "gw_code", "year"])
    rows = rows.assign(
        is_onset=values["warstds"] == 1, is_at_war=values["atwarns"] == 1, growth=100 * values["gdpgrowth"]
    )
    rows = pd.concat([rows, values.drop(columns="warstds")], axis=1)
    sets = {"90": MUCHLINSKI_90, "all": ["year", *values.columns.drop("warstds")]}
    return Design(
        f"{len(rows):,} country-years of Sambanis's data, in 10 stratified folds",
        "atwarns",
        rows,
        {name: Model("logit", predictors) for name, predictors in CLASSIC_LOGITS.items()}
        | {f"{kind}_{size}": Model(kind, predictors) for kind in KINDS for size, predictors in sets.items()},
        stratified_folds(rows["is_onset"], options.seed),
        [name for name in MUCHLINSKI_90 if name != "gdpgrowth"],
        options.caliper or 0.0002,
        rows,
        ["nmgdp", "geo2", "geo8", "geo34", "geo57", "geo69"],
    )


def default_design(connection: Connection, options: OnsetOptions) -> Design:
    loaded = {
        name
        for (name,) in connection.execute(
            "SELECT variable FROM conflict.indicator_variable WHERE layer = 'country'"
        )
    }
    wars = options.wars or (CONFLICT_LIST if CONFLICT_LIST in loaded else "ged")
    usual = {"growth": GROWTH, "gdp": GDP_PER_HEAD, "population": POPULATION}
    named = {role: name for role, names in usual.items() for name in reversed(names) if name in loaded}
    named |= {"growth": options.growth} if options.growth else {}
    variables = [*named.values(), *options.predictors]
    connection.execute("SELECT conflict_store.require_country_variable(unnest(%s::text[]))", [variables])
    years = read_frame(
        connection,
        """SELECT p.gw_code::text AS code, p.gw_code, p.year, is_at_war, is_at_risk, is_onset, years_of_peace,
                  past_war_years, first_year, coalesce(region.label, 'unknown') AS region
           FROM conflict.country_year(%s, %s, %s, %s) AS p
           JOIN (SELECT DISTINCT gw_code, first_year FROM conflict.country) AS state USING (gw_code)
           LEFT JOIN conflict.indicator AS region
             ON (region.layer, region.variable, region.code) = ('country', 'wb_region', p.gw_code::text)
           ORDER BY p.year, p.gw_code""",
        [wars, options.threshold, options.peace_years, options.onsets],
    ).astype({"is_at_war": "boolean", "is_onset": "boolean"})
    if years["is_onset"].isna().all():
        raise UsageError(f"{wars} covers too few whole years to show an onset. Load more years.")
    history = _History(connection, years, variables)
    predictors = lagged_predictors(years, history, named, options.predictors)
    rows = (
        years[["code", "gw_code", "year", "is_onset"]]
        .join(predictors)[years["is_at_risk"]]
        .reset_index(drop=True)
    )
    first, last = rows["year"].min(), rows["year"].max()
    test_from = options.test_from or int(first + 2 * (last - first) // 3)
    names = list(predictors.columns)
    return Design(
        f"{len(rows):,} country-years at risk, with wars from {short_name(wars)}, "
        f"tested from {test_from} on earlier years' fits",
        wars,
        rows,
        {kind: Model(kind, names) for kind in ("logit", *KINDS)}
        | {BASELINE: Model("logit", ["log_years_of_peace"])},
        forward_folds(rows["year"], rows["is_onset"], test_from),
        [name for name in names if name != "growth"],
        options.caliper or 0.002,
        years.assign(growth=history.at(named.get("growth"), 0)),
        [],
    )


class _History:
    """Loaded variables, some years before each row of a panel."""

    def __init__(self, connection: Connection, years: pd.DataFrame, variables: list[str]) -> None:
        query = """SELECT variable, code, year, value FROM conflict.indicator
                   WHERE layer = 'country' AND variable = ANY (%s)"""
        self.values = read_frame(connection, query, [variables])
        self.years = years

    def at(self, variable: str | None, lag: int) -> pd.Series[float]:
        own = self.values[self.values["variable"] == variable]
        keys = ["code", "year"] if own["year"].notna().any() else ["code"]
        wanted = self.years.assign(year=self.years["year"] - lag)[keys]
        return wanted.merge(own[[*keys, "value"]], how="left")["value"].set_axis(self.years.index)


def lagged_predictors(
    years: pd.DataFrame, history: _History, named: dict[str, str], extra: Sequence[str]
) -> pd.DataFrame:
    """Only what is known when the year begins. Other economic figures precede last year's growth, the treatment."""
    age = years["year"] - years["first_year"].fillna(0)
    wars = years.groupby(["region", "year"])["is_at_war"].mean().astype(float)
    columns = {
        "log_years_of_peace": np.log1p(years["years_of_peace"]),
        "log_past_war_years": np.log1p(years["past_war_years"]),
        "is_new_state": (age <= 2).astype(float),
        "region_share_at_war": wars.reindex(
            pd.MultiIndex.from_arrays([years["region"], years["year"] - 1])
        ).to_numpy(),
    }
    if "growth" in named:
        # A few years of collapse or oil boom would otherwise set the scale.
        growth = pd.concat([history.at(named["growth"], lag) for lag in range(1, 7)], axis=1).clip(-20, 20)
        columns |= {"growth": growth.iloc[:, 0], "earlier_growth": growth.iloc[:, 1:].mean(axis=1)}
    if "gdp" in named:
        # Local currencies differ, so a country is compared only with its own past.
        gdp = pd.concat([history.at(named["gdp"], lag) for lag in range(2, 12)], axis=1)
        columns["gdp_share_of_peak"] = gdp.iloc[:, 0] / gdp.max(axis=1)
    if "population" in named:
        people = [history.at(named["population"], lag).clip(1) for lag in (1, 6)]
        columns |= {
            "log_population": np.log(people[0]),
            "population_growth": np.log(people[0] / people[1]) / 5,
        }
    columns |= {name: history.at(name, 1) for name in extra}
    return pd.DataFrame(columns, years.index).assign(**({} if "growth" in columns else {"growth": np.nan}))
