"""The interactive page in Chromium: markers, zones, coverage, keyboard and touch."""

from contextlib import ExitStack

import matplotlib.image
import numpy as np
import pytest

from conflictgis.db.styles.palette import EVENT_KINDS, ZONE
from conflictgis.maps.draw import MapOptions, write_maps
from conflictgis.maps.embedding import embed_map
from conflictgis.maps.shading import Shading
from tests.maps.browsing import DESKTOP, PHONE, chromium, find, opened, pixels
from tests.maps.sample import NAME, NOTE
from tests.samples import rows_of

RED = EVENT_KINDS["1"][1]


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_page(browser, db, tmp_path):
    with ExitStack() as pages:

        def open_with(device=DESKTOP, rivals=False, **keys):
            write_maps(db, [tmp_path / "map.html"], keys, MapOptions(rivals=rivals))
            return pages.enter_context(opened(browser, tmp_path / "map.html", device))

        yield open_with


def massacre(page):
    """The pixels of the marker that lies alone in the south-west."""
    red = np.array(pixels(page, RED))
    return red[red[:, 0] < red[:, 0].min() + 45]


def test_a_marker_says_the_same_on_every_pixel_and_names_stay_text(open_page):
    page = open_page(country="Somalia")
    marker = massacre(page)
    for x, y in (marker.mean(0), marker[marker[:, 0].argmin()], marker[marker[:, 1].argmax()]):
        page.mouse.click(float(x), float(y))
        assert "1 event, 500 deaths" in page.inner_text(".leaflet-popup")
        page.keyboard.press("Escape")
    page.click("#panel summary")
    assert page.inner_text("#panel summary b") == f"Side A - {NAME}"
    assert page.inner_text("#panel .faint") == NOTE
    assert (page.title(), page.locator("img").count()) == ("Somalia", 0)


def test_markers_follow_the_dates_and_play(open_page):
    page = open_page(country="Somalia")
    west = massacre(page)[:, 0].max()
    page.click("#chart", position={"x": 60, "y": 50})
    assert (page.inner_text("#dates"), page.inner_text("#totals")) == ("Jan 2018", "1 event, 2 deaths")
    assert min(x for x, _ in pixels(page, RED)) > west
    page.click("#play")
    page.locator("#dates").get_by_text("Feb 2018").wait_for(state="hidden")
    page.click("#play")
    month = page.inner_text("#dates")
    assert month != "Jan 2018" and page.locator("#from :checked").inner_text() == month
    page.uncheck("#kind-0")
    assert pixels(page, RED) == []


def test_time_and_land_without_coverage_are_not_shown_as_peaceful(open_page):
    page = open_page(country="Somalia", to="2022")
    assert "only part" in page.inner_text("#caveats") and "No data" in page.inner_text("#legend")
    page.select_option("#from", label="Mar 2022")
    assert page.inner_text("#totals") == "No data"
    page.hover("#chart", position={"x": 680, "y": 50})
    assert page.inner_text("#reading").endswith("2022: no data")
    page.click("#map")
    assert "Somalia\n\nNot covered" in page.inner_text(".leaflet-popup")


def test_zones_are_named_and_follow_the_dates(open_page):
    page = open_page(dyad="1", rivals=True)
    assert page.inner_text("h1") == page.title() == NAME
    assert f"Zones, all years, with 95% bounds\n\n{NAME}" in page.inner_text("#legend")
    static = pixels(page, ZONE)
    page.select_option("#from", label="Jun 2019")
    assert "Zones, 2019" in page.inner_text("#legend") and pixels(page, ZONE) not in ([], static)
    page.click("#tab-Zones")
    page.click("#panel button.tally")
    assert f"Zone: {NAME}" in page.inner_text("#chips")
    page.select_option("#zoning", label="Convex hull")
    assert "Zones, all years\n" in page.inner_text("#legend")
    page.select_option("#zoning", label="No zones")
    assert pixels(page, ZONE) == []


def test_a_keyboard_finds_a_place_and_opens_an_event(open_page):
    page = open_page(country="Somalia")
    page.focus("#map")
    page.keyboard.press("Enter")
    assert page.inner_text("#listed") == "In view: 26 events"
    page.keyboard.press("Enter")
    assert page.inner_text("#panel .faint") == NOTE
    page.focus("#search")
    page.keyboard.type("place 7")
    page.keyboard.press("Enter")
    assert page.inner_text("#listed") == "Place 7 town: 1 event"


def test_a_link_and_a_picture_keep_the_view(open_page):
    page = open_page(country="Somalia")
    find(page, "Side A - $", "dyad")
    link, drawn = page.url, pixels(page, RED)
    with page.expect_download() as download:
        page.click("#picture")
    picture = matplotlib.image.imread(download.value.path(), "png")
    assert (picture[..., 0] > picture[..., 1] + 0.3).sum() > len(drawn)
    page.goto("about:blank")
    page.goto(link)
    page.wait_for_selector("body[data-ready]")
    assert page.inner_text("#totals") == "2 events, 507 deaths"
    assert np.mean(pixels(page, RED), 0) == pytest.approx(np.mean(drawn, 0), abs=2)


def test_on_a_phone_a_tap_opens_a_marker_and_a_pinch_stays_in_place(open_page):
    page = open_page(PHONE, country="Somalia")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    x, y = massacre(page).mean(0)
    touch = page.context.new_cdp_session(page)
    for kind, gap in (("touchStart", 20), ("touchMove", 30), ("touchMove", 40), ("touchEnd", None)):
        points = [{"x": x + side * gap, "y": y, "id": side + 1} for side in (-1, 1) if gap]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        page.evaluate("new Promise(requestAnimationFrame)")
    page.wait_for_url("**#view=*")
    page.wait_for_function(
        "() => document.querySelectorAll('.leaflet-tile-container:not(:empty)').length === 1"
    )
    assert massacre(page).mean(0) == pytest.approx([x, y], abs=8)
    page.touchscreen.tap(x, y)
    assert "1 event, 500 deaths" in page.inner_text(".leaflet-popup")


def test_an_event_in_two_places_shows_its_whole_toll(open_page):
    page = open_page(source="scad")
    assert page.inner_text("#totals") == "2 events, 45 deaths"
    page.click("#tab-Events")
    assert page.locator("#panel summary p").all_inner_texts() == [
        "2010-06-15, 45 deaths in 2 places",
        "2010-06-15, deaths unknown",
    ]


@pytest.mark.parametrize(
    ("month", "totals"), [("2019-02", "1 event, 2 deaths"), ("2020-02", "0 events, 0 deaths")]
)
def test_an_embedded_map_works_under_its_hosts_policy_and_prints(browser, db, tmp_path, month, totals):
    [(busy,)] = rows_of(db, "SELECT area_id FROM conflict.area WHERE name = 'Busy'")
    shading = Shading("districts", NAME, {busy: "Worse"}, {"Worse": "#b2182b"})
    embedded = embed_map(db, {"source": "ged", "country": "Somalia", "from": month, "to": month}, shading)
    policy = f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src {embedded.script_src}"
    path = tmp_path / "report.html"
    path.write_text(
        f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{policy}">{embedded.html}'
    )
    with opened(browser, path, ready="iframe") as page:
        inner = page.frame_locator("iframe")
        inner.locator("body[data-ready]").wait_for()
        assert inner.locator("#totals").inner_text() == totals
        inner.locator("#map").click()
        assert f"{NAME}\n\nWorse" in inner.locator("#legend").inner_text()
        page.emulate_media(media="print")
        assert page.is_visible("img") and not page.is_visible("iframe")
