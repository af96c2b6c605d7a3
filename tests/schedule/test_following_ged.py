"""UCDP's publications, played through `run` against a plain model of what should stand."""

import io
import zipfile

import pytest

from conflictgis import UsageError
from tests.samples import ged_row, rows_of, whole_ged, write_csv

# One country of each region, so that a file does not look filtered.
COUNTRIES = [70, 369, 520, 645, 700]
LOGIN = b"<!DOCTYPE html><title>Log in</title>"


class Ucdp:
    """`state` is each event's deaths as the publications so far have them."""

    def __init__(self, publisher, api, folder):
        self.files, self.api, self.folder = publisher.files, api, folder
        self.final, self.candidates = {}, {}
        self.config = folder / "sources.toml"
        self.config.write_text(f'[[source]]\nkind = "ged"\nfollow = "{publisher.url}/downloads/"')

    def serve(self, address, rows):
        content = write_csv(self.folder / "a.csv", list(rows)).read_bytes()
        if address.endswith(".zip"):
            with zipfile.ZipFile(archive := io.BytesIO(), "w") as file:
                file.writestr("GEDEvent.csv", content)
            content = archive.getvalue()
        self.files[f"/downloads/{address}"] = content

    def month(self, year, month):
        rows = {}
        for n, country in enumerate(COUNTRIES * 2):
            name = "XXX1 - Civilians" if n > 6 else "A - B"
            key = year * 10_000 + month * 100 + n
            day = f"{year}-{month:02}-15"
            rows[key] = ged_row(
                key, date_start=day, country_id=country, dyad_new_id=1 + (n > 6), dyad_name=name
            )
        # The last one runs into the next month, whose file does not have it.
        rows[key]["date_end"] = f"{year + month // 12}-{month % 12 + 1:02}-02"
        self.candidates |= rows
        self.serve(f"candidateged/GEDEvent_v{year % 100}_0_{month}.csv", rows.values())

    def quarter(self, year, month):
        """Drops an event of its first month and the one that runs on, and corrects another."""
        first = year * 10_000 + (month - 2) * 100
        del self.candidates[first], self.candidates[year * 10_000 + month * 100 + 9]
        self.candidates[first + 1]["best"] = 7
        rows = [row for key, row in self.candidates.items() if key // 10_000 == year]
        self.serve(f"candidateged/GEDEvent_v{year % 100}_01_{year % 100}_{month:02}.csv", rows)

    def yearly(self, year):
        """Leaves out the events with placeholders."""
        for key in [key for key in self.candidates if key // 10_000 == year]:
            if "XXX" not in (row := self.candidates.pop(key))["dyad_name"]:
                self.final[key] = row | {"best": 3}
        self.final |= {row["id"]: row for row in whole_ged(year, [])}
        self.serve(f"ged/ged{year % 100 + 1}1-csv.zip", self.final.values())

    def check(self):
        expected = {key: row["best"] for key, row in (self.final | self.candidates).items()}
        assert dict(rows_of(self.api.connection, "SELECT event_id, deaths FROM conflict.event")) == expected

    def run(self):
        self.api.run(self.config)
        self.check()


@pytest.fixture
def ucdp(publisher, api, tmp_path):
    return Ucdp(publisher, api, tmp_path)


def test_three_years_of_publications(ucdp, api, new_database):
    ucdp.yearly(2022)
    ucdp.run()
    for year in (2023, 2024, 2025):
        for month in range(1, 13):
            ucdp.month(year, month)
            if month % 3 == 0:
                ucdp.quarter(year, month)
            ucdp.run()
            if month == 5 and year > 2023:
                ucdp.yearly(year - 1)
                ucdp.run()
    coverage = "SELECT days::text FROM conflict.selected_coverage('ged') WHERE gw_code = 100"
    assert rows_of(api.connection, coverage) == [("{[1989-01-01,2026-01-01)}",)]

    with new_database() as url, type(api)(url) as ucdp.api:
        ucdp.run()
        assert list(ucdp.api.releases()["version"]) == ["25.1", "25.01.25.12"]


def test_faults_change_nothing_and_hold_nothing_back(ucdp, api, capsys):
    ucdp.yearly(2022)
    for month in range(1, 13):
        ucdp.month(2023, month)
    ucdp.files["/downloads/ged/ged241-csv.zip"] = LOGIN
    ucdp.run()

    ucdp.month(2024, 1)
    ucdp.serve("ged/ged241-csv.zip", whole_ged(2023, [])[:50])
    ucdp.serve("candidateged/GEDEvent_v23_01_23_12.csv", list(ucdp.candidates.values())[:40])
    with pytest.raises(UsageError, match="2 of the run's steps failed"):
        ucdp.run()
    assert capsys.readouterr().err.count("may be cut off") == 2
    ucdp.check()

    ucdp.yearly(2023)
    ucdp.candidates[20240100]["best"] = 50
    ucdp.serve("candidateged/GEDEvent_v24_0_1.csv", ucdp.candidates.values())
    ucdp.run()

    ucdp.files["/downloads/candidateged/GEDEvent_v24_0_1.csv"] = LOGIN
    ucdp.month(2024, 2)
    with pytest.raises(UsageError, match="1 of the run's steps failed"):
        ucdp.run()
    ucdp.check()


def test_an_address_with_no_release_is_a_failure(ucdp, capsys):
    with pytest.raises(UsageError):
        ucdp.run()
    assert "no yearly release" in capsys.readouterr().err
