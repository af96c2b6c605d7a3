"""The colours that QGIS styles and drawn maps share. The event colours stay apart for colour-blind readers."""

SEA = "#dfe9ef"
LAND = "#faf8f3"
BORDER = "#8f8a80"
PROVINCE = "#cfc9bd"
INK = "#33312e"
MUTED = "#a3a09a"
ZONE = "#5e3c99"

# By kind of event: its label and colour. The numbers are GED's types of violence.
EVENT_KINDS = {
    "1": ("State-based", "#d5451b"),
    "2": ("Non-state", "#0072b2"),
    "3": ("One-sided", "#eda800"),
    "other": ("Events", "#009e73"),
    "vague": ("Place known only roughly", "#77736c"),
    "centroid": ("Nationwide or unknown place", INK),
}
# Points that only stand in for a large area are outlines, so that they do not read as hot spots.
HOLLOW = {"vague": "circle", "centroid": "diamond"}
# For the commonest types of a source that has its own.
TYPE_COLOURS = ("#009e73", "#d5451b", "#0072b2", "#eda800", "#cc79a7", "#56b4e9", "#6b4226")
ZONE_COLOURS = (ZONE, "#00705a", "#b0306a", "#7a5200", "#1f3f77")
# A choropleth's classes, in a hue that no marker has.
SHADES = ("#ebe4f1", "#cdbfe0", "#a893c9", "#7f62ab", "#4f2d7f")
HEAT = ("#fff3b0", "#fec44f", "#f88a2b", "#d7301f", "#7f0a28")
COOL_TO_WARM = ("#2166ac", "#92c5de", "#f2f0eb", "#f4a582", "#b2182b")


def darker(colour: str) -> str:
    """For a marker's rim. White rims would bleach the places where most events pile up."""
    return "#" + bytes(round(part * 0.65) for part in bytes.fromhex(colour[1:])).hex()
