"""A scene as the tables that the page's script reads."""

from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd
import shapely

from conflictgis.db.connection import Connection
from conflictgis.db.styles import palette
from conflictgis.maps.borders import Border
from conflictgis.maps.events import DISTRICT_PRECISION
from conflictgis.maps.scene import Scene
from conflictgis.maps.symbols import BLANK
from conflictgis.maps.zonings import Zoning

_EPOCH = date(1970, 1, 1)
_ACTORS = """
    SELECT DISTINCT lineup_id, actor_id, name FROM conflict_store.lineup_actors(%s::integer[])
    WHERE role <> 'affiliation' AND lineup_id = ANY (%s)
"""


def page_data(connection: Connection, scene: Scene) -> dict[str, Any]:
    events, subject, coverage = scene.events, scene.subject, scene.coverage
    step_km = min((scene.frame[2] - scene.frame[0]) / 20_000, 0.5)
    place, places = _distinct(events, "x", "y", "longitude", "latitude", "geo_precision", "shape", "place")
    cast, casts = _distinct(events, "lineup_id", "dyad_id", "who")
    # Events without a country's code go by its name.
    country_ids = events["gw_code"].astype(str).where(events["gw_code"] > 0, events["country"])
    country, countries = _named(country_ids, events["country"])
    dyad, dyads = _named(casts["dyad_id"].astype("Int64").astype("string"), casts["who"])
    members, actors = _actors(connection, subject.release_ids, casts)
    return {
        "source": subject.source,
        "toll": subject.toll_noun,
        "tollNote": subject.toll_note,
        "hasDeaths": bool(events["deaths"].notna().any()) or events.empty,
        "districtPrecision": DISTRICT_PRECISION,
        "firstDay": _day(coverage.first_day),
        "lastDay": _day(coverage.last_day),
        "firstMonth": _month(coverage.first_day),
        "lastMonth": _month(coverage.last_day),
        "coverage": {
            code: [list(map(_day, span)) for span in spans] for code, spans in coverage.spans.items()
        },
        "countriesInQuestion": scene.gw_codes,
        "rows": {
            "event": events["event_id"].factorize()[0].tolist(),
            "start": events["date_start"].to_numpy("datetime64[D]").astype(int).tolist(),
            "end": events["date_end"].to_numpy("datetime64[D]").astype(int).tolist(),
            "toll": _values((events["deaths"] * events["n_locations"]).round().astype("Int64")),
            "kind": events["kind"].tolist(),
            "place": place,
            "cast": cast,
            "country": country,
        },
        "places": {
            **{name: places[name].round(2).tolist() for name in ("x", "y")},
            **{name: places[name].tolist() for name in ("longitude", "latitude", "shape")},
            "precision": places["geo_precision"].tolist(),
            "name": _values(places["place"]),
        },
        "kinds": [kind._asdict() for kind in scene.kinds],
        "casts": {"name": casts["who"].tolist(), "dyad": dyad, "actors": members},
        "actors": actors,
        "dyads": dyads,
        "countries": countries | {"code": [int(id) if id.isdigit() else 0 for id in countries["id"]]},
        **_backdrop(scene, step_km),
        "zonings": [_zoning(zoning, step_km) for zoning in scene.zonings],
    }


def notes_of(scene: Scene) -> dict[str, Any]:
    """The bulk of the text, which the page unpacks only when it is asked for."""
    return {"id": scene.events["source_event_id"].tolist(), "note": _values(scene.events["note"])}


def _day(day: date) -> int:
    return (day - _EPOCH).days


def _month(day: date) -> int:
    return day.year * 12 + day.month - 1


def _values(column: pd.Series[Any]) -> list[Any]:
    return column.astype(object).where(column.notna(), None).tolist()


def _distinct(events: pd.DataFrame, *columns: str) -> tuple[list[int], pd.DataFrame]:
    """Each row's place among the distinct values of some columns, and those values, the commonest first."""
    group = events.groupby(list(columns), dropna=False, sort=False).ngroup().to_numpy()
    _, firsts, counts = np.unique(group, return_index=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return np.argsort(order)[group].tolist(), events.iloc[firsts[order]][list(columns)].reset_index(drop=True)


def _named(ids: pd.Series[Any], names: pd.Series[Any]) -> tuple[list[int], dict[str, list[str]]]:
    """Each row's place in a table of ids and names, or -1 for none. Ids are text, as a selection takes them."""
    codes, distinct = ids.factorize()
    first_names = names[codes >= 0].fillna(ids).groupby(codes[codes >= 0]).first()
    return codes.tolist(), {"id": list(map(str, distinct)), "name": first_names.tolist()}


def _actors(
    connection: Connection, release_ids: list[int], casts: pd.DataFrame
) -> tuple[list[list[int]], dict[str, list[str]]]:
    lineups = casts["lineup_id"].dropna().astype(int).unique().tolist()
    rows = connection.execute(_ACTORS, [release_ids, lineups]).fetchall()
    mentions = pd.DataFrame(rows, columns=["lineup_id", "actor_id", "name"]).astype(
        {"lineup_id": casts["lineup_id"].dtype}
    )
    mentions = casts[["lineup_id"]].reset_index().merge(mentions.sort_values("actor_id"))
    codes, actors = _named(mentions["actor_id"], mentions["name"])
    members: list[list[int]] = [[] for _ in casts.index]
    for cast, code in zip(mentions["index"], codes, strict=True):
        members[cast].append(code)
    return members, actors


def _rings(shapes: list[Any], step_km: float) -> list[list[list[int]]]:
    """Each shape's rings, as whole steps from one vertex to the next, which are short as text."""
    parts, shape_of_part = shapely.get_parts(shapely.orient_polygons(shapes), return_index=True)
    rings, part_of_ring = shapely.get_rings(parts, return_index=True)
    is_drawn = np.isfinite(shapely.length(rings))
    sizes = shapely.get_num_coordinates(rings[is_drawn])
    starts = np.cumsum(sizes) - sizes
    grid = (shapely.get_coordinates(rings[is_drawn]) / step_km).round().astype(int)
    steps = np.diff(grid, axis=0, prepend=0)
    steps[starts] = grid[starts]
    numbers = steps.ravel().tolist()
    packed: list[list[list[int]]] = [[] for _ in shapes]
    for shape, start, size in zip(shape_of_part[part_of_ring[is_drawn]], 2 * starts, 2 * sizes, strict=True):
        packed[shape].append(numbers[start : start + size])
    return packed


def _backdrop(scene: Scene, step_km: float) -> dict[str, Any]:
    countries = [border for border in scene.borders if border.is_country]
    lands = sorted(
        ((border, _land_to_name(border, scene)) for border in countries), key=lambda pair: -pair[1].area
    )
    labels: list[tuple[Any, ...]] = [
        (
            border.name.upper(),
            *shapely.maximum_inscribed_circle(land, land.length / 200).coords[0],
            land.area**0.5,
        )
        for border, land in lands
        if border.name and land.area and scene.gw_codes != [border.gw_code]
    ]
    labels += [(*town, 0) for town in scene.towns]
    shading = scene.choropleth
    return {
        "frame": scene.frame,
        "stepKm": step_km,
        "hasScale": scene.projection.is_regional,
        "colours": {
            "sea": palette.SEA if countries else BLANK,
            "land": palette.LAND,
            "border": palette.BORDER,
            "province": palette.PROVINCE,
            "zones": palette.ZONE_COLOURS,
        },
        "borders": [
            {"name": b.name, "isCountry": b.is_country, "code": b.gw_code, "rings": rings}
            for b, rings in zip(scene.borders, _rings([b.shape for b in scene.borders], step_km), strict=True)
        ],
        "labels": {
            "text": [label[0] for label in labels],
            **{
                name: [round(label[n], 2) for label in labels]
                for n, name in enumerate(("x", "y", "widthKm"), 1)
            },
        },
        "shading": shading
        and {
            "label": shading.label,
            "classes": shading.classes,
            "isGrid": shading.is_grid,
            "hasGaps": shading.has_gaps,
            "areas": [
                {"name": s.name, "text": s.text, "colour": s.colour, "rings": rings}
                for s, rings in zip(
                    shading.shades, _rings([s.shape for s in shading.shades], step_km), strict=True
                )
            ],
        },
    }


def _land_to_name(border: Border, scene: Scene) -> Any:
    """A country's largest piece in the first view, or else anywhere."""
    whole = border.shape.buffer(0)
    parts = shapely.get_parts(shapely.clip_by_rect(whole, *scene.frame) or whole)
    return max(parts, key=shapely.area, default=whole)


def _zoning(zoning: Zoning, step_km: float) -> dict[str, Any]:
    outlines = shapely.simplify([zone.shape for zone in zoning.zones], step_km / 2, preserve_topology=False)
    groups: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for zone, rings in zip(zoning.zones, _rings(list(outlines), step_km), strict=True):
        first = zone.valid_from and _month(zone.valid_from)
        last = zone.valid_to and _month(zone.valid_to - timedelta(1))
        shape = {"bound": zone.bound, "from": first, "to": last, "rings": rings}
        groups.setdefault((zone.key, zone.name), []).append(shape)
    return {
        "fit": zoning.fit,
        "name": zoning.name,
        "grouping": zoning.grouping,
        "isDated": zoning.is_dated,
        "hasStatic": any(zone.valid_from is None for zone in zoning.zones),
        "groups": [{"key": key, "name": name, "shapes": shapes} for (key, name), shapes in groups.items()],
    }
