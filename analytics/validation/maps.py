"""Small maps of the units, for the report."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib.collections import PathCollection
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.path import Path

from conflictgis.analytics.report import COLORS
from conflictgis.analytics.validation.mesh import Chart

AGREEMENT_COLORS = ["#E4E6EA", COLORS[5], COLORS[1], COLORS[0]]


class UnitMap:
    """Draws the units' polygons, or dots where there is no layer."""

    def __init__(self, units: pd.DataFrame, outlines: Mapping[int, Any]) -> None:
        self._codes = units.index
        lon_lat = units[["longitude", "latitude"]].to_numpy(dtype=float)
        chart = Chart(lon_lat)
        centres = chart.to_plane(lon_lat)
        extent = max(float(np.ptp(centres, axis=0).max()), 1.0)
        if outlines:
            shapes = shapely.transform([outlines[key] for key in units["area_id"]], chart.to_plane)
        else:
            shapes = shapely.buffer(shapely.points(centres), extent / 120, quad_segs=3)
        shapes = shapely.orient_polygons(shapely.simplify(shapes, extent / 1000))
        self._bounds = shapely.total_bounds(shapes)
        self._paths = [
            Path.make_compound_path(
                *(Path(ring.coords, closed=True) for ring in shapely.get_rings(shapely.get_parts(shape)))
            )
            for shape in shapes
        ]

    def draw(self, axes: Any, values: pd.Series[Any], title: str, **style: Any) -> PathCollection:
        drawn = PathCollection(
            self._paths, array=values.reindex(self._codes), linewidth=0.15, edgecolor="face", **style
        )
        axes.add_collection(drawn, autolim=False)
        axes.set(xlim=self._bounds[::2], ylim=self._bounds[1::2], aspect=1, title=title)
        axes.set_axis_off()
        return drawn

    def draw_agreement(self, axes: Any, events: pd.DataFrame, source: str, reference: str) -> None:
        cell = (events[source] > 0) + 2 * (events[reference] > 0)
        self.draw(axes, cell, source, cmap=ListedColormap(AGREEMENT_COLORS), clim=(-0.5, 3.5))
        labels = ["neither", f"only {source}", f"only {reference}", "both"]
        keys = [
            Patch(color=color, label=label) for color, label in zip(AGREEMENT_COLORS, labels, strict=True)
        ]
        axes.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, fontsize=8)
