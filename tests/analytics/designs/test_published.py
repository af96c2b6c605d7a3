"""The three designs on real data, against mwa's printed results, pointpats and esda."""

import geopandas
import numpy as np
import pandas as pd
import pytest

import conflictgis

GRID = {"km": "2,4,6,8,10", "days": "2,4,6,8,10"}
BY_BAND = """SELECT (subset_values -> 'km')::float8 AS km, (subset_values -> 'days')::integer AS days, *
             FROM conflict.{} WHERE run_id = %s ORDER BY 2, 1"""


def wakes_of(new_database, events, folder):
    events.to_csv(folder / "mwa.csv", index=False)
    with new_database() as url, conflictgis.connect(url) as db:
        db.load(
            "events",
            folder / "mwa.csv",
            source="mwa",
            keep=["role", "match1", "match2"],
            covers_countries="all",
            covers_from="1994-01-01",
            covers_to="1995-12-31",
        )
        roles = [
            {"source": "mwa", "columns": {"role": role}} for role in ("treatment", "control", "dependent")
        ]
        runs = [
            db.wakes(*roles, match="match1,match2", preset=p, report=folder / "w.html", **GRID)
            for p in ("paper", "default")
        ]
        holm = db.query(BY_BAND.format("score"), [runs[0].run_id]).query("metric == 'p_holm'")
        return *(db.query(BY_BAND.format("estimate"), [run.run_id]) for run in runs), holm


def test_wakes_reproduce_mwa_in_any_order_of_rows(new_database, real_data, tmp_path):
    events = pd.read_csv(real_data / "wakes/mwa_data.csv").rename(
        columns={"type": "role", "timestamp": "date"}
    )
    events = events[events["date"].between("1994", "1996")]
    published = pd.read_csv(real_data / "wakes/mwa_published_results.csv")
    paper, default, holm = wakes_of(new_database, events.assign(id=range(len(events))), tmp_path)
    is_fitted = published["pvalue"] < 1
    assert is_fitted.sum() == 6
    assert paper["value"][is_fitted].tolist() == pytest.approx(
        published["estimate"][is_fitted].tolist(), abs=1e-6
    )
    assert paper["p_value"][is_fitted].tolist() == pytest.approx(
        published["pvalue"][is_fitted].tolist(), rel=1e-5
    )
    planted = (paper["km"] >= 8) & (paper["days"] >= 8)
    assert (holm["value"] < 0.05).tolist() == (default["p_value"] < 0.05).tolist() == planted.tolist()
    assert holm["value"].min() == pytest.approx(paper["p_value"].min() * paper["p_value"].count())
    reordered, *_ = wakes_of(new_database, events[::-1].assign(id=range(len(events))), tmp_path)
    pd.testing.assert_frame_equal(
        reordered[["value", "p_value", "n"]], paper[["value", "p_value", "n"]], atol=1e-9
    )


def test_knox_agrees_with_pointpats(database_url, real_data, tmp_path):
    from pointpats.spacetime import Knox

    with conflictgis.connect(database_url) as db:
        db.load("ged", real_data / "ged/conflict_data_col.csv")
        run = db.knox({"from": 2002, "to": 2002}, km="25,50", days="7,14", report=tmp_path / "knox.html")
        scores = db.query(BY_BAND.format("score"), [run.run_id]).query("metric == 'expected'")
        events = db.query("""SELECT radians(longitude) AS lon, radians(latitude) AS lat,
                                    date_start - '2002-01-01' AS day
                             FROM conflict.ged WHERE year = 2002 AND where_prec <= 2 AND date_prec = 1
                               AND date_start = date_end""")
    lon, lat = events["lon"], events["lat"]
    places = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    for km, days in [(25, 7), (50, 14), (0, 7), (25, 0)]:
        other = Knox(
            places, events[["day"]].to_numpy(), 2 * np.sin(km / 6371.0088 / 2) + 1e-12, days, permutations=0
        )
        within = scores[(scores["km"] <= km) & (scores["days"] <= days)]
        assert within["n"].sum() == other.nst > 0
        assert within["value"].sum() == pytest.approx(other.expected[0, 0], rel=0.08)


def test_gi_star_agrees_with_esda(database_url, real_data, tmp_path):
    from esda import G_Local
    from libpysal.weights import fuzzy_contiguity
    from statsmodels.stats.multitest import multipletests

    events = pd.read_csv(real_data / "ged/ged211_world_subset.csv.gz").query(
        "country == 'Somalia' and year == 2020"
    )
    events.to_csv(tmp_path / "somalia.csv", index=False)
    districts = geopandas.read_file(real_data / "boundaries/SOM_adm2.geojson")
    with conflictgis.connect(database_url) as db:
        db.load(
            "ged",
            tmp_path / "somalia.csv",
            covers_countries="all",
            covers_from="2020-01-01",
            covers_to="2020-12-31",
        )
        db.load(
            "areas",
            real_data / "boundaries/SOM_adm2.geojson",
            layer="districts",
            code="admin2Pcode",
            name="admin2Name_en",
            level=2,
        )
        db.hotspots(layer="districts", p_values="normal", report=tmp_path / "hot.html")
        found = db.query("SELECT * FROM conflict.hotspot").set_index("code").loc[districts["admin2Pcode"]]
    other = G_Local(found["value"].to_numpy(), fuzzy_contiguity(districts), "B", 0, star=True)
    assert found["z"].tolist() == pytest.approx(other.Zs.tolist())
    assert found["q_value"].tolist() == pytest.approx(
        multipletests(2 * other.p_norm, method="fdr_bh")[1].tolist(), abs=1e-9
    )
    assert set(found["name"][found["kind"] == "hot"]) == {"Banadir", "Afgooye", "Balcad"}
