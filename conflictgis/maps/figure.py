"""The map for print: one panel per zoning, at the width of a journal's page."""

import io
import math
import textwrap
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from conflictgis.db.styles.palette import (
    BORDER,
    EVENT_KINDS,
    HOLLOW,
    INK,
    LAND,
    MUTED,
    PROVINCE,
    SEA,
    ZONE,
    darker,
)
from conflictgis.maps.scene import Scene
from conflictgis.maps.symbols import ABROAD, BLANK, SIZE_STEPS, ZONE_LOOKS, country_labels, diameters, rings
from conflictgis.maps.zonings import Zoning

WIDTH_IN, MARGIN_IN, GAP_IN = 7.0, 0.15, 0.08
# Names from the data are never mathematics, and a PDF keeps its text as text.
_SETTINGS: Any = {"text.parse_math": False, "pdf.fonttype": 42, "font.size": 7.5, "text.color": INK}
_MARKERS = {"circle": "o", "diamond": "D"}
# More points than this make a PDF slow to open, so they go in as an image.
_MOST_VECTOR_POINTS = 20_000


def draw_figure(scene: Scene, file_format: str, dpi: int = 300) -> bytes:
    with matplotlib.style.context(["default", _SETTINGS]):
        buffer = io.BytesIO()
        _compose(scene).savefig(buffer, format=file_format, dpi=dpi, metadata={"Title": scene.title})
    return buffer.getvalue()


def _compose(scene: Scene) -> Figure:
    panels: list[Zoning | None] = [*scene.zonings] or [None]
    n_columns = 1 if len(panels) == 1 else 2 if len(panels) in (2, 4) else 3
    west, south, east, north = scene.frame
    width = (WIDTH_IN - 2 * MARGIN_IN - GAP_IN * (n_columns - 1)) / n_columns
    height = width * (north - south) / (east - west)
    caption = 0.2 if len(panels) > 1 else 0
    title = textwrap.wrap(scene.title, 62, max_lines=3, placeholder=" ...")
    credits = [line for credit in scene.credits for line in textwrap.wrap(credit, 160)]
    keys, sizes = _legend_entries(scene)
    top = MARGIN_IN + 0.22 * len(title) + 0.26
    legend_top = top + math.ceil(len(panels) / n_columns) * (height + caption + GAP_IN)
    sizes_top = legend_top + 0.19 * math.ceil(len(keys) / 4)
    credits_top = sizes_top + (0.42 if sizes else 0.1)
    total = credits_top + 0.1 * len(credits) + MARGIN_IN
    figure = Figure(figsize=(WIDTH_IN, total))

    def place(down: float, across: float = MARGIN_IN) -> tuple[float, float]:
        return across / WIDTH_IN, 1 - down / total

    figure.text(*place(MARGIN_IN), "\n".join(title), size=12, weight="bold", va="top")
    figure.text(*place(top - 0.1), scene.summary, size=8.5)
    figure.text(*place(credits_top), "\n".join(credits), size=5.5, color="#66625b", va="top", linespacing=1.3)
    labels = country_labels(scene)
    for number, zoning in enumerate(panels):
        row, column = divmod(number, n_columns)
        corner = place(
            top + (row + 1) * (height + caption) + row * GAP_IN, MARGIN_IN + column * (width + GAP_IN)
        )
        axes = figure.add_axes((*corner, width / WIDTH_IN, height / total))
        _draw_panel(axes, scene, zoning, shrink=n_columns**-0.6)
        if zoning and caption:
            axes.set_title(f"{zoning.name}: {zoning.summary}", size=7.5, loc="left", pad=3)
        if number == 0:
            _draw_labels(axes, labels, 6.5 * n_columns**-0.4)
            if scene.projection.is_regional:
                _draw_scale(axes)
    options: Any = {"loc": "upper left", "frameon": False, "borderpad": 0, "borderaxespad": 0, "ncols": 4}
    figure.legend(handles=keys, bbox_to_anchor=place(legend_top), columnspacing=1.6, **options)
    if sizes:
        for handle in sizes:
            handle.set_markersize(handle.get_markersize() * n_columns**-0.6)
        figure.legend(handles=sizes, bbox_to_anchor=place(sizes_top + 0.12), handletextpad=1, **options)
    return figure


def _add_shapes(axes: Axes, shapes: list[Any], **style: Any) -> None:
    paths = [Path(ring, closed=True) for shape in shapes for ring in rings(shape)]
    if paths:
        axes.add_artist(PathPatch(Path.make_compound_path(*paths), joinstyle="round", **style))


def _zone_style(bound: str) -> dict[str, Any]:
    look = ZONE_LOOKS[bound]
    dashes = (0, look.dashes) if look.dashes else "solid"
    return {"fc": to_rgba(ZONE, look.opacity), "ec": ZONE, "lw": look.width, "ls": dashes}


def _draw_panel(axes: Axes, scene: Scene, zoning: Zoning | None, shrink: float) -> None:
    countries = [border for border in scene.borders if border.is_country]
    subject = [border.shape for border in countries if border.is_subject]
    outlines = [border.shape for border in countries]
    axes.set(xlim=scene.frame[::2], ylim=scene.frame[1::2], xticks=[], yticks=[])
    axes.set_facecolor(SEA if countries else BLANK)
    axes.spines[:].set(color=BORDER, linewidth=0.5)
    _add_shapes(axes, outlines, fc=ABROAD if subject else LAND, lw=0)
    _add_shapes(axes, subject, fc=LAND, lw=0)
    provinces = [border.shape for border in scene.borders if not border.is_country]
    _add_shapes(axes, provinces, fc="none", ec=PROVINCE, lw=0.4 * shrink)
    _add_shapes(axes, outlines, fc="none", ec=BORDER, lw=0.55 * shrink)
    for bound in ZONE_LOOKS if zoning else ():
        shapes = zoning.shapes.get(bound, []) if zoning else []
        style = _zone_style(bound)
        style["lw"] *= shrink * (1 if len(shapes) == 1 else 0.5)
        for shape in shapes:
            _add_shapes(axes, [shape], **style | {"lw": 0})
        # A lone zone's outline goes over the events, which would otherwise hide it.
        _add_shapes(axes, shapes, **style | {"fc": "none", "zorder": 3 if len(shapes) == 1 else 1})
    _draw_events(axes, scene, shrink)


def _draw_events(axes: Axes, scene: Scene, shrink: float) -> None:
    for shape, events in scene.events.groupby(scene.events["kind"].map(HOLLOW).fillna("")):
        colours = events["kind"].map({kind: colour for kind, (_, colour) in EVENT_KINDS.items()})
        look: Any = {
            "c": _rgba(colours, 0.7),
            "edgecolors": _rgba(colours.map(darker), 0.7),
            "linewidths": 0.15 * shrink,
        }
        if shape:
            look = {"c": "none", "edgecolors": colours.iloc[0], "linewidths": 0.45 * shrink}
        axes.scatter(
            events["x"],
            events["y"],
            s=(diameters(events["deaths"]) * shrink) ** 2,
            marker=_MARKERS[str(shape) or "circle"],
            zorder=2,
            rasterized=len(events) > _MOST_VECTOR_POINTS,
            **look,
        )


def _rgba(colours: Any, opacity: float) -> Any:
    codes, distinct = colours.factorize()
    return np.array([to_rgba(colour, opacity) for colour in distinct])[codes]


def _draw_labels(axes: Axes, labels: list[tuple[str, float, float]], size: float) -> None:
    halo = [withStroke(linewidth=1.5, foreground="white", alpha=0.6)]
    for name, x, y in labels:
        text = textwrap.fill(name, 12, break_long_words=False)
        axes.text(
            x, y, text, size=size, color="#77736c", ha="center", va="center", path_effects=halo, clip_on=True
        )


def _draw_scale(axes: Axes) -> None:
    width_km = axes.get_xlim()[1] - axes.get_xlim()[0]
    power = 10 ** math.floor(math.log10(width_km / 5))
    length = max(step * power for step in (1, 2, 5) if step * power <= width_km / 5)
    end = 0.03 + length / width_km
    axes.plot(
        [0.03, end],
        [0.03, 0.03],
        color=INK,
        lw=1.2,
        solid_capstyle="butt",
        transform=axes.transAxes,
        zorder=4,
    )
    axes.text(0.03, 0.04, f"{length:,g} km", size=6.5, va="bottom", transform=axes.transAxes)


def _legend_entries(scene: Scene) -> tuple[list[Artist], list[Line2D]]:
    def dot(label: str, size: float, marker: str = "o", **style: Any) -> Line2D:
        return Line2D([], [], label=label, ls="", ms=size, mew=0.5, marker=marker, **style)

    keys: list[Artist] = []
    kinds = set(scene.events["kind"])
    for kind, (label, colour) in EVENT_KINDS.items():
        if kind in kinds:
            fill = "none" if kind in HOLLOW else colour
            keys.append(dot(label, 5, marker=_MARKERS[HOLLOW.get(kind, "circle")], mfc=fill, mec=colour))
    for bound, look in ZONE_LOOKS.items():
        if any(bound in zoning.shapes for zoning in scene.zonings):
            is_lone = bound == "estimate" and len(scene.zonings) == 1
            label = f"{look.label} ({scene.zonings[0].summary})" if is_lone else look.label
            keys.append(Patch(label=label, **_zone_style(bound)))
    most = scene.events["deaths"].max()
    steps = {deaths: label for deaths, label in SIZE_STEPS.items() if deaths < 3 * most}
    return keys, [
        dot(label, float(diameters(deaths)), mfc=MUTED, mec="white") for deaths, label in steps.items()
    ]
