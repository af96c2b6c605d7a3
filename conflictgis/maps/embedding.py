"""A map inside another offline page."""

from base64 import b64encode
from dataclasses import dataclass

from markupsafe import Markup

from conflictgis.db.connection import Connection
from conflictgis.maps.draw import snapshot
from conflictgis.maps.figure import Look, draw_figure
from conflictgis.maps.page import draw_page, script_hashes
from conflictgis.maps.scene import Layers, read_scene
from conflictgis.maps.shading import Shading
from conflictgis.maps.subject import find_subject
from conflictgis.selection import Events

_HTML = Markup("""
<style>
  .live-map {{ width: 100%; height: min(780px, 92vh); border: 1px solid #ddd9d0; }}
  .printed-map {{ display: none; max-width: 100%; max-height: 22cm; break-inside: avoid; }}
  @media print {{ .live-map {{ display: none; }} .printed-map {{ display: block; }} }}
</style>
<iframe class="live-map" title="{title}" srcdoc="{page}"></iframe>
<img class="printed-map" alt="{title}: {summary}" src="data:image/png;base64,{picture}">
""")


@dataclass(frozen=True)
class EmbeddedMap:
    """A page with a content security policy must allow `script_src`, `img-src data:` and inline styles."""

    html: Markup
    script_src: str


def embed_map(
    connection: Connection, source: Events, shading: Shading | None = None, title: str | None = None
) -> EmbeddedMap:
    """The interactive map on screen, and a picture of it in print. With shading and dates, no event need match."""
    with snapshot(connection):
        scene = read_scene(connection, find_subject(connection, source, title), Layers(shading=shading), True)
        page = draw_page(connection, scene, is_embedded=True)
    picture = b64encode(draw_figure(scene, "png", Look(dpi=200, width_in=5))).decode()
    html = _HTML.format(title=scene.title, summary=scene.summary, page=page, picture=picture)
    return EmbeddedMap(html, script_hashes())
