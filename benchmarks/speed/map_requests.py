"""A country-sized map request on each layer, as QGIS sends it, against the 100 ms that still feels instant.

The baseline is the same layer behind a view keyed by row_number(), the usual way to give QGIS a key.
Each layer is reported for its slowest country.
"""

import re
from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Bench, Comparison, command, require_agreement, timed
from conflictgis.db.connection import Connection, connect
from conflictgis.db.styles.catalogue import STYLES
from conflictgis.db.styles.qml import Style

TARGET_SECONDS = 0.1
# Syria holds over a third of the world file's events.
BOXES = {
    "Afghanistan": (60.5, 29.3, 74.9, 38.5),
    "Colombia": (-79, -4.3, -66.8, 12.5),
    "India": (68.1, 6.7, 97.4, 35.5),
    "Nigeria": (2.6, 4.2, 14.7, 13.9),
    "Syria": (35.7, 32.3, 42.4, 37.3),
}


def compare(bench: Bench) -> Iterator[Comparison]:
    url = bench.world_database()
    countries = bench.data / "boundaries/ne_10m_admin_0_countries_deu.zip"
    command(url, "load", "scad", bench.data / "scad/SCAD_Africa_32.zip")
    command(url, "load", "areas", countries, "--layer=countries", "--level=0")
    command(url, "refresh")
    command(url, "selection", "save", "deadly", "--min-deaths=1")
    with connect(url) as db:
        db.execute("VACUUM ANALYZE")
        yield from time_layers(db)


def time_layers(db: Connection) -> Iterator[Comparison]:
    for layer, style in (STYLES | {"selection_deadly": STYLES["event_location"]}).items():
        if not db.execute(f"SELECT FROM conflict.{layer} LIMIT 1".encode()).rowcount:
            continue
        columns = _drawn_columns(db, layer, style)
        times = {
            name: timed(partial(request, db, f"conflict.{layer}", columns, box), 3)
            for name, box in BOXES.items()
        }
        country = max(times, key=lambda name: times[name][0])
        seconds, n_features = times[country]
        keyed = f"(SELECT row_number() OVER () AS qgis_key, * FROM conflict.{layer}) AS keyed"
        baseline, expected = timed(partial(request, db, keyed, ["qgis_key", *columns[1:]], BOXES[country]), 3)
        require_agreement(n_features == expected, f"the features of {layer}")
        verdict = "under" if seconds < TARGET_SECONDS else "**over**"
        work = f"Map of `{layer}`, {country}, {n_features:,} features: {1000 * seconds:.0f} ms, {verdict} 100"
        yield Comparison(work, "View keyed by `row_number()`", baseline, seconds)


def _drawn_columns(db: Connection, layer: str, style: Style) -> list[str]:
    """The key, and the columns that the layer's style reads."""
    words = re.findall(r"\w+", f"{getattr(style.renderer, 'expression', '')} {style.largest_first}")
    key, *others = (
        column.name for column in db.execute(f"TABLE conflict.{layer} LIMIT 0".encode()).description or []
    )
    return [key, *(name for name in others if name in words)]


def request(db: Connection, relation: str, columns: list[str], box: tuple[float, ...]) -> int:
    fields = ", ".join([columns[0], *(f"{name}::text" for name in columns[1:])])
    with db.transaction():
        db.execute(
            f"""DECLARE request BINARY CURSOR FOR SELECT ST_AsBinary(geom, 'NDR'), {fields} FROM {relation}
                WHERE geom && ST_MakeEnvelope{(*box, 4326)}""".encode()
        )
        n_features = 0
        while n_fetched := db.execute("FETCH FORWARD 2000 FROM request", binary=True).rowcount:
            n_features += n_fetched
    return n_features
