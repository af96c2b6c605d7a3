"""The page and the workbook, as their readers get them."""

import html
import math
import re
import shutil

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

import conflictgis
from conflictgis.errors import UsageError
from tests.db.people.rasters import load_cells
from tests.programs import require_program
from tests.report.sample import NAME, YEARS, event, load_places, load_story
from tests.samples import load_ged


@pytest.fixture(scope="module")
def story(new_database, tmp_path_factory):
    with new_database() as url, conflictgis.connect(url) as database:
        load_story(database.connection)
        raster = tmp_path_factory.mktemp("people") / "people.tif"
        load_cells(database.connection, raster, np.full((540, 600), 100.0), west=42, north=9.5)
        yield database


@pytest.fixture(scope="module")
def written(story, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    return story.report([folder / "{month}.html", folder / "{month}.xlsx"], {"country": "Somalia"})


def test_it_opens_with_what_changed(written):
    assert [path.name for path in written.files] == ["2020-12.html", "2020-12.xlsx"]
    assert written.title == "Somalia, December 2020"
    assert written.headlines == [
        "No clear change in events overall: 11 events (usually 11) and 123 deaths (usually 16).",
        "Deaths peaked: more than in any of the 12 months before.",
        "Worse in 1 area: Rising (6 events, usually 1.0).",
        "Better in 1 area: Falling (0 events, usually 8.0).",
        "Deaths peaked in 2 areas: Steady (63, usually 7.0), Rising (30, usually 1.0).",
        f"Newly affected, after a year or more: {NAME}.",
        f"New actors, or back after a year or more: {NAME}; Returned.",
        "Not in any area: 2 of 11 events and 23 of 123 deaths (19%). The totals include them.",
        "Roughly dated: 62 of 123 deaths (50%) are this month's share of 1 event whose dates span months.",
    ]


def test_the_workbook_has_a_row_for_each_area_and_names_stay_text(written):
    header, *rows = (
        CalamineWorkbook.from_path(written.files[1])
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    columns = [header.index(name) for name in ("code", "name", "parent_name", "events", "deaths", "change")]
    assert {tuple(row[n] for n in columns) for row in rows} == {
        ("Rising", "Rising", "West", 6, 30, "worse"),
        ("Falling", "Falling", "West", 0, 0, "better"),
        ("Steady", "Steady", "East", 2, 63, "no clear change"),
        (NAME, NAME, "East", 1, 7, "no clear change"),
        ("Quiet", "Quiet", "East", 0, 0, "no clear change"),
    }


def test_people_are_counted_around_the_places_with_events(written):
    header, *rows = (
        CalamineWorkbook.from_path(written.files[1])
        .get_sheet_by_name("People by area", load_merged_cells=False)
        .to_python()
    )
    circle = 100 * math.pi * 5**2 / ((111.32 / 120) * (110.58 / 120) * math.cos(math.radians(5.5)))
    assert {row[0]: row[header.index("people")] for row in rows} == pytest.approx(
        {"Rising": circle, "Falling": 0, "Steady": circle, NAME: circle, "Quiet": 0}, rel=0.01
    )


def test_the_pages_queries_give_the_workbooks_sheets(story, written):
    book = CalamineWorkbook.from_path(written.files[1])
    queries = re.findall(r"<pre>-- (.*)\n(.*)</pre>", html.unescape(written.files[0].read_text("utf-8")))
    assert [name for name, _ in queries] == book.sheet_names[:-1]
    for name, query in queries:
        cursor = story.connection.execute(query.encode())
        header, *rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for column, values in zip(cursor.description, zip(*cursor.fetchall(), strict=True), strict=True):
            if not isinstance(values[0], list):
                cells = [row[header.index(column.name)] for row in rows]
                assert cells == pytest.approx(["" if value is None else value for value in values]), (
                    column.name
                )


def test_the_page_works_offline_and_prints(written, tmp_path):
    require_program("chromium", shutil.which("chromium"))
    from playwright.sync_api import sync_playwright
    from pypdf import PdfReader

    trouble = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for kind in ("dialog", "pageerror", "console"):
            page.on(kind, lambda what: trouble.append(what))
        page.on(
            "request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request)
        )
        page.goto(written.files[0].as_uri())
        assert page.locator(".tiles b").all_inner_texts() == ["11", "123", "43", "3", "37,000"]
        assert page.locator("#people tbody tr").count() == 3
        assert page.locator("#actors tbody th").all_inner_texts() == [NAME, "Returned"]
        assert page.locator("#limits tbody tr").all_inner_texts() == [
            "Known only by its country\t1\t20",
            "Outside every area\t1\t3",
        ]
        # The event that spans months would add all of its 122 deaths.
        page.frame_locator("iframe").get_by_text("10 events, 61 deaths").wait_for()
        page.pdf(path=tmp_path / "report.pdf")
    assert trouble == []
    pages = PdfReader(tmp_path / "report.pdf").pages
    assert "Worse in 1 area" in pages[0].extract_text()
    assert sum(len(sheet.images) for sheet in pages) == 2


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.pdf", {}, "ends in .html or .xlsx"),
        ("nowhere/a.html", {}, "no folder"),
        ("a.html", {"month": "2020"}, "not a month"),
        ("a.html", {"month": "2021-01"}, "The last complete month is 2020-12"),
        ("a.html", {"km": 0}, "km must be above 0"),
        ("a.html", {"layer": "wards"}, "No layer is named"),
    ],
)
def test_a_mistake_writes_nothing(story, tmp_path, name, options, message):
    with pytest.raises(Exception, match=message):
        story.report(tmp_path / name, **options)
    assert list(tmp_path.iterdir()) == []


def test_sections_without_data_are_left_out(database_url, tmp_path):
    path = tmp_path / "report.html"
    with conflictgis.connect(database_url) as database:
        with pytest.raises(UsageError, match="No events are loaded"):
            database.report(path)
        db = database.connection
        load_ged(db, [event("Steady", f"{month}-10") for month in YEARS[:-1]], covers_to="2020-12-31")
        written = database.report(path)
        assert "load areas" in written.hints[0] and "load raster" in written.hints[1]
        assert re.findall(r'<section id="(\w+)"', path.read_text("utf-8")) == ["changed", "trend", "limits"]

        load_places(db)
        spanning = event("Steady", "2021-01-01", date_end="2021-02-28")
        load_ged(db, [spanning], is_candidate=True, covers_from="2021-01-01", covers_to="2021-02-28")
        headlines = database.report(path).headlines
    assert "switches between final and provisional" in headlines[1]
    assert headlines[2].startswith("Provisional")
    assert "usually" not in path.read_text("utf-8")
