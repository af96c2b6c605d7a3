"""The map for a browser: one file with its data, script and styles, which asks the network for nothing."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment

from conflictgis.db.styles import palette
from conflictgis.maps.scene import Scene
from conflictgis.maps.symbols import ABROAD, BLANK, SIZE_STEPS, ZONE_LOOKS, country_labels, diameters, rings


def draw_page(scene: Scene) -> bytes:
    template, script, style = (
        files("conflictgis.maps").joinpath(f"page.{suffix}").read_text("utf-8")
        for suffix in ("html", "js", "css")
    )
    environment = Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    kinds = set(scene.events["kind"])
    page = environment.from_string(template).render(
        scene=scene,
        data=_data(scene),
        kinds={kind: look for kind, look in palette.EVENT_KINDS.items() if kind in kinds},
        hollow=palette.HOLLOW,
        sizes={label: float(diameters(deaths)) for deaths, label in SIZE_STEPS.items()},
        bounds={
            b: look for b, look in ZONE_LOOKS.items() if any(b in zoning.shapes for zoning in scene.zonings)
        },
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        style=style,
    )
    return page.encode()


def _path(shape: Any) -> list[list[float]]:
    return [ring.round(2).ravel().tolist() for ring in rings(shape)]


def _data(scene: Scene) -> dict[str, Any]:
    has_countries = any(border.is_country for border in scene.borders)
    has_subject = any(border.is_country and border.is_subject for border in scene.borders)
    return {
        "frame": scene.frame,
        "hasScale": scene.projection.is_regional,
        "colours": {
            "sea": palette.SEA if has_countries else BLANK,
            "land": palette.LAND,
            "abroad": ABROAD if has_subject else palette.LAND,
            "border": palette.BORDER,
            "province": palette.PROVINCE,
            "zone": palette.ZONE,
        },
        "kinds": {
            kind: [colour, palette.darker(colour), palette.HOLLOW.get(kind)]
            for kind, (_, colour) in palette.EVENT_KINDS.items()
        },
        "zoneLooks": [[bound, look.opacity, look.width, look.dashes] for bound, look in ZONE_LOOKS.items()],
        "borders": [[border.is_country, border.is_subject, _path(border.shape)] for border in scene.borders],
        "labels": country_labels(scene),
        "zonings": [
            {bound: [_path(shape) for shape in shapes] for bound, shapes in zoning.shapes.items()}
            for zoning in scene.zonings
        ],
        "events": _columns(scene.events),
    }


def _columns(events: pd.DataFrame) -> dict[str, Any]:
    """Each column as its distinct values and an index into them, since most values repeat."""
    columns = {
        "x": events["x"].round(2),
        "y": events["y"].round(2),
        "size": pd.Series(np.round(diameters(events["deaths"]), 1)),
        "start": events["date_start"].dt.strftime("%Y-%m-%d"),
        "end": events["date_end"].dt.strftime("%Y-%m-%d"),
        **{name: events[name] for name in ("deaths", "kind", "source_event_id", "actors", "note")},
    }
    packed = {}
    for name, column in columns.items():
        codes, values = column.factorize()
        packed[name] = [values.tolist(), codes.tolist()]
    return packed
