import csv
import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from psycopg import Error, Rollback

from conflictgis.errors import UsageError
from conflictgis.etl import releases
from conflictgis.etl.editions import Declared
from conflictgis.etl.loader import LoadOptions, load_events
from conflictgis.etl.sources.ged import Ged
from tests.samples import ged_row, load_ged, rows_of, whole_ged, write_csv


def deaths_by_event(db, relation="conflict.event"):
    return dict(rows_of(db, f"SELECT event_id, deaths FROM {relation}"))


# An event is (country, year, deaths), and deaths of -5 make a row that is rejected.
files = st.fixed_dictionaries(
    {
        "events": st.dictionaries(
            st.integers(1, 5),
            st.tuples(st.sampled_from([520, 530]), st.integers(2018, 2020), st.sampled_from([0, 1, 2, -5])),
            min_size=1,
        ).filter(lambda events: 2 * sum(deaths >= 0 for *_, deaths in events.values()) >= len(events)),
        "is_candidate": st.booleans(),
        "is_complete": st.booleans(),
        "is_active": st.sampled_from([True, True, False]),
    }
)


def rank(release):
    return not release["is_candidate"], release["as_of"]


def model(releases):
    """Apply the releases from the lowest to the highest, as a person with a card file would."""
    state = {}
    for release in sorted(releases, key=rank):
        loaded = {id: event for id, event in release["events"].items() if event[2] >= 0}
        countries, years, _ = zip(*loaded.values(), strict=True)
        for id, (country, year, _) in list(state.items()):
            is_covered = country in countries and min(years) <= year <= max(years)
            if release["is_complete"] and is_covered and id not in release["events"]:
                del state[id]
        state |= loaded
    return {id: deaths for id, (_, _, deaths) in state.items()}


@settings(max_examples=15)
@given(st.lists(files, min_size=2, max_size=4), st.randoms(use_true_random=False))
def test_the_state_is_that_of_a_plain_model_in_any_order(db, files, random):
    files = [file | {"as_of": date(2021, 1, n + 1)} for n, file in enumerate(files)]
    random.shuffle(files)
    with db.transaction():
        for n, file in enumerate(files):
            rows = [
                ged_row(id, country_id=country, date_start=f"{year}-06-01", best=deaths, relid=n)
                for id, (country, year, deaths) in file["events"].items()
            ]
            before = deaths_by_event(db)
            report = load_ged(
                db, rows, **{name: file[name] for name in ("as_of", "is_candidate", "is_complete")}
            )
            file["id"], after = report.release_id, deaths_by_event(db)
            assert after == model(files[: n + 1])
            changes = report.changes
            assert (changes.n_added, changes.n_withdrawn) == (
                len(after.keys() - before),
                len(before.keys() - after),
            )
        for file in files:
            if not file["is_active"]:
                releases.set_active(db, file["id"], False)
        assert deaths_by_event(db) == model([file for file in files if file["is_active"]])
        for n, file in enumerate(files):
            below = [earlier for earlier in files[: n + 1] if rank(earlier) <= rank(file)]
            assert deaths_by_event(db, f"conflict.event_as_of({file['id']})") == model(below)
        chosen = json.dumps({"releases": [file["id"] for file in files[-2:]]})
        assert deaths_by_event(db, f"conflict.selected_events('{chosen}')") == model(files[-2:])
        raise Rollback


def test_candidates_are_revised_and_then_give_way_to_the_final_release(db):
    load_ged(db, [ged_row(1), ged_row(2)], file_name="GEDEvent_v20_0_6.csv")
    load_ged(db, [ged_row(2, best=7)], file_name="GEDEvent_v20_01_20_09.csv")
    assert deaths_by_event(db) == {1: 1, 2: 7}
    report = load_ged(db, whole_ged(2020, [ged_row(1, best=3)]), file_name="ged211.csv")
    assert (report.is_complete, report.changes.n_changed, report.changes.n_withdrawn) == (True, 1, 1)
    assert deaths_by_event(db, "conflict.event WHERE gw_code = 520") == {1: 3}
    assert deaths_by_event(db, "conflict.event_as_of(2)") == {1: 1, 2: 7}
    assert rows_of(db, "SELECT id, best FROM conflict.ged_as_of(2, alone => true)") == [(2, 7)]
    [(citation,)] = rows_of(db, "SELECT conflict.citation('ged')")
    assert "version 21.1" in citation and "Candidate" not in citation


def test_a_month_withdraws_only_its_own_events(db):
    running_on = ged_row(1, date_start="2020-05-30", date_end="2020-06-02")
    load_ged(db, [running_on], version="20.0.5")
    load_ged(db, [ged_row(2), ged_row(3)], version="20.0.6")
    load_ged(db, [ged_row(2)], version="20.0.6", is_complete=True)
    assert deaths_by_event(db) == {1: 1, 2: 1}


def test_a_final_release_replaces_the_real_candidate_file_unless_it_is_cut_off(db, real_data):
    path = real_data / "ged/GEDEvent_v26_0_1.csv"
    load_events(db, Ged(), path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if "XXX" not in row["dyad_name"]]
    with pytest.raises(UsageError, match="candidate events that it should replace"):
        load_ged(db, whole_ged(2026, rows[:200]), version="27.1")
    assert load_ged(db, whole_ged(2026, rows), version="27.1").changes.n_withdrawn == 1727 - len(rows)


def test_candidate_data_is_known_without_a_version(db):
    rows = [ged_row(n, code_status="Check dyad") for n in range(20)] + [ged_row(99, date_start="2020-07-02")]
    report = load_ged(db, rows)
    assert report.is_candidate
    assert (report.gw_codes, report.valid_from, report.valid_to) == (
        [520],
        date(2020, 6, 1),
        date(2020, 7, 1),
    )
    assert not load_ged(db, [ged_row(1, code_status="Clear")]).is_candidate


def test_a_candidate_month_covers_the_world_and_an_extract_its_countries_and_years(db):
    month = load_ged(
        db, [ged_row(n, country_id=code) for n, code in enumerate([70, 520, 645, 700])], version="20.0.6"
    )
    assert (month.gw_codes, month.valid_from, month.valid_to) == (None, date(2020, 6, 1), date(2020, 7, 1))
    cut = load_ged(db, whole_ged(2010, []), version="21.1")
    assert (cut.is_complete, len(cut.gw_codes), cut.valid_to) == (False, 100, date(2011, 1, 1))


@pytest.mark.parametrize("lost", [[{}] * 6, [{"best": 500}]])
def test_a_whole_file_that_lacks_much_stops_until_the_user_decides(db, lost):
    kept = [ged_row(n) for n in range(40)]
    load_ged(db, kept + [ged_row(100 + n, **changes) for n, changes in enumerate(lost)], version="21.1")
    before = deaths_by_event(db)
    with pytest.raises(UsageError, match=f"Somalia: {len(lost)} of {len(before)} events.*--replace.*--add"):
        load_ged(db, whole_ged(2021, kept), version="22.1")
    assert deaths_by_event(db) == before
    report = load_ged(db, whole_ged(2021, kept), version="22.1", is_complete=False)
    assert (report.changes.n_withdrawn, report.changes.n_lacking) == (0, len(lost))
    assert releases.amend(db, report.release_id, Declared(is_complete=True))[1].n_withdrawn == len(lost)
    assert releases.amend(db, report.release_id, Declared(is_complete=False))[1].n_added == len(lost)


def test_a_rejected_row_does_not_withdraw_its_event(db, tmp_path):
    load_ged(db, [ged_row(1), ged_row(2)], version="21.1")
    path = write_csv(tmp_path / "ged221.csv", whole_ged(2021, [ged_row(1, latitude=""), ged_row(2)]))
    whole = path.read_text()
    path.write_text(whole[:-20])
    with pytest.raises(UsageError, match="without a readable id"):
        load_events(db, Ged(), path)
    path.write_text(whole)
    assert "rows were rejected: 1" in str(load_events(db, Ged(), path).lines())
    assert rows_of(db, "SELECT count(*) FROM conflict.event WHERE event_id < 3") == [(2,)]


def test_other_content_under_the_same_version_is_never_taken_silently(db):
    rows = [ged_row(n, high=2) for n in range(8)]
    load_ged(db, rows, version="21.1", is_complete=True)
    for other in ([rows[0] | {"high": 9}, *rows[1:]], rows[:7]):
        with pytest.raises(UsageError, match=r"same version \(21.1\) as release 1.*on 1 of"):
            load_ged(db, other, version="21.1", is_complete=True)
    load_ged(db, [ged_row(50, country_id=530)], file_name="other.csv", version="21.1", is_complete=True)
    report = load_ged(db, rows[:7], file_name="new.csv", version="21.1", is_complete=True, supersede=True)
    assert (report.changes.disabled, report.changes.n_withdrawn, len(deaths_by_event(db))) == ([1], 1, 8)
    with pytest.raises(UsageError, match="same version"):
        releases.set_active(db, 1, True)


def test_a_fuller_copy_of_the_same_release_wins_in_either_order(db):
    narrow = [{name: value for name, value in ged_row(1).items() if "dyad" not in name}]
    for order in ([narrow, [ged_row(1)]], [[ged_row(1)], narrow]):
        with db.transaction():
            for rows in order:
                load_ged(db, rows, version="21.1")
            assert rows_of(db, "SELECT dyad_id FROM conflict.event") == [(1,)]
            raise Rollback


def test_the_commands_amend_disable_enable_and_compare(cli, db, tmp_path):
    load_ged(db, [ged_row(1), ged_row(2)], version="22.1")
    path = write_csv(tmp_path / "new.csv", [ged_row(1, best=5), ged_row(3)])
    assert "1 added, 0 changed, 0 withdrawn, 0 unchanged, 1 shadowed" in cli("load", "ged", path).stdout
    options = "--version 23.1 --replace --covers-to 2022 --covers-countries SOM,Kenya"
    assert "1 changed, 1 withdrawn" in cli("release", "amend", 2, *options.split()).stdout
    assert cli("release", "list").stdout.splitlines()[1] == (
        "2,ged,23.1,2022-12-31,complete,active,2,2,0,2,2020-01-01,2022-12-31,new.csv"
    )
    summary = cli("release", "diff", 1, 2).stdout.splitlines()
    assert {"added,all,1,1", "changed,best,1,4", "withdrawn,all,1,-1"} <= set(summary)
    cli("release", "disable", 2)
    assert deaths_by_event(db) == {1: 1, 2: 1}
    assert "It is disabled" in str(load_events(db, Ged(), path).lines())
    releases.set_active(db, 2, True)
    assert deaths_by_event(db) == {1: 5, 3: 1}


def test_an_unknown_release_is_an_error(db):
    with pytest.raises(UsageError, match="no release 9"):
        releases.set_active(db, 9, False)
    for call in ("event_as_of(9)", "compare_releases(8, 9)"):
        with pytest.raises(Error, match="no release"):
            db.execute(f"SELECT * FROM conflict.{call}")


def test_mexico_in_both_orders(db, real_data):
    paths = [real_data / f"ged/ged{version}_mexico.csv.gz" for version in (231, 241)]
    states = []
    for order in (paths[::-1], paths):
        with db.transaction():
            old, new = (load_events(db, Ged(), path, LoadOptions(is_complete=True)) for path in order)
            states.append(deaths_by_event(db))
            if order is paths:
                assert (new.changes.n_added, new.changes.n_withdrawn) == (18957 - 14336 + 122, 122)
                query = "SELECT unnest(changed_columns), count(*) FROM conflict.compare_releases(%s, %s) GROUP BY 1"
                changed = dict(rows_of(db, query, old.release_id, new.release_id))
                assert [changed[name] for name in ("best", "dyad_new_id", "date_start")] == [185, 135, 23]
            raise Rollback
    assert states[0] == states[1]
    assert (len(states[0]), sum(states[0].values())) == (18957, 140695)
