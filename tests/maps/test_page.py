"""The interactive page in Chromium, with the network off."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from conflictgis.db.connection import connect
from conflictgis.maps.draw import MapOptions, write_maps
from tests.maps.sample import NAME, NOTE
from tests.programs import require_program

# The pixels of state-based events and of zones, and the middle of the events in the lower left quarter.
MEASURE = """() => {
    const canvas = document.getElementById("map");
    const { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let events = 0, zone = 0, n = 0, x = 0, y = 0;
    for (let i = 0; i < width * height; i++) {
        const [r, g, b] = data.subarray(4 * i, 4 * i + 3);
        zone += b > g + 8 && r > g;
        if (r < g + 60 || r < b + 60) continue;
        events++;
        if (i % width < width * 0.45 && i / width > height * 0.6) [n, x, y] = [n + 1, x + i % width, y + i / width];
    }
    return { events, zone, lone: n ? { x: x / n, y: y / n } : null };
}"""


@pytest.fixture(scope="module")
def browser():
    require_program("Chromium", shutil.which("chromium"))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_page(browser, database_url, tmp_path):
    context = browser.new_context(offline=True, viewport={"width": 1000, "height": 700})
    requests, errors = [], []

    def open_with(rivals=False, **keys):
        path = tmp_path / "map.html"
        with connect(database_url) as db:
            write_maps(db, [path], keys, MapOptions(rivals=rivals))
        page = context.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(path.as_uri())
        page.locator("#scale").get_by_text("km").wait_for()
        return page

    yield open_with
    context.close()
    assert (requests, errors) == ([(tmp_path / "map.html").as_uri()], [])


def settled(page):
    page.wait_for_timeout(250)
    return page.evaluate(MEASURE)


def test_names_and_notes_stay_text(open_page):
    page = open_page(country="Somalia")
    page.click("#map", position=settled(page)["lone"])
    assert page.locator("#details b").inner_text() == f"Side A - {NAME}"
    assert page.locator("#details p").all_inner_texts() == ["2020-06-15, 500 deaths, id 1", NOTE]
    assert (page.title(), page.locator("img").count()) == ("Somalia", 0)


def test_the_slider_and_the_boxes_filter_what_is_drawn(open_page):
    page = open_page(country="Somalia")
    assert page.inner_text("#shown") == "2018-01 to 2020-06: 26 events, 555 known deaths"
    page.uncheck("[value=centroid]")
    assert page.inner_text("#shown") == "2018-01 to 2020-06: 25 events, 548 known deaths"
    page.fill("#from", "12")
    page.fill("#to", "23")
    assert page.inner_text("#shown") == "2019-01 to 2019-12: 12 events, 24 known deaths"
    drawn = settled(page)
    assert drawn["events"] > 0 and drawn["lone"] is None
    page.uncheck("[name=kind][value='1']")
    assert settled(page)["events"] == 0


def test_it_pans_zooms_and_resets(open_page):
    page = open_page(country="Somalia")
    start, scale = settled(page)["lone"], page.inner_text("#scale")
    page.mouse.move(700, 300)
    page.mouse.down()
    page.mouse.move(730, 280)
    page.mouse.up()
    assert settled(page)["lone"] == pytest.approx({"x": start["x"] + 30, "y": start["y"] - 20}, abs=1)
    page.mouse.wheel(0, -800)
    page.locator("#scale").filter(has_not_text=scale).wait_for()
    page.click("#reset")
    assert settled(page)["lone"] == pytest.approx(start, abs=1)


def test_each_rival_zoning_can_be_shown(open_page):
    page = open_page(dyad="1", rivals=True)
    assert page.inner_text("h1") == page.title() == NAME
    with_bounds = settled(page)["zone"]
    page.get_by_label("Convex hull").check()
    assert 0 < settled(page)["zone"] < with_bounds
    page.get_by_label("None").check()
    assert settled(page)["zone"] == 0


def test_an_event_in_two_places_counts_once(open_page):
    assert open_page(source="scad").inner_text("#shown").endswith("2 events, 45 known deaths")
