"""One panel of a printed map."""

import math
import textwrap
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import Stroke

from conflictgis.db.styles.palette import BORDER, INK, LAND, PROVINCE, SEA, ZONE, ZONE_COLOURS, darker
from conflictgis.maps.borders import Border
from conflictgis.maps.events import DIAMOND, FILLED, RING
from conflictgis.maps.scene import Scene
from conflictgis.maps.symbols import BLANK, ZONE_LOOKS, diameters, rings
from conflictgis.maps.towns import Town
from conflictgis.maps.zonings import Zoning

MARKERS = {FILLED: "o", RING: "o", DIAMOND: "D"}
# Land by how much of the map's dates the source covers there.
LAND_LOOKS: dict[str, dict[str, Any]] = {
    "full": {"fc": LAND, "lw": 0},
    "part": {"fc": LAND, "ec": "#b9b5ad", "hatch": "///", "lw": 0},
    "none": {"fc": "#ebe9e4", "ec": "#b9b5ad", "hatch": "//////", "lw": 0},
}
# More points than this make a PDF slow to open, so they go in as an image.
_MOST_VECTOR_POINTS = 20_000


def countries_in_frame(scene: Scene) -> list[Border]:
    return [
        b
        for b in scene.borders
        if b.is_country and not shapely.clip_by_rect(b.shape.buffer(0), *scene.frame).is_empty
    ]


def land_state(scene: Scene, border: Border) -> str:
    """Plain land has the colour of a zero, which is right around a grid's cells but not around shaded areas."""
    return (
        "none" if scene.choropleth and not scene.choropleth.is_grid else scene.coverage.of([border.gw_code])
    )


def zone_style(bound: str, colour: str = ZONE) -> dict[str, Any]:
    look = ZONE_LOOKS[bound]
    dashes = (0, look.dashes) if look.dashes else "solid"
    return {"fc": to_rgba(colour, look.opacity), "ec": colour, "lw": look.width, "ls": dashes}


def other_zones_style(bound: str) -> dict[str, Any]:
    return zone_style(bound, BORDER) | {"fc": "none", "lw": 0.35}


def zone_colours(zoning: Zoning) -> dict[str, str]:
    """The largest of several groups get a colour each, by which the legend names them."""
    keys = [zone.key for zone in zoning.zones if zone.bound == "estimate"]
    return dict(zip(keys, ZONE_COLOURS, strict=False)) if len(keys) > 1 else {}


def draw_panel(axes: Axes, scene: Scene, zoning: Zoning | None, has_markers: bool, shrink: float) -> None:
    countries = [border for border in scene.borders if border.is_country]
    axes.set(xlim=scene.frame[::2], ylim=scene.frame[1::2], xticks=[], yticks=[])
    axes.set_facecolor(SEA if countries else BLANK)
    axes.spines[:].set(color=BORDER, linewidth=0.5)
    for state, look in LAND_LOOKS.items():
        _add_shapes(axes, [b.shape for b in countries if land_state(scene, b) == state], **look)
    if scene.choropleth:
        shades = scene.choropleth.shades
        for colour in (None, *dict.fromkeys(colour for _, colour in scene.choropleth.classes)):
            look = {"fc": colour, "lw": 0} if colour else LAND_LOOKS["none"]
            _add_shapes(axes, [shade.shape for shade in shades if shade.colour == colour], **look)
        width = 0.3 if len(shades) < 500 else 0.08
        _add_shapes(axes, [shade.shape for shade in shades], fc="none", ec=PROVINCE, lw=width * shrink)
    provinces = [border.shape for border in scene.borders if not border.is_country]
    _add_shapes(axes, provinces, fc="none", ec=PROVINCE, lw=0.4 * shrink)
    _add_shapes(axes, [border.shape for border in countries], fc="none", ec=BORDER, lw=0.55 * shrink)
    if zoning:
        _draw_zones(axes, zoning, zone_colours(zoning) if len(scene.zonings) == 1 else {}, shrink)
    if has_markers:
        _draw_events(axes, scene, shrink)


def _add_shapes(axes: Axes, shapes: list[Any], **style: Any) -> None:
    paths = [Path(ring, closed=True) for shape in shapes for ring in rings(shape)]
    if paths:
        axes.add_artist(PathPatch(Path.make_compound_path(*paths), joinstyle="round", **style))


def _draw_zones(axes: Axes, zoning: Zoning, colours: dict[str, str], shrink: float) -> None:
    """Named zones and a lone one go over the events. Only a lone one is filled, since more would hide the map."""
    is_lone = len(zoning.shapes("estimate")) == 1
    for bound in ZONE_LOOKS:
        zones = [zone for zone in zoning.zones if zone.bound == bound]
        others = [zone.shape for zone in zones if not is_lone and zone.key not in colours]
        _add_shapes(axes, others, **other_zones_style(bound))
        for zone in (zone for zone in zones if is_lone or zone.key in colours):
            style = zone_style(bound, colours.get(zone.key, ZONE))
            _add_shapes(axes, [zone.shape] * is_lone, **style | {"lw": 0, "ls": "solid"})
            _add_shapes(axes, [zone.shape], **style | {"fc": "none", "lw": style["lw"] * shrink, "zorder": 3})


def _draw_events(axes: Axes, scene: Scene, shrink: float) -> None:
    fills = to_rgba_array([kind.colour for kind in scene.kinds], 0.7)
    rims = to_rgba_array([darker(kind.colour) for kind in scene.kinds], 0.7)
    # The deadliest go first, so that they hide none.
    for shape, events in scene.events.sort_values("deaths", ascending=False, kind="stable").groupby("shape"):
        look: Any = {
            "c": fills[events["kind"]],
            "edgecolors": rims[events["kind"]],
            "linewidths": 0.15 * shrink,
        }
        if shape != FILLED:
            look = {"c": "none", "edgecolors": fills[events["kind"]], "linewidths": 0.5 * shrink}
        axes.scatter(
            events["x"],
            events["y"],
            s=(diameters(events["deaths"]) * shrink) ** 2,
            marker=MARKERS[events["shape"].iloc[0]],
            zorder=2,
            rasterized=len(events) > _MOST_VECTOR_POINTS,
            **look,
        )


def draw_names(
    axes: Axes, countries: list[tuple[str, float, float]], towns: list[Town], n_towns: int, size: float
) -> None:
    """Every country's name, and the first towns that have room for theirs."""
    style: Any = {"size": size, "va": "center", "clip_on": True, "zorder": 5}
    (west, east), (south, north) = axes.get_xlim(), axes.get_ylim()
    letter_km = (east - west) / axes.bbox.width * axes.figure.dpi / 72 * size
    inside, taken = shapely.box(west, south, east, north), []
    for name, x, y in countries:
        text = textwrap.fill(name, 12, break_long_words=False)
        _write(axes, x, y, text, color="#77736c", ha="center", **style)
        taken.append(shapely.box(x - 4 * letter_km, y - letter_km, x + 4 * letter_km, y + letter_km))
    n_wanted = len(taken) + n_towns
    for name, x, y in towns[: 100 * n_towns]:
        room = shapely.box(x - letter_km, y - letter_km, x + (0.6 * len(name) + 1) * letter_km, y + letter_km)
        if len(taken) < n_wanted and inside.contains(room) and not np.any(shapely.intersects(room, taken)):
            taken.append(room)
            axes.plot(x, y, "s", ms=2.2, mfc=INK, mec="white", mew=0.4, zorder=5)
            _write(axes, x + letter_km / 2, y, name, **style)


def _write(axes: Axes, x: float, y: float, text: str, **style: Any) -> None:
    """The halo is drawn apart, since text with an effect becomes curves in a PDF."""
    axes.text(x, y, text, path_effects=[Stroke(linewidth=1.6, foreground="white", alpha=0.8)], **style)
    axes.text(x, y, text, **style)


def draw_scale(axes: Axes) -> None:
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
