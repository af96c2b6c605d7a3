"""A panel as images, and the windows and crops that are cut from them."""

from dataclasses import dataclass

import numpy as np

from conflictgis.analytics.forecast.convlstm.design import WINDOW_MONTHS
from conflictgis.analytics.forecast.panel import Array, Panel

DEATHS, MISSING = "log_deaths", "is_missing"
SHARE_OF_CROPS_ON_VIOLENCE = 0.9

Scales = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Crop:
    origin: int
    rows: slice
    columns: slice


def measure_scales(panel: Panel) -> Scales:
    """The mean and deviation of each grid variable's asinh, which tames skewed ones such as population."""
    logged = {name: np.arcsinh(series[::12]) for name, series in panel.variables.items()}
    return {name: (float(np.nanmean(x)), float(np.nanstd(x)) or 1.0) for name, x in logged.items()}


def channels_of(panel: Panel, variant: str, scales: Scales | None) -> dict[str, Array]:
    """The inputs, as (month, cell). Without scales they are raw, as in the paper."""
    channels = {DEATHS: panel.log_deaths}
    if variant == "single":
        return channels
    for name, series in panel.variables.items():
        channels[name] = (
            series if scales is None else (np.arcsinh(series) - scales[name][0]) / scales[name][1]
        )
    if variant == "expanded":
        for name, series in panel.other_deaths.items():
            channels[name] = series if scales is None else np.log1p(series)
    is_missing = np.zeros(panel.deaths.shape, bool)
    for name in panel.variables:
        is_missing |= np.isnan(channels[name])
    return {**channels, MISSING: is_missing}


class Windows:
    def __init__(self, panel: Panel, channels: dict[str, Array]) -> None:
        self.panel, self.channels = panel, channels
        self.is_cell = panel.raster.paint(np.ones(len(panel.unit_ids)))

    def whole(self, origin: int) -> Crop:
        rows, columns = self.panel.raster.shape
        return Crop(origin, slice(0, rows), slice(0, columns))

    def random_crop(self, origin: int, side: int, random: np.random.Generator) -> Crop:
        """Mostly around recent violence. The choice looks at inputs only, so it does not bias the forecast."""
        raster = self.panel.raster
        weights = self.panel.log_deaths[self._months(origin)].sum(axis=0, dtype=float)
        is_aimed = weights.any() and random.random() < SHARE_OF_CROPS_ON_VIOLENCE
        cell = random.choice(len(weights), p=weights / weights.sum() if is_aimed else None)
        spans = []
        for centre, size in zip((raster.rows[cell], raster.columns[cell]), raster.shape, strict=True):
            start = centre - side // 2 + random.integers(-(side // 4), side // 4 + 1)
            start = int(np.clip(start, 0, max(size - side, 0)))
            spans.append(slice(start, min(start + side, size)))
        return Crop(origin, *spans)

    def inputs(self, crop: Crop) -> Array:
        """(month, channel, row, column) for the 12 months that end at the origin."""
        images = [
            self._cut(series[self._months(crop.origin)], crop, background=name == MISSING)
            for name, series in self.channels.items()
        ]
        return np.asarray(np.nan_to_num(np.stack(images, axis=1)))

    def log_deaths(self, crop: Crop, steps: int) -> Array:
        """(1 + step, row, column): the origin and the months after it."""
        start = crop.origin - self.panel.first_month
        return self._cut(self.panel.log_deaths[start : start + steps + 1], crop)

    def _months(self, origin: int) -> slice:
        end = origin - self.panel.first_month + 1
        return slice(end - WINDOW_MONTHS, end)

    def _cut(self, series: Array, crop: Crop, background: float = 0) -> Array:
        return self.panel.raster.paint(series, background)[:, crop.rows, crop.columns]
