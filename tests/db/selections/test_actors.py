"""Actors, coalitions and who fights whom."""

from datetime import date

import psycopg
import pytest

from conflictgis.etl.sources.acled import Acled
from tests.db.selections.asking import event_ids
from tests.samples import ged_row, load_ged, load_rows, load_scad, rows_of, scad_row


def clash(id, side_a, a_id, side_b, b_id, **changes):
    return ged_row(id, side_a=side_a, side_a_new_id=a_id, side_b=side_b, side_b_new_id=b_id, **changes)


def with_actor(db, actor, source="ged"):
    return event_ids(db, {"source": source, "actor": actor})


def test_coalitions_namesakes_and_renamings(db):
    colombia, peru = {"country_id": 100}, {"country_id": 135}
    rows = [
        clash(1, "Government", 17, "FARC", 743, **colombia),
        clash(2, "FARC", 743, "Civilians", 1, **colombia),
        clash(3, "Government", 17, "FARC dissidents", 7013, **colombia),
        clash(4, "Bloque", 6506, "ELN,  FARC", 5631, best=10, **colombia),
        clash(5, "Government", 17, "ELN", 744, **colombia),
        clash(6, "Army", 20, "ELN", 748, **peru),
        clash(7, "Interahamwe, ex-FAR, MAGRIVI", 900, "Faction (of A, B & C)", 901),
        clash(8, "XXX70", 3600, "XXX70", 3600),
    ]
    load_ged(db, rows, version="20.1")
    assert with_actor(db, "farc") == with_actor(db, 743) == [1, 2, 4]
    assert with_actor(db, 744) == [4, 5]
    assert with_actor(db, "ELN, FARC") == [4]
    with pytest.raises(
        psycopg.Error, match=r"2 actors of ged are named 'ELN'.* 744 \(Colombia\); 748 \(Peru\)"
    ):
        with_actor(db, "ELN")
    members = "SELECT name, kind, role FROM conflict.event_actor WHERE event_id = 7 ORDER BY side, role, name"
    assert rows_of(db, members) == [
        ("Interahamwe, ex-FAR, MAGRIVI", "coalition", "main"),
        ("Interahamwe, ex-FAR", "organisation", "member"),
        ("MAGRIVI", "organisation", "member"),
        ("Faction (of A, B & C)", "organisation", "main"),
    ]
    kinds = "SELECT kind FROM conflict.actor WHERE actor_id IN (1, 3600) ORDER BY actor_id"
    assert rows_of(db, kinds) == [("civilians",), ("unidentified",)]

    day = date(2020, 6, 15)
    assert rows_of(db, "SELECT * FROM conflict.actor_pairs('ged') WHERE actor_id = 6506") == [
        (6506, "Bloque", 744, "ELN", 1, 0.5, 5, day, day),
        (6506, "Bloque", 743, "FARC", 1, 0.5, 5, day, day),
    ]
    totals = "SELECT sum(events_share), sum(deaths_share) FROM conflict.actor_pairs('ged', %s)"
    assert rows_of(db, totals, True) == [(6, 15)]
    assert rows_of(db, totals, False) == [(8, 17)]

    # A file without ids means the same actor, and a new name reaches the old events.
    load_ged(db, [ged_row(9, side_a="FARC", side_b="Civilians", **colombia)], version="21.1")
    load_ged(db, [clash(10, "Government", 17, "FARC-EP", 743, **colombia)], version="22.1")
    assert with_actor(db, "FARC-EP") == with_actor(db, "FARC") == [1, 2, 4, 9, 10]
    assert rows_of(db, "SELECT name FROM conflict.actor WHERE actor_id = 743") == [("FARC-EP",)]


def test_allies_take_part_and_victims_affiliations_do_not(db):
    def acled(id, **sides):
        place = {"latitude": 5, "longitude": 45, "geo_precision": 1, "country": "Somalia"}
        return {"event_id_cnty": id, "event_date": "2020-06-15", "fatalities": 1, **place, **sides}

    rows = [
        acled("S1", actor1="Army", assoc_actor_1="Mission; Clan Militia", actor2="Rebels"),
        acled("S2", actor1="Rebels", actor2="Civilians (Somalia)", assoc_actor_2="Mission"),
        acled("S3", actor1="Mission", actor2="Rebels", assoc_actor_2="Civilians (Somalia)"),
    ]
    load_rows(db, Acled(), rows)
    assert with_actor(db, "mission", "acled") == ["S1", "S3"]
    assert with_actor(db, "Civilians (Somalia)", "acled") == ["S2"]
    load_scad(db, [scad_row(1, actor1="Students", actor3="Rebels", target1="Police", target2="Army")])
    assert with_actor(db, "Army", "scad") == [1]
    sources = "SELECT source FROM conflict.actor WHERE name = 'Rebels' ORDER BY 1"
    assert rows_of(db, sources) == [("acled",), ("scad",)]
