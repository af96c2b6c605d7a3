"""The mathematics, against scikit-learn used plainly and against pyproj's distances."""

import numpy as np
import pyproj
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import OneClassSVM

from conflictgis.analytics.zones.events import Events
from conflictgis.analytics.zones.model import fit_model
from conflictgis.analytics.zones.ocsvm import dated_outlines, static_outlines
from conflictgis.analytics.zones.tuning import tune

SPHERE = pyproj.Geod(a=6371008.8, f=0)


def scatter(longitude, latitude, count=200, km=150, seed=0):
    generator = np.random.default_rng(seed)
    bearings, metres = generator.uniform(0, 360, count), generator.rayleigh(km * 1000, count)
    return SPHERE.fwd(np.full(count, longitude), np.full(count, latitude), bearings, metres)[:2]


def fit(events, preset="default", weights="damped", dated=False):
    return fit_model(events, tune(events, preset, dated=dated), weights)


def polygon(model):
    [outline] = static_outlines([model])
    return shapely.from_wkb(outline.wkb)


def km2(shape):
    return abs(SPHERE.geometry_area_perimeter(shape)[0]) / 1e6


def test_merged_events_give_the_plain_weighted_svm_on_chord_distances():
    generator = np.random.default_rng(1)
    longitude, latitude = np.array(scatter(30, 60, 80))[:, generator.integers(0, 80, 300)]
    deaths = generator.integers(0, 50, 300)
    model = fit(Events.at(longitude, latitude, deaths=deaths))

    def kernel(lon, lat):
        metres = SPHERE.inv(*np.broadcast_arrays(lon[:, None], lat[:, None], longitude, latitude))[2]
        return np.exp(-model.kernel.gamma * (2 * 6371.0088 * np.sin(metres / SPHERE.a / 2)) ** 2)

    plain = OneClassSVM(kernel="precomputed", nu=model.nu, tol=1e-6)
    plain.fit(kernel(longitude, latitude), sample_weight=1 + np.log(1 + deaths))
    probes = scatter(30, 60, seed=2)
    expected = plain.score_samples(kernel(*probes)) / (0.8 * plain.offset_)
    assert model.score(Events.at(*probes)) == pytest.approx(expected, abs=0.005)


def test_merging_a_crowd_of_events_keeps_its_zone(monkeypatch):
    events = Events.at(*scatter(179.9, 10, 6000, km=5))
    merged = fit(events)
    monkeypatch.setattr("conflictgis.analytics.zones.model.MERGE_STEPS", ())
    exact = fit(events)
    assert len(merged.coefficient) < len(exact.coefficient)
    ours, theirs = polygon(merged), polygon(exact)
    assert (ours & theirs).area > 0.97 * (ours | theirs).area


@pytest.mark.parametrize("dated", [False, True])
def test_paper_preset_is_the_recipe_written_plainly(dated):
    longitude, latitude = np.round(scatter(45, 5, 300), 1)
    day = np.random.default_rng(0).integers(0, 3000, 300)
    table = np.column_stack([longitude, latitude, day][: 2 + dated])
    scaled = (table - table.min(axis=0)) / np.ptp(table, axis=0)
    spacing = np.sort(NearestNeighbors(n_neighbors=7).fit(scaled).kneighbors(scaled)[0].mean(axis=1))
    knee = np.argmax(np.arange(300) / 299 - (spacing - spacing[0]) / (spacing[-1] - spacing[0]))
    plain = OneClassSVM(gamma=1 / spacing[knee], nu=(300 - knee) / 300).fit(scaled)

    events = Events.at(longitude, latitude, day)
    model = fit(events, "paper", "equal", dated)
    assert (model.kernel.gamma, model.nu) == pytest.approx((plain.gamma, plain.nu))
    assert model.score(events) == pytest.approx(plain.score_samples(scaled) / plain.offset_, abs=0.002)


@given(
    st.sampled_from([45, 179.5, -180, 0]),
    st.sampled_from([0, -35, 70, 88.5, -90]),
    st.sampled_from([10, 150, 900]),
    st.integers(10, 300),
)
def test_polygon_is_valid_and_follows_the_model_anywhere(longitude, latitude, km, count):
    model = fit(Events.at(*scatter(longitude, latitude, count, km)))
    shape = polygon(model)
    assert shape.is_valid and shapely.box(-180, -90, 180, 90).covers(shape)
    probes = scatter(longitude, latitude, 2000, km, seed=1)
    scores = model.score(Events.at(*probes))
    disputed = shapely.intersects_xy(shape, *probes) != (scores >= 1)
    assert (np.abs(scores[disputed] - 1) < 0.01).all()


def test_a_zone_across_the_antimeridian_has_the_area_that_it_has_elsewhere():
    split, whole = (polygon(fit(Events.at(*scatter(longitude, -17)))) for longitude in (180, 100))
    assert split.bounds[::2] == (-180, 180)
    assert km2(split) == pytest.approx(km2(whole), rel=0.01)


def test_events_at_one_spot_give_a_small_disc():
    shape = polygon(fit(Events.at([45.3] * 12, 2.04)))
    assert shape.contains(shapely.Point(45.3, 2.04))
    assert km2(shape) == pytest.approx(np.pi * 40**2 * -np.log(0.8), rel=0.1)


def test_one_remote_event_changes_little():
    longitude, latitude = scatter(45, 5, 500)
    before = polygon(fit(Events.at(longitude, latitude)))
    after = polygon(fit(Events.at([*longitude, 2.35], [*latitude, 48.86])))
    assert (before & after).area / (before | after).area > 0.97


def test_one_huge_event_swallows_the_zone_only_with_raw_weights():
    longitude, latitude = scatter(45, 5)
    events = Events.at([*longitude, 45], [*latitude, 12], deaths=[1] * 200 + [100_000])
    assert (fit(events).score(events) >= 1).mean() > 0.7
    assert (fit(events, weights="raw").score(events) >= 1).mean() < 0.05


@pytest.mark.parametrize("count", [400, 1500])
def test_dated_zone_follows_a_front_that_moves(count):
    day = np.linspace(0, 3650, count).round()
    longitude, latitude = scatter(0, 10, count, km=40)
    model = fit(Events.at(longitude + day / 365, latitude, day), dated=True)
    days = [(day, day + 1) for day in range(365, 730)]
    daily = [shapely.from_wkb(outline.wkb) for outline in dated_outlines([model], days, (0, 3651))]
    early, late = (
        shapely.from_wkb(o.wkb) for o in dated_outlines([model], [(365, 730), (2920, 3285)], (0, 3651))
    )
    assert early.contains(shapely.Point(1.5, 10)) and late.contains(shapely.Point(8.5, 10))
    assert early.disjoint(late)
    assert (early ^ shapely.union_all(daily)).area < 0.02 * early.area
