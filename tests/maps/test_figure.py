import matplotlib.image
import numpy as np
import pypdf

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
        "Lower 95% zone",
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


def test_a_mistake_writes_nothing(cli, tmp_path):
    assert "--country" in cli("map", "Somalia", fails=True).stderr
    (tmp_path / "map.png").write_text("earlier")
    assert "No dyad" in cli("map", tmp_path / "map.png", "--dyad", "99", fails=True).stderr
    assert (tmp_path / "map.png").read_text() == "earlier"
