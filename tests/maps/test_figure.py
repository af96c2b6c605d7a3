import matplotlib.image
import numpy as np
import pypdf

from conflictgis.maps.draw import MapOptions, write_maps
from tests.maps.sample import NAME


def test_a_figure_of_rivals_keeps_names_as_text(cli, tmp_path):
    png, pdf = tmp_path / "map.png", tmp_path / "map.PDF"
    assert "24 events" in cli("map", png, pdf, "--dyad", "1", "--rivals", "--dpi", "100").stdout

    [page] = pypdf.PdfReader(pdf).pages
    text = page.extract_text()
    for expected in (
        NAME,
        "One-class SVM",
        "Convex hull",
        "Upper 95% zone",
        "Sundberg",
        " km",
    ):
        assert expected in text

    pixels = matplotlib.image.imread(png)[..., :3]
    red, green, blue = np.moveaxis(pixels, -1, 0)
    assert pixels.shape[1] == 700
    for panel in (np.s_[90:300, :350], np.s_[90:300, 350:]):
        assert ((red > green + 0.25) & (red > blue + 0.25))[panel].sum() > 24, "events"
        assert ((blue > green + 0.01) & (red > green))[panel].sum() > 2000, "zone"


def test_a_dates_zone_has_both_bounds(db, tmp_path):
    write_maps(db, [tmp_path / "map.pdf"], {"dyad": 1}, MapOptions(zones_on="2018-06"))
    text = pypdf.PdfReader(tmp_path / "map.pdf").pages[0].extract_text()
    for expected in ("Upper 95% zone", "Lower 95% zone", "Zones: 2018-01-01 to 2018-12-31", "Place 0"):
        assert expected in text


def test_a_mistake_writes_nothing(cli, tmp_path):
    assert "--country" in cli("map", "Somalia", fails=True).stderr
    (tmp_path / "map.png").write_text("earlier")
    assert "No dyad" in cli("map", tmp_path / "map.png", "--dyad", "99", fails=True).stderr
    assert (tmp_path / "map.png").read_text() == "earlier"
