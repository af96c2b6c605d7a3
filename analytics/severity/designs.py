"""The two designs: which rows they keep, and what they know about each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from conflictgis.analytics.severity.actors import actor_group

HIGH_DEATHS = 10
PROBABLY_HIGH = -77
SPILLOVER = "spillover"
# Codes for several places are known only later, so they are merged with those for one.
SETTINGS = {1: "capital", 2: "city", 4: "city", 3: "rural", 5: "rural"}


@dataclass(frozen=True)
class Design:
    preset: str
    base: str
    """What a row is: "events" or "locations"."""
    rows: pd.DataFrame
    """All rows, with `dropped` (a reason or NaN), `deaths` and `is_high` (0, 1 or NaN)."""
    regressors: pd.DataFrame
    """The count models' matrix, for the rows that get a prediction."""
    features: pd.DataFrame
    """The forest's variables for the same rows. Text columns are categories."""

    @property
    def predicted_rows(self) -> pd.DataFrame:
        return self.rows.loc[self.features.index]


def early_warning(onsets: pd.DataFrame) -> Design:
    """One row per event, with only what is known on its first day."""
    rows = onsets.assign(
        deaths=onsets["event_deaths"],
        is_high=onsets["is_high"].astype(float),
        dropped=pd.Series("deaths unknown", onsets.index).where(onsets["is_high"].isna()),
    )
    history = {
        "log_country_events_past_year": np.log1p(rows["country_events"]),
        "log_country_high_past_year": np.log1p(rows["country_high"]),
    }
    # The two extra events shrink a share that rests on few.
    shares = {
        f"{scope}_high_share": rows[f"{scope}_high"] / (rows[f"{scope}_ended"] + 2)
        for scope in ("country", "type", "actor", "cell")
    }
    features = _categories(rows).assign(
        **_shared_terms(rows),
        **history,
        **shares,
        country_events_past_month=rows["country_recent_events"],
        issue=rows["issue1"].fillna(0).astype(int).astype(str),
        setting=rows["locnum"].map(SETTINGS).fillna("other").astype(str),
        longitude=rows["longitude"],
        latitude=rows["latitude"],
    )
    return Design("default", "events", rows, _regressors(rows).assign(**history), features)


def paper(cases: pd.DataFrame) -> Design:
    """One row per complete location, with what the write-up uses."""
    is_uncoded = ~(cases[["repress", "cgovtarget", "rgovtarget"]] >= 0).all(axis=1)
    rows = cases.assign(
        deaths=cases["ndeath"].where(cases["ndeath"] >= 0),
        is_high=((cases["ndeath"] >= HIGH_DEATHS) | (cases["ndeath"] == PROBABLY_HIGH)).astype(float),
        dropped=cases["incomplete"].mask(
            cases["incomplete"].isna() & is_uncoded, "repression or target unknown"
        ),
    )
    kept = rows[rows["dropped"].isna()]
    terms = {
        "log_duration": np.log1p(kept["duration"]),
        "log_participants": np.log1p(kept["npart"]),
        "repression": kept["repress"],
        "log_country_year_events": np.log1p(kept["country_year_rows"]),
        "log_country_year_events_lag1": np.log1p(kept["country_last_year_rows"]),
    }
    features = _categories(kept).assign(**_shared_terms(kept), **terms, year=kept["date_start"].dt.year)
    return Design("paper", "locations", rows, _regressors(kept).assign(**terms), features)


def _shared_terms(rows: pd.DataFrame) -> dict[str, pd.Series[bool]]:
    return {
        "central_government_target": rows["cgovtarget"] == 1,
        "regional_government_target": rows["rgovtarget"] == 1,
        "latin_america": rows["region"] == "Latin America",
        SPILLOVER: rows["is_spillover"],
    }


def _categories(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[["event_type"]].assign(
        actor=actor_group(rows["actor_1"]), target=actor_group(rows["actor_2"])
    )


def _regressors(rows: pd.DataFrame) -> pd.DataFrame:
    """Event types are measured against the one with the lowest code."""
    types = rows.sort_values("etype")["event_type"].unique()[1:]
    year = rows["date_start"].dt.year
    columns = {
        "intercept": pd.Series(1, rows.index),
        **{f"type_{name.replace(' ', '_').replace('-', '_')}": rows["event_type"] == name for name in types},
        **_shared_terms(rows),
        "year_scaled": ((year - year.mean()) / year.std()).fillna(0),
    }
    return pd.DataFrame(columns).astype(float)
