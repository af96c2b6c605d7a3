import pypdf
import pytest

from conflictgis.db.styles.palette import LAND, SHADES
from conflictgis.errors import UsageError
from conflictgis.maps.draw import MapOptions, write_maps
from conflictgis.maps.scene import Layers, read_scene
from conflictgis.maps.shading import read_shading
from conflictgis.maps.subject import find_subject

AREAS = "FROM conflict.area WHERE layer = 'districts'"


def choropleth(db, unit="districts", value="deaths", **keys):
    subject = find_subject(db, {"country": "Somalia", **keys})
    return read_scene(db, subject, Layers(shading=read_shading(db, subject, unit, value))).choropleth


def texts(drawn):
    return {shade.name: shade.text for shade in drawn.shades}


def test_a_zero_is_shown_only_where_the_source_looked(db):
    drawn = choropleth(db)
    assert texts(drawn) == {"Busy": "48", "Worst": "500", "Quiet": "0", "Abroad": "no data"}
    colours = {shade.name: shade.colour for shade in drawn.shades}
    assert (colours["Worst"], colours["Quiet"], colours["Abroad"]) == (SHADES[-1], LAND, None)
    assert "leaves out 1 of the events" in drawn.credit
    assert set(texts(choropleth(db, **{"from": "2030", "to": "2030"})).values()) == {"no data"}


def test_any_count_of_any_unit_in_any_span(db):
    days = {"from": "2018-02-11", "to": "2018-05-10"}
    assert texts(choropleth(db, value="events", **days)) == {
        "Busy": "3",
        "Worst": "0",
        "Quiet": "0",
        "Abroad": "no data",
    }
    assert texts(choropleth(db, "country"))["Somalia"] == "555"
    for grid in ("priogrid", "h3"):
        assert sum(map(int, texts(choropleth(db, grid)).values())) == 548


def test_a_query_gives_its_own_values_with_opposite_hues_for_signs(db):
    drawn = choropleth(db, value=f"SELECT area_id, nullif(ST_XMin(geom) - 44, 3) AS change {AREAS}")
    assert (drawn.label, texts(drawn)) == (
        "change",
        {"Busy": "0", "Worst": "-3", "Quiet": "no data", "Abroad": "-8"},
    )
    red, _, blue = next(bytes.fromhex(shade.colour[1:]) for shade in drawn.shades if shade.text == "-8")
    assert blue > red


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("wounded", "no count named wounded"),
        ("SELECT 1", "two columns"),
        ("SELECT 1, 2", "None of the keys"),
        (f"SELECT 1, area_km2 {AREAS}", "a unit twice"),
    ],
)
def test_a_wrong_value_is_explained(db, value, message):
    with pytest.raises(UsageError, match=message):
        choropleth(db, value=value)


def test_a_printed_choropleth_has_its_legend_and_towns(db, tmp_path):
    write_maps(db, [tmp_path / "map.pdf"], {"country": "Somalia"}, MapOptions(shade="districts", towns=2))
    text = pypdf.PdfReader(tmp_path / "map.pdf").pages[0].extract_text()
    for expected in ("Deaths", "over 400", "No data", "Shading: by districts"):
        assert expected in text
    assert text.count("Place ") == 2 and "State-based" not in text
