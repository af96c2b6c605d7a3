"""The map for a browser: one file with its data, scripts and styles, which asks the network for nothing."""

import gzip
import json
import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment

from conflictgis.db.connection import Connection
from conflictgis.maps.page.packing import notes_of, page_data
from conflictgis.maps.scene import Scene

# One module, in this order.
_SCRIPTS = "data state counting markers zones map land popups legend chart lists search sharing main"


def draw_page(connection: Connection, scene: Scene, is_embedded: bool = False) -> str:
    leaflet, script = _scripts()
    template = Environment(autoescape=True).from_string(_ours("page.html"))
    return template.render(
        scene=scene,
        is_embedded=is_embedded,
        data=_packed(page_data(connection, scene)),
        notes=_packed(notes_of(scene)),
        leaflet=leaflet,
        script=script,
        script_hashes=script_hashes(),
        style=_leaflets("leaflet.css") + _ours("page.css"),
    )


def script_hashes() -> str:
    """What `script-src` must allow in a content security policy."""
    return " ".join(f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'" for text in _scripts())


@cache
def _scripts() -> tuple[str, str]:
    leaflet = re.sub(r"//# sourceMappingURL=.*", "", _leaflets("leaflet.js"))
    return leaflet, "\n".join(_ours(f"{name}.js") for name in _SCRIPTS.split())


def _ours(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _leaflets(name: str) -> str:
    return files("xstatic.pkg.leaflet").joinpath("data", name).read_text("utf-8")


def _packed(data: Any) -> str:
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode()
