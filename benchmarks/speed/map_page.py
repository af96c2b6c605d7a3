"""The world file as an HTML map in Chromium: how soon it is ready, and how long a frame of a drag takes.

The baseline is the usual page: the same Leaflet, with one circle marker each on a canvas.
"""

import json
import shutil
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.harness import Bench, Comparison, command, require_agreement, timed
from conflictgis.db.connection import connect

DRAG_STEPS = 30
PLAIN = """<style>{style}</style><div id="map" style="height: 95vh"></div><p id="totals"></p><script>{leaflet}</script>
<script>
const map = L.map("map", {{ preferCanvas: true }}).setView([10, 20], 2), points = {points};
for (const [y, x, deaths] of points)
    L.circleMarker([y, x], {{ radius: 2 + Math.sqrt(Math.min(deaths, 1000)) / 2 }}).addTo(map);
totals.textContent = points.length.toLocaleString("en") + " events";
document.body.dataset.ready = "";
</script>"""
PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def compare(bench: Bench) -> Iterator[Comparison]:
    url = bench.world_database()
    countries = bench.data / "boundaries/ne_50m_shp/ne_50m_admin_0_countries.shp"
    command(url, "load", "areas", countries, "--layer=countries", "--level=0")
    command(url, "zones", "fit")
    yield from compare_pages(url, bench.scratch)


def compare_pages(url: str, folder: Path) -> Iterator[Comparison]:
    command(url, "map", folder / "ours.html")
    with connect(url) as db:
        points = db.execute(
            "SELECT latitude, longitude, deaths_share FROM conflict.event_location"
        ).fetchall()
    leaflet, style = (
        files("xstatic.pkg.leaflet").joinpath("data", f"leaflet.{end}").read_text() for end in ("js", "css")
    )
    (folder / "plain.html").write_text(PLAIN.format(style=style, leaflet=leaflet, points=json.dumps(points)))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        plain, ours = (use(browser, folder / name, len(points)) for name in ("plain.html", "ours.html"))
    works = "Open the world's HTML map (target: 3 s)", f"Drag it, {DRAG_STEPS} steps and the redraw"
    for work, baseline_seconds, seconds in zip(works, plain, ours, strict=True):
        yield Comparison(work, "Leaflet with a marker per event", baseline_seconds, seconds)


def use(browser: Browser, path: Path, n_events: int) -> tuple[float, float]:
    page = browser.new_page(viewport={"width": 1400, "height": 850})

    def open_it() -> None:
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]", timeout=120_000)
        page.evaluate(PAINTED)

    def drag() -> None:
        page.mouse.move(900, 200)
        page.mouse.down()
        page.mouse.move(700, 300, steps=DRAG_STEPS)
        page.mouse.up()
        page.evaluate(PAINTED)

    seconds = timed(open_it)[0], timed(drag)[0]
    require_agreement(page.inner_text("#totals").startswith(f"{n_events:,} events"), "the number of events")
    page.close()
    return seconds
