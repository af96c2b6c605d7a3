"""Invented events: wars that flare up and move along a front, and protests in the larger towns."""

from datetime import date
from itertools import product

import numpy as np
import pandas as pd
from numpy.random import Generator

FIRST_YEAR, LAST_YEAR = 2005, 2024
_MONTHS = pd.date_range(date(FIRST_YEAR, 1, 1), date(LAST_YEAR, 12, 1), freq="MS")
_COLOURS = ("Amber", "Cobalt", "Indigo", "Jade", "Ochre", "Saffron", "Teal", "Violet")
_ANIMALS = ("Heron", "Ibis", "Kestrel", "Lynx", "Otter", "Pangolin", "Tern", "Walrus")
_N_THEATRES = 15
_N_PROTESTS = 3000


def battles(towns: pd.DataFrame, random: Generator) -> pd.DataFrame:
    """One row per event: its town's columns, its dyad, a day and deaths."""
    actors = [f"{colour} {animal} Front (synthetic)" for colour, animal in product(_COLOURS, _ANIMALS)]
    random.shuffle(actors)
    dyads: list[pd.DataFrame] = []
    for _, heartland in towns.sample(
        _N_THEATRES, weights=towns["size"] ** 0.5, random_state=random
    ).iterrows():
        rebels, rivals, state = (
            actors.pop(),
            actors.pop(),
            f"{actors.pop().split(' Front')[0]} Guard (synthetic)",
        )
        ferocity = random.lognormal(1.6, 0.7)
        outbreak = int(random.integers(-24, len(_MONTHS) - 48))
        for type_of_violence, side_a, side_b, share in (
            (1, state, rebels, 1.0),
            (2, rebels, rivals, 0.25),
            (3, rebels, "Civilians", 0.4),
        ):
            dyad = _campaign(towns, heartland, outbreak, ferocity * share, random)
            sides: dict[str, int | str] = {
                "type_of_violence": type_of_violence,
                "side_a": side_a,
                "side_b": side_b,
            }
            dyads.append(dyad.assign(dyad_id=990_001 + len(dyads), **sides))
    events = pd.concat(dyads).sort_values("day", kind="stable", ignore_index=True)
    events["deaths"] = np.minimum(random.pareto(1.3, len(events)) * 3 + 0.85, 900).astype(int)
    return events


def _campaign(
    towns: pd.DataFrame, heartland: pd.Series[float], outbreak: int, ferocity: float, random: Generator
) -> pd.DataFrame:
    points = towns[["longitude", "latitude"]].to_numpy()
    home = heartland[["longitude", "latitude"]].to_numpy(float)
    is_at_home = towns["gw_code"] == heartland["gw_code"]
    share = np.where(is_at_home, 1, 0.2)
    pull = towns["size"].to_numpy() * share
    fronts = home + random.normal(0, 0.9, (2, 2))
    reach = random.uniform(0.35, 0.8)
    heat = 0.0
    places, days = [], []
    for month in _MONTHS[max(outbreak, 0) : outbreak + int(random.integers(90, 280))]:
        heat = 0.9 * heat + random.normal(0, 0.35)
        fronts += 0.01 * (home - fronts) + random.normal(0, 0.13, fronts.shape)
        nearness = np.exp(-((points[:, None] - fronts) ** 2).sum(axis=2) / (2 * reach**2)).sum(axis=1) * pull
        count = random.poisson(ferocity * np.exp(heat))
        places.append(random.choice(len(towns), count, p=nearness / nearness.sum()))
        days.append(
            np.datetime64(month, "D") + random.integers(0, month.days_in_month, count).astype("m8[D]")
        )
    return towns.iloc[np.concatenate(places)].assign(day=np.concatenate(days))


def protests(towns: pd.DataFrame, last_year: int, random: Generator) -> pd.DataFrame:
    """One row per event and place. One event in eight also happens in its country's other cities."""
    events = towns.sample(_N_PROTESTS, replace=True, weights=towns["size"] ** 2, random_state=random)
    n_days = (date(last_year, 12, 20) - date(FIRST_YEAR, 1, 1)).days
    facts = {
        "day": np.datetime64(_MONTHS[0], "D")
        + np.sort(random.integers(0, n_days, _N_PROTESTS)).astype("m8[D]"),
        "number": events.groupby("gw_code").cumcount().to_numpy() + 1,
        "duration": np.minimum(random.geometric(0.6, _N_PROTESTS), 10),
        "kind": random.integers(1, 11, _N_PROTESTS),
        "deaths": random.choice(
            [0, 1, 2, 5, 30, -88, -99], _N_PROTESTS, p=[0.6, 0.12, 0.1, 0.06, 0.02, 0.05, 0.05]
        ),
        "is_nationwide": random.random(_N_PROTESTS) < 0.08,
    }
    events = events.assign(**facts)
    spreading = events[(random.random(_N_PROTESTS) < 1 / 8) & ~events["is_nationwide"]]
    cities = towns.sort_values("size").groupby("gw_code").tail(2)
    elsewhere = spreading[["gw_code", *facts]].merge(cities, on="gw_code")
    rows = pd.concat([events, elsewhere]).drop_duplicates(["gw_code", "number", "town"])
    return rows.sort_values(["gw_code", "number"], kind="stable", ignore_index=True)
