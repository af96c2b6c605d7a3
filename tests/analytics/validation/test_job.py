"""The whole job on a chessboard of areas, from loaded events and from a table of counts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely
import statsmodels.api as sm
from scipy.ndimage import gaussian_filter
from sklearn.metrics import roc_auc_score

from conflictgis.analytics.validation import roc
from conflictgis.analytics.validation.job import validate
from conflictgis.analytics.validation.report import build_report
from conflictgis.analytics.validation.settings import CountsFile, Settings
from conflictgis.errors import UsageError
from conflictgis.etl.areas import LayerOptions, load_areas
from conflictgis.etl.indicator_layouts import IndicatorOptions
from conflictgis.etl.indicators import load_indicators
from tests.samples import ged_row, load_ged, load_scad, rows_of, scad_row, write_csv, write_geojson

TABLE = """code,year,a,truth,pop
01,2001,1,1,5
02,2001,0,2,6
03,2001,0,0,0
01,2002,0,0,5
02,2002,0,0,6
03,2002,3,0,0
"""
CELLS = ["true_negatives", "false_positives", "false_negatives", "true_positives"]


@pytest.fixture
def board():
    rng = np.random.default_rng(0)
    x, y = np.indices((12, 12)).reshape(2, -1)
    population = rng.lognormal(size=144)
    scad = np.sin(x / 2) + 0.5 * np.log(population) + rng.normal(size=144) > 0
    ged = np.where(scad, rng.random(144) > x / 15, rng.random(144) < 0.1)
    columns = {"code": [f"{i:03}" for i in range(144)], "lon": 7.25 + x / 2, "lat": 7.25 + y / 2}
    return pd.DataFrame({**columns, "pop": population, "ged": ged.astype(int), "scad": scad.astype(int)})


def test_loaded_events_and_their_table_give_the_same_results(db, cli, board, tmp_path):
    cells = shapely.box(board.lon - 0.25, board.lat - 0.25, board.lon + 0.25, board.lat + 0.25)
    path = write_geojson(tmp_path / "board.geojson", dict(zip(board.code, cells, strict=True)))
    load_areas(db, path, "unplaced", LayerOptions(code="code", level=2))
    load_areas(db, path, "board", LayerOptions(code="code", level=2, in_country="Nigeria"))
    places = [{"longitude": lon, "latitude": lat} for lon, lat in zip(board.lon, board.lat, strict=True)]
    year = {"covers_from": "2010", "covers_to": "2010"}
    nigeria = {"date_start": "2010-03-01", "country": "Nigeria", "country_id": 475}
    load_ged(
        db,
        [
            ged_row(i + 1, **places[i], **nigeria, side_a="Rebels" if board.ged[i] else "Army")
            for i in range(144)
        ],
        **year,
    )
    load_scad(db, [scad_row(i + 1, **places[i]) for i in np.flatnonzero(board.scad)], **year)
    years = {2008: board["pop"] ** 2, 2009: board["pop"], 2011: board["pop"] ** 3}
    yearly = [
        {"code": board.code[i], "year": year, "pop": values[i]}
        for year, values in years.items()
        for i in range(144)
    ]
    cli("load", "indicators", write_csv(tmp_path / "pop.csv", yearly), "--layer", "board")

    arguments = "validate --source ged --reference scad --layer board --actor ged=rebels --log-covariate pop"
    output = cli(
        *arguments.split(), "--capital", "7,7", "--max-edge-km", "150", "--report", tmp_path / "r.html"
    )
    assert "2010 remote" in output.stdout and "data:image/png" in (tmp_path / "r.html").read_text()
    layer = rows_of(
        db,
        """SELECT is_under_reported, under_field_mean, field_sd, ST_X(ST_Centroid(geom)), remoteness
           FROM conflict.validation_area WHERE is_default ORDER BY code""",
    )
    missed, means, deviations, lon, remoteness = zip(*layer, strict=True)
    assert list(missed) == list(board.scad > board.ged) and lon == pytest.approx(list(board.lon))
    means = np.array(means, float)
    assert np.isnan(means).tolist() == (board.scad == 0).tolist()
    assert np.mean(np.compress(missed, means)) > np.nanmean(means) and min(deviations) > 0
    assert (remoteness[0], remoteness[-1], remoteness.count("near")) == ("near", "remote", 48)

    board.to_csv(tmp_path / "counts.csv", index=False)
    counts = CountsFile(tmp_path / "counts.csv")
    settings = Settings(
        ["ged"], "scad", "board", counts, log_covariates=["pop"], capital=(7, 7), max_edge_km=150
    )
    run_id = validate(db, settings).run_id
    estimates = (
        "SELECT model, term, round(value::numeric, 5) FROM conflict.estimate WHERE run_id = %s ORDER BY 1, 2"
    )
    found = rows_of(db, estimates, run_id)
    assert found == rows_of(db, estimates, run_id - 1) and len({model for model, _, _ in found}) == 9
    assert rows_of(db, "SELECT DISTINCT run_id FROM conflict.validation_area WHERE is_default") == [(run_id,)]

    loaded = Settings(["ged"], "scad", "board", models=())
    rebels = validate(
        db, replace(loaded, sources=['{"source": "ged", "actor": "Rebels"}'], limits='{"from": 2010}')
    )
    assert rebels.samples[0].events["ged-actor_rebels"].tolist() == board.ged.tolist()
    by_year = validate(db, replace(loaded, near=["000", "001"])).agreement.set_index("subset")["n"]
    assert by_year.to_dict() == {"2010": 144, "2010 near": 2, "2010 near by year": 2}
    for changes, message in [
        ({"periods": ["2009-2010"]}, "ged does not cover 2009-2010"),
        ({"layer": "unplaced"}, "77 areas of unplaced are in no known country"),
        ({"actors": ["rebels"]}, "No event of scad"),
        ({"covariates": ["height"]}, "Its indicators: pop"),
        ({"counts": replace(counts, code="lon")}, "comes twice"),
        ({"counts": replace(counts, code="pop")}, "144 codes in the table are not in the layer"),
    ]:
        with pytest.raises(UsageError, match=message):
            validate(db, replace(loaded, **changes))


def test_a_table_without_a_layer(db, board, tmp_path):
    board.loc[0, "pop"] = np.nan
    # Neighbours that always differ leave the field no range.
    board["ged"] = (2 * (board.lon + board.lat)) % 2
    board.rename(columns={"ged": "<b>"}).to_csv(tmp_path / "counts.csv", index=False)
    counts = CountsFile(tmp_path / "counts.csv", longitude="lon", latitude="lat")
    settings = Settings(["<b>"], "scad", counts=counts, covariates=["pop"], max_edge_km=150)
    result = validate(db, settings)
    notes = " ".join(result.notes)
    assert (
        "1 units lack a covariate" in notes
        and "too short for the mesh" in notes
        and "known to touch" in notes
    )
    assert result.agreement["n"].tolist() == [144]
    known = board.dropna().query("scad > 0")
    expected = sm.Probit(1 - known.ged, sm.add_constant(known["pop"])).fit(disp=False).params
    stored = "SELECT value FROM conflict.estimate WHERE model = '<b> under_reporting probit' ORDER BY term"
    assert [value for (value,) in rows_of(db, stored)] == pytest.approx(list(expected))
    assert "<b>" not in build_report(result).html()


def test_a_covariate_with_tiny_values_keeps_its_effect(db, board, tmp_path):
    board.assign(ged=0, tiny=np.log(board["pop"]) / 1e6).to_csv(tmp_path / "counts.csv", index=False)
    counts = CountsFile(tmp_path / "counts.csv", longitude="lon", latitude="lat")
    settings = Settings(["ged"], "scad", counts=counts, covariates=["tiny"], max_edge_km=250)
    slope = validate(db, settings).fits[0].fit.coefficients[1]
    assert 0 < slope.lower < 0.5e6 < slope.upper


def test_a_loaded_population_is_the_covariate_unless_others_are_named(db, board, tmp_path):
    cells = shapely.box(board.lon - 0.25, board.lat - 0.25, board.lon + 0.25, board.lat + 0.25)
    path = write_geojson(tmp_path / "board.geojson", dict(zip(board.code, cells, strict=True)))
    load_areas(db, path, "board", LayerOptions(code="code"))
    board.to_csv(tmp_path / "counts.csv", index=False)
    settings = Settings(["ged"], "scad", "board", CountsFile(tmp_path / "counts.csv"), models=["probit"])
    assert validate(db, settings).fits[0].terms == ["intercept"]
    board[["code", "pop"]].to_csv(tmp_path / "pop.csv", index=False)
    load_indicators(db, tmp_path / "pop.csv", IndicatorOptions(layer="board"))
    usual, named = (validate(db, replace(settings, log_covariates=names)).fits[0] for names in ([], ["pop"]))
    assert (usual.terms[1:], named.terms[1:]) == (["log_population"], ["log_pop"])
    assert usual.fit.coefficients[1] == pytest.approx(named.fit.coefficients[1])


def test_the_aucs_interval_holds_where_near_units_err_together():
    units = pd.DataFrame(np.indices((30, 30)).reshape(2, -1).T, columns=["longitude", "latitude"])
    rng, blocks, held = np.random.default_rng(0), roc.blocks_of(units), []
    for _ in range(200):
        truth, score = gaussian_filter(rng.normal(size=(2, 30, 30)), (0, 1.2, 1.2)).reshape(2, -1)
        held.append(
            [
                lower < 0.5 < upper
                for _, lower, upper in (roc.auc(truth > 0, score, b) for b in (None, blocks))
            ]
        )
    independent, clustered = np.mean(held, axis=0)
    assert independent < 0.7 and clustered > 0.88


def test_a_source_that_only_follows_people_shows_no_skill_and_no_bias(db, tmp_path):
    rng = np.random.default_rng(1)
    size = rng.normal(size=2000)
    truth = size + rng.normal(size=2000) > 0
    table = {"code": range(2000), "size": size, "truth": truth, "scattered": size + rng.normal(size=2000) > 0}
    table["half"] = truth & (size.argsort().argsort() % 2 == 0)
    pd.DataFrame(table).astype(dict.fromkeys(["truth", "scattered", "half"], int)).to_csv(
        tmp_path / "counts.csv"
    )

    def run(**options):
        counts = CountsFile(tmp_path / "counts.csv")
        settings = Settings(
            ["scattered", "half"], "truth", None, counts, covariates=["size"], models=["probit"], **options
        )
        result = validate(db, settings)
        [slope] = [
            one.fit.coefficients[1] for one in result.fits if one.name == "half under_reporting probit"
        ]
        return result.aucs.set_index(["model", "metric"])["value"], slope

    aucs, slope = run()
    assert aucs["covariates only", "auc"] == pytest.approx(roc_auc_score(truth, size))
    assert aucs["scattered presence probit", "auc"] > 0.8
    assert aucs["scattered presence probit", "auc_over_null"] == pytest.approx(0, abs=1e-9)
    assert slope.lower < 0 < slope.upper and run(preset="paper")[1].lower > 0


def test_tables_as_users_save_them(db, tmp_path):
    def cells(text, encoding="utf-8", **changes):
        (tmp_path / "counts.csv").write_bytes(text.encode(encoding))
        settings = Settings(
            ["a"], "truth", counts=CountsFile(tmp_path / "counts.csv", year="year"), **changes
        )
        result = validate(db, settings)
        build_report(result)
        return result.agreement[CELLS].to_numpy().tolist()

    assert cells(TABLE) == [[0, 1, 1, 1]]
    assert cells(TABLE, periods=["2001", "2002"]) == [[1, 0, 1, 1], [2, 1, 0, 0]]
    assert cells(TABLE.upper().replace("\n", "\r\n").replace(",", " , ") + ",,,,\r\n\r\n", "utf-8-sig") == [
        [0, 1, 1, 1]
    ]
    assert (
        cells(TABLE.replace("02,2002,0", "02,2002,NA"))
        == cells(TABLE.replace("02,2002,0,0,6\n", ""))
        == [[0, 1, 0, 1]]
    )
    for text, changes, message in [
        (TABLE.replace("pop", "a"), {}, "needs one column named a"),
        (TABLE.replace("01,2001,1", "01,2001,-99"), {}, "Record 1 .* negative"),
        (TABLE.replace("02,2001,0", "02,2001,few"), {}, "Record 2 .* not a number: 'few'"),
        (TABLE.replace("02,2001,0", "02,2001,1,000"), {}, "Record 2 .* too many fields"),
        (TABLE + "01,2001,1,1,5\n", {}, "Record 7 .* twice"),
        (TABLE, {"encoding": "utf-16"}, "--encoding"),
        (TABLE, {"periods": ["2001-2003"]}, "no row for 2003"),
        (TABLE, {"periods": ["2002-2001"]}, "ends before"),
        (TABLE, {"log_covariates": ["pop"]}, "pop is 0 in the unit '03'"),
        (TABLE, {"remote": ["1"]}, "No unit has the code '1'"),
        (TABLE, {"actors": ["x"]}, "do not go with --counts"),
        (TABLE, {"actors": ["b=x"]}, "names none of a, truth"),
        ("", {}, "is empty"),
    ]:
        with pytest.raises(UsageError, match=message):
            cells(text, **changes)
