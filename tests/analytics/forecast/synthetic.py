"""A small world whose risks are known: some cells are always dangerous, and most are never so."""

from dataclasses import replace

import numpy as np

from conflictgis.analytics.forecast.months import first_day
from conflictgis.analytics.forecast.panel import Panel
from tests.samples import ged_row

JANUARY_2010 = 361
SIDE = 8
BOX = "44,4,48,8"
GIDS = np.array([(188 + row) * 720 + 449 + column for row in range(SIDE) for column in range(SIDE)])
RISK = np.zeros(SIDE * SIDE)
RISK[[9, 10, 17, 45]], RISK[[18, 44, 53, 60]] = 0.7, 0.2


def world(months=96, seed=0):
    random = np.random.default_rng(seed)
    events = (random.random((months, len(GIDS))) < RISK).astype(np.float32)
    deaths = events * np.ceil(random.lognormal(3 * RISK, 0.5, events.shape)).astype(np.float32)
    one_sided = (random.random(events.shape) < 0.01).astype(np.float32)
    return Panel(GIDS, JANUARY_2010, deaths, events, {"one-sided": one_sided})


def rewritten_after(panel, origin):
    """The same past, and another future for every series."""
    is_later = (np.arange(len(panel.deaths)) > origin - panel.first_month)[:, None]

    def rewrite(series):
        return np.where(is_later, series[:, ::-1] + 3, series)

    return replace(
        panel,
        deaths=rewrite(panel.deaths),
        events=rewrite(panel.events),
        other_deaths={name: rewrite(series) for name, series in panel.other_deaths.items()},
        variables={name: rewrite(series) for name, series in panel.variables.items()},
    )


def ged_rows(panel):
    return [
        ged_row(
            1 + month * 100 + cell,
            date_start=str(first_day(panel.first_month + int(month))),
            longitude=44.25 + cell % SIDE / 2,
            latitude=4.25 + cell // SIDE / 2,
            best=int(panel.deaths[month, cell]),
        )
        for month, cell in np.argwhere(panel.deaths).tolist()
    ]
