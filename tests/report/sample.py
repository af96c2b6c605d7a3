"""Five districts in a row, under two regions, with a story for December 2020."""

import itertools

import shapely

from tests.samples import ged_row, load_ged, load_layer

NAME = "=HYPERLINK(1)<script>alert(1)</script>"
DISTRICTS = ["Rising", "Falling", "Steady", NAME, "Quiet"]
YEARS = [f"{year}-{month:02}" for year in (2019, 2020) for month in range(1, 13)]
_ids = itertools.count(1)


def event(district, day, **changes):
    place = {"longitude": 42.5 + DISTRICTS.index(district), "latitude": 5.5}
    return ged_row(next(_ids), date_start=day, **{"deaths_civilians": 0, **place, **changes})


def load_places(db):
    load_layer(db, "regions", {"West": shapely.box(42, 5, 44, 6), "East": shapely.box(44, 5, 47, 6)}, level=1)
    load_layer(
        db,
        "districts",
        {name: shapely.box(42 + n, 5, 43 + n, 6) for n, name in enumerate(DISTRICTS)},
        level=2,
    )
    db.execute("UPDATE conflict.area SET gw_code = 520")


def load_story(db):
    load_places(db)
    usual = {"Rising": 1, "Falling": 8, "Steady": 2}
    rows = [event(name, f"{month}-10") for month in YEARS[:-1] for name, n in usual.items() for _ in range(n)]
    rows += [
        event(NAME, "2019-11-05", side_b="Returned"),
        *(event("Rising", "2020-12-10", best=5, deaths_civilians=2) for _ in range(6)),
        event("Steady", "2020-12-10"),
        # 31 of its 61 days are in December.
        event("Steady", "2020-11-01", date_end="2020-12-31", best=122, deaths_civilians=61, date_prec=5),
        event(NAME, "2020-12-24", best=7, side_b=NAME),
        event("Quiet", "2020-12-20", best=20, where_prec=6, side_b="Returned"),
        event("Quiet", "2020-12-21", best=3, latitude=9),
    ]
    load_ged(db, rows, covers_from="2019-01-01", covers_to="2020-12-31")
