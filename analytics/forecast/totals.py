"""Reading a panel of countries, or of a layer's areas, with all their deaths."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from conflictgis.analytics.forecast.inputs import last_month_with_events, panel_of
from conflictgis.analytics.forecast.months import label
from conflictgis.analytics.forecast.options import ForecastOptions
from conflictgis.analytics.forecast.panel import HISTORY_MONTHS, Array, Panel
from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import Connection
from conflictgis.db.countries import Crosswalk
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError

# By the end date, as for cells.
ROWS = """
    SELECT * FROM conflict.panel(%s, %s, 'month', NULL, NULL, zero_fill => true, dates => 'end', places => %s)
    WHERE period_start <= %s ORDER BY unit_id, month_id
"""


class Totals:
    """Every unit is learnt from, and those that are asked for are forecast."""

    def __init__(self, connection: Connection, options: ForecastOptions) -> None:
        level = "SELECT max(level) FROM conflict.layer WHERE layer = %s"
        usual = "precise" if scalar(connection, level, [options.unit]) is None else "spread"
        options = replace(options, places=options.places or usual)
        self.connection, self.options = connection, options
        self.rows = read_frame(connection, ROWS, [options.source, options.unit, options.places, date.today()])
        self.units = self.rows.drop_duplicates("unit_id", keep="last").set_index("unit_id")
        self.asked = self._asked()
        self.covered = self.rows[self.rows["is_covered"].astype(bool)]

    def _asked(self) -> pd.Index[int]:
        choice, units = self.options.cells, self.units
        for area in choice.areas:
            if not ((units["code"] == area) | (units["name"] == area)).any():
                raise UsageError(
                    f"No area of {self.options.unit} has the code or name {area!r}. See conflict.area."
                )
        if choice.areas:
            return units.index[units["code"].isin(choice.areas) | units["name"].isin(choice.areas)]
        codes = list(map(Crosswalk(self.connection).require, choice.countries))
        for name, code in zip(choice.countries, codes, strict=True):
            if not (units["gw_code"] == code).any():
                raise UsageError(
                    f"{self.options.source} covers no {self._noun} in {name}. See conflict.coverage."
                )
        return units.index[units["gw_code"].isin(codes)] if codes else units.index

    @property
    def _noun(self) -> str:
        return "country" if self.options.unit == "country" else f"area of {self.options.unit}"

    def last_complete_month(self) -> int:
        """The last that is covered for all the units asked for, but for those that have ceased or are never covered."""
        ends = self.covered.groupby("unit_id")["month_id"].max().reindex(self.asked).dropna()
        if ends.empty:
            raise UsageError(
                f"{self.options.source} covers no whole month of any {self._noun} asked for. See conflict.coverage."
            )
        lasts = self.units.loc[ends.index, "month_id"]
        return min(
            int(ends[lasts == lasts.max()].min()), last_month_with_events(self.connection, self.options)
        )

    def read(self, first_origin: int, last_month: int) -> tuple[Panel, Array, list[str]]:
        """The panel, the positions in it of the units asked for, and the names of those that had to be left out."""
        rows = self.covered[self.covered["month_id"] <= last_month]
        months_after = rows.groupby("unit_id").cumcount(ascending=False)
        rows = rows[rows["month_id"] + months_after == last_month]  # each unit's unbroken run to the end
        starts = rows.groupby("unit_id")["month_id"].min()
        starts = starts[starts <= first_origin + 1 - HISTORY_MONTHS]
        asked = np.flatnonzero(starts.index.isin(self.asked))
        if not len(asked):
            raise UsageError(
                f"This needs {self.options.source} for every month from {label(first_origin + 1 - HISTORY_MONTHS)} "
                f"to {label(last_month)}, and no {self._noun} asked for has that. See conflict.coverage."
            )
        units = self.units.loc[starts.index]
        panel = panel_of(rows, starts.index.to_numpy(int), range(starts.min(), last_month + 1), self.options)
        panel = panel.named(self.options.unit, units["code"], units["name"]).known_from(starts.to_numpy(int))
        in_force = self.rows.loc[self.rows["month_id"].between(first_origin, last_month), "unit_id"]
        left_out = self.units.loc[self.asked.intersection(pd.Index(in_force)).difference(starts.index)]
        return panel, asked, left_out["name"].fillna(left_out["code"]).astype(str).tolist()
