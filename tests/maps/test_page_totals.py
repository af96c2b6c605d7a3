"""Every figure on the page equals SQL's, whatever the filter."""

import json
import random
from datetime import date, timedelta

import pandas as pd
import pytest

from conflictgis.db.connection import connect
from conflictgis.etl.loader import LoadOptions, load_events
from conflictgis.etl.sources.ged import Ged
from conflictgis.etl.sources.scad import Scad
from conflictgis.maps.draw import write_maps
from tests.maps.browsing import chromium, find, numbers, opened
from tests.samples import ged_row, load_ged, load_scad, rows_of, scad_row

TOTALS = "SELECT count(*), coalesce(sum(deaths), 0) FROM conflict.selected_events(%s)"
SIDES = ["Rebels", "Militia", "Rebels, Militia", "Rebels' dissidents"]


def messy_events():
    """Every precision and type, coalitions, spans of months, and events in several places."""
    draw = random.Random(1)
    ged, scad = [], []
    for n in range(1, 301):
        start = date(2018, 1, 1) + timedelta(draw.randrange(900))
        end = start + timedelta(draw.choice([0, 0, 0, 3, 70]))
        country, code = draw.choice([("Somalia", 520), ("Kenya", 501)])
        side = draw.randrange(4)
        place = {"longitude": draw.uniform(38, 47), "latitude": draw.uniform(1, 8)}
        facts = {
            "where_prec": draw.randint(1, 7),
            "type_of_violence": draw.randint(1, 3),
            "best": draw.randrange(60),
        }
        who = {"dyad_new_id": side + 1, "side_b": SIDES[side], "country": country, "country_id": code}
        ged.append(ged_row(n, date_start=start, date_end=end, **who, **place, **facts))
        facts = {"etype": draw.randint(1, 4), "ndeath": draw.choice([-99, 0, 7, 100]), "actor1": SIDES[n % 2]}
        scad += [
            scad_row(
                n,
                start,
                end,
                **facts,
                sublocal=k + 1,
                locnum=draw.choice([1, 3, 6, 7]),
                longitude=draw.uniform(4, 12),
            )
            for k in range(draw.choice([1, 1, 3]))
        ]
    return ged, scad


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def database_url(new_database):
    with new_database() as url:
        with connect(url) as db:
            ged, scad = messy_events()
            load_ged(db, ged)
            load_scad(db, scad)
        yield url


def check_totals(page, db, source, **keys):
    [expected] = rows_of(db, TOTALS, json.dumps({"source": source, **keys}))
    assert tuple(numbers(page.inner_text("#totals"))) == expected, keys
    [(n_events, deaths)] = db.execute(page.text_content("#sql").encode())
    assert (n_events, round(deaths or 0)) == expected, "the query that the page offers"
    ticked = page.locator("#kinds label:has(:checked) .figure").all_inner_texts()
    assert sum(numbers(" ".join(ticked[::2]))) == expected[0]


def try_filters(page, db, source, key, actor, months):
    """Adds one filter after another, and then goes back through them."""
    labels = page.locator("#kinds label > :first-child").all_inner_texts()
    steps = [
        (lambda: page.select_option("#from", label=f"{months[0]:%b %Y}"), {"from": f"{months[0]:%Y-%m}"}),
        (lambda: page.check("#precise"), {"max_precision": 3}),
        (lambda: find(page, actor, "actor"), {"actor": actor}),
        (lambda: page.uncheck("#kind-1"), {key: [labels[0], *labels[2:]]}),
        (lambda: page.select_option("#to", label=f"{months[1]:%b %Y}"), {"to": f"{months[1]:%Y-%m}"}),
    ]
    history = [{}]
    check_totals(page, db, source)
    for act, keys in steps:
        act()
        history.append(history[-1] | keys)
        check_totals(page, db, source, **history[-1])
    page.reload()
    page.wait_for_selector("body[data-ready]")
    for keys in reversed(history):
        check_totals(page, db, source, **keys)
        assert page.is_checked("#precise") == ("max_precision" in keys)
        assert page.is_checked("#kind-1") == (key not in keys)
        if keys:
            page.evaluate(
                "new Promise((done) => { addEventListener('popstate', done); history.back(); }).then(() => 0)"
            )


@pytest.mark.parametrize(("source", "key"), [("ged", "violence"), ("scad", "event_type")])
def test_totals_under_each_filter_and_after_back(browser, db, tmp_path, source, key):
    write_maps(db, [tmp_path / "map.html"], source)
    with opened(browser, tmp_path / "map.html") as page:
        try_filters(page, db, source, key, "Rebels", [date(2018, 7, 1), date(2019, 10, 1)])


def test_totals_on_the_publishers_files(browser, new_database, real_data, tmp_path):
    with new_database() as url, connect(url) as db:
        load_events(db, Ged(), real_data / "ged/conflict_data_col.csv", LoadOptions())
        load_events(db, Scad(), real_data / "scad/SCAD_Africa_32.zip", LoadOptions())
        kenya = {"source": "scad", "country": "Kenya"}
        for source, key, actor in (("ged", "violence", "FARC"), (kenya, "event_type", "Police")):
            write_maps(db, [tmp_path / "map.html"], source)
            with opened(browser, tmp_path / "map.html") as page:
                try_filters(page, db, source, key, actor, [date(2002, 3, 1), date(2010, 8, 1)])


def test_lists_bars_and_the_download_follow_the_filter(browser, db, tmp_path):
    write_maps(db, [tmp_path / "map.html"], "ged")
    with opened(browser, tmp_path / "map.html") as page:
        find(page, "kenya", "country")
        dyad = page.locator("#panel button.tally", has_text="Side A - Militia")
        [(n_events, deaths)] = rows_of(db, TOTALS, '{"source": "ged", "country": "Kenya", "dyad": 2}')
        assert numbers(dyad.inner_text()) == [n_events, deaths]
        dyad.click()
        check_totals(page, db, "ged", country="Kenya", dyad=2)

        with page.expect_download() as download:
            page.click("#csv")
        saved = pd.read_csv(download.value.path())
        assert (len(saved), saved.deaths_share.sum(), set(saved.country)) == (n_events, deaths, {"Kenya"})

        page.click("#chips button:has-text('Militia')")
        page.click("#tab-Events")
        while page.is_visible("#more"):
            page.click("#more")
        [(n_events, _)] = rows_of(db, TOTALS, '{"source": "ged", "country": "Kenya"}')
        assert page.locator("#panel details").count() == n_events > 50

        panel = (
            "SELECT to_char(period_start, 'Mon YYYY'), events, deaths FROM conflict.panel('ged', 'country')"
        )
        months = {month: counts for month, *counts in rows_of(db, f"{panel} WHERE unit_id = 501")}
        for x in (150, 300, 450):
            page.hover("#chart", position={"x": x, "y": 50})
            month, counts = page.inner_text("#reading").split(":")
            assert numbers(counts) == pytest.approx(months[month], abs=0.5)
