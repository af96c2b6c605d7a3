"""Invented data for the severity models. RandomState's streams never change, so R's figures stay valid."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
from scipy.special import expit

from tests.samples import scad_row

COUNTRIES = [(475, "Nigeria", 7, 9), (520, "Somalia", 45, 5), (70, "Mexico", -100, 20)]


def zero_inflated_counts(n=1500):
    random = np.random.RandomState(1)
    design = pd.DataFrame({"intercept": 1.0, "a": random.normal(size=n), "b": random.binomial(1, 0.4, n)})
    mean = np.exp(design @ [1, 0.7, -0.5])
    counts = random.poisson(random.gamma(0.8, mean / 0.8))
    return design, pd.Series(counts * (random.uniform(size=n) > expit(design @ [-0.5, -1, 0.5])))


def scad_rows(n_events=700):
    """Ten years in which violence kills, one event in six has two locations, and some counts are unknown."""
    random = np.random.RandomState(2)
    rows = []
    for number in range(1, n_events + 1):
        code, country, longitude, latitude = COUNTRIES[random.randint(3)]
        start = date(2005, 1, 1) + timedelta(random.randint(3600))
        etype = random.choice([1, 4, 9])
        deaths = random.poisson(random.gamma(0.9, {1: 1, 4: 5, 9: 25}[etype]))
        facts = {
            "end": start + timedelta(int(random.choice([0, 0, 3, 40]))),
            "ccode": code,
            "countryname": country,
            "etype": etype,
            "ndeath": random.choice([deaths, -77, -88, -99], p=[0.91, 0.03, 0.03, 0.03]),
            "npart": -99 if random.uniform() < (0.6 if etype == 9 else 0.1) else random.randint(1, 6),
            "repress": random.randint(3),
            "cgovtarget": random.randint(2),
            "rgovtarget": random.randint(2),
            "actor1": random.choice(["Students", "Gunmen", "Police"]),
        }
        for place in range(1 + (number % 6 == 0)):
            point = {
                "longitude": longitude + random.uniform(-5, 5),
                "latitude": latitude + random.uniform(-5, 5),
            }
            rows.append(scad_row(number, start, sublocal=place + 1, **point, **facts))
    return rows
