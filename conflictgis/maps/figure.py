"""The map for print: one panel per zoning, at the width of a journal's page."""

import io
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from conflictgis.db.styles.palette import BORDER, EVENT_KINDS, INK, MUTED
from conflictgis.maps import panel
from conflictgis.maps.events import DIAMOND, RING
from conflictgis.maps.scene import Scene
from conflictgis.maps.symbols import SIZE_STEPS, ZONE_LOOKS, country_labels, diameters
from conflictgis.maps.zonings import Zoning

MARGIN_IN, GAP_IN = 0.15, 0.08
# Names from the data are never mathematics, and a PDF keeps its text as text.
_SETTINGS: Any = {
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "font.size": 7.5,
    "text.color": INK,
    "hatch.linewidth": 0.3,
}


@dataclass(frozen=True)
class Look:
    dpi: int = 300
    has_markers: bool = True
    n_towns: int = 10
    width_in: float = 7


def draw_figure(scene: Scene, file_format: str, look: Look) -> bytes:
    with matplotlib.style.context(["default", _SETTINGS]):
        buffer = io.BytesIO()
        _compose(scene, look).savefig(
            buffer, format=file_format, dpi=look.dpi, metadata={"Title": scene.title}
        )
    return buffer.getvalue()


def _compose(scene: Scene, look: Look) -> Figure:
    panels: list[Zoning | None] = [*scene.zonings] or [None]
    n_columns = 1 if len(panels) == 1 else 2 if len(panels) in (2, 4) else 3
    west, south, east, north = scene.frame
    width = (look.width_in - 2 * MARGIN_IN - GAP_IN * (n_columns - 1)) / n_columns
    height = width * (north - south) / (east - west)
    caption = 0.2 if len(panels) > 1 else 0
    title = textwrap.wrap(scene.title, int(9 * look.width_in), max_lines=3, placeholder=" ...")
    credits = [line for credit in scene.credits for line in textwrap.wrap(credit, int(23 * look.width_in))]
    shrink = n_columns**-0.6
    legends = [(heading, keys) for heading, keys in _legends(scene, look, shrink) if keys]
    summary = textwrap.wrap(scene.summary, int(15.5 * look.width_in))
    top = MARGIN_IN + 0.22 * len(title) + 0.11 + 0.15 * len(summary)
    legend_top = top + math.ceil(len(panels) / n_columns) * (height + caption + GAP_IN)
    legend_heights = [_legend_height(heading, keys, look) for heading, keys in legends]
    credits_top = legend_top + sum(legend_heights) + 0.06
    total = credits_top + 0.1 * len(credits) + MARGIN_IN
    figure = Figure(figsize=(look.width_in, total))

    def place(down: float, across: float = MARGIN_IN) -> tuple[float, float]:
        return across / look.width_in, 1 - down / total

    figure.text(*place(MARGIN_IN), "\n".join(title), size=12, weight="bold", va="top")
    figure.text(*place(top - 0.1), "\n".join(summary), size=8.5)
    figure.text(*place(credits_top), "\n".join(credits), size=5.5, color="#66625b", va="top", linespacing=1.3)
    for number, zoning in enumerate(panels):
        row, column = divmod(number, n_columns)
        corner = place(
            top + (row + 1) * (height + caption) + row * GAP_IN, MARGIN_IN + column * (width + GAP_IN)
        )
        axes = figure.add_axes((*corner, width / look.width_in, height / total))
        panel.draw_panel(axes, scene, zoning, look.has_markers, shrink)
        if zoning and caption:
            axes.set_title(f"{zoning.name}: {zoning.summary}", size=7.5, loc="left", pad=3)
        if number == 0:
            panel.draw_names(axes, country_labels(scene), scene.towns, look.n_towns, 6.5 * n_columns**-0.4)
            if scene.projection.is_regional:
                panel.draw_scale(axes)
    for number, (heading, keys) in enumerate(legends):
        figure.legend(
            handles=keys,
            title=heading or None,
            bbox_to_anchor=place(legend_top + sum(legend_heights[:number]) + _headroom(keys)),
            ncols=_n_columns(keys, look),
            loc="upper left",
            alignment="left",
            title_fontproperties={"weight": "bold"},
            columnspacing=1.4,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
        )
    return figure


def _n_columns(keys: Sequence[Artist], look: Look) -> int:
    room = int(17.5 * look.width_in)
    letters = [len(str(key.get_label())) + 9 for key in keys]
    return len(keys) if sum(letters) <= room else max(1, room // max(letters))


def _headroom(keys: Sequence[Artist]) -> float:
    """Inches by which the largest marker stands above its line."""
    return max(0, *((key.get_markersize() - 7) / 144 if isinstance(key, Line2D) else 0 for key in keys))


def _legend_height(heading: str, keys: Sequence[Artist], look: Look) -> float:
    return 0.16 * (math.ceil(len(keys) / _n_columns(keys, look)) + bool(heading)) + 2 * _headroom(keys) + 0.04


def _shortened(name: str) -> str:
    return name if len(name) <= 52 else f"{name[:51]}…"


def _dot(label: str, size: float = 5, marker: str = "o", **style: Any) -> Line2D:
    return Line2D([], [], label=label, ls="", ms=size, mew=0.5, marker=marker, **style)


def _legends(scene: Scene, look: Look, shrink: float) -> list[tuple[str, Sequence[Artist]]]:
    shading = scene.choropleth
    shades = (
        [Patch(label=text, fc=colour, ec=BORDER, lw=0.3) for text, colour in shading.classes]
        if shading
        else []
    )
    covered = {panel.land_state(scene, border) for border in panel.countries_in_frame(scene)}
    covered |= {"none"} if shading and shading.has_gaps else set()
    gaps = [
        Patch(label=label, **panel.LAND_LOOKS[state])
        for state, label in (("part", "Partly covered"), ("none", "No data"))
        if state in covered
    ]
    zones = _zone_keys(scene.zonings)
    types, sizes = _marker_keys(scene, shrink) if look.has_markers else ([], [])
    return [
        (shading.label if shading else "", shades and shades + gaps),
        ("", [*types, *(gaps if not shades else [])]),
        ("", sizes),
        ("Zones", zones),
    ]


def _marker_keys(scene: Scene, shrink: float) -> tuple[list[Line2D], list[Line2D]]:
    labels = {kind.colour: "Other types" if kind.colour == MUTED else kind.label for kind in scene.kinds}
    types = [_dot(_shortened(label), mfc=colour, mec=colour) for colour, label in labels.items()]
    for shape, name in ((RING, "vague"), (DIAMOND, "centroid")):
        if (scene.events["shape"] == shape).any():
            types.append(_dot(EVENT_KINDS[name][0], marker=panel.MARKERS[shape], mfc="none", mec=INK))
    most = scene.events["deaths"].max()
    sizes = [
        _dot(label, float(diameters(deaths)) * shrink, mfc=MUTED, mec="white")
        for deaths, label in SIZE_STEPS.items()
        if deaths < 3 * most
    ]
    return types, sizes


def _zone_keys(zonings: list[Zoning]) -> list[Patch]:
    colours = panel.zone_colours(zonings[0]) if len(zonings) == 1 else {}
    keys = []
    for bound, look in ZONE_LOOKS.items():
        zones = [zone for zoning in zonings for zone in zoning.zones if zone.bound == bound]
        if bound == "estimate" and colours:
            for zone in zones[: len(colours)]:
                style: Any = panel.zone_style(bound, colours[zone.key]) | {"fc": "none"}
                keys.append(Patch(label=_shortened(zone.name), **style))
            if n_others := len(zones) - len(colours):
                keys.append(Patch(label=f"Smaller zones ({n_others:,})", **panel.other_zones_style(bound)))
        elif zones:
            is_lone = bound == "estimate" and len(zonings) == 1
            label = f"{look.label} ({zonings[0].summary})" if is_lone else look.label
            keys.append(Patch(label=label, **panel.zone_style(bound)))
    return keys
