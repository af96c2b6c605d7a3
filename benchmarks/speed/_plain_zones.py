"""The paper's recipe as a scikit-learn user would write it: the baseline for zones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import OneClassSVM

from benchmarks.harness import WORLD_FILE, Bench
from conflictgis.analytics.zones.events import Floats


@dataclass(frozen=True)
class PlainZone:
    scaler: MinMaxScaler
    svm: OneClassSVM
    # The points of a 0.1 degree grid over the events, padded by 3 degrees as in the wzone package.
    grid: Floats

    def decide(self, *day: float) -> Floats:
        points = np.column_stack([self.grid, *(np.full(len(self.grid), value) for value in day)])
        return np.asarray(self.svm.decision_function(self.scaler.transform(points)))


def world_dyads(bench: Bench) -> dict[int, Floats]:
    """Longitude, latitude and day of the events of each dyad that has 10 or more."""
    events = pd.read_csv(bench.data / WORLD_FILE, parse_dates=["date_start"])
    events["day"] = (events["date_start"] - pd.Timestamp("1970-01-01")).dt.days
    groups = events.groupby("dyad_new_id")[["longitude", "latitude", "day"]]
    return {dyad: group.to_numpy(float) for dyad, group in groups if len(group) >= 10}


def fit_plain(points: Floats) -> PlainZone:
    scaler, count = MinMaxScaler().fit(points), len(points)
    scaled = scaler.transform(points)
    distances, _ = NearestNeighbors(n_neighbors=7, algorithm="kd_tree").fit(scaled).kneighbors(scaled)
    spacing = np.sort(distances.mean(axis=1))
    knee = int(np.argmax(np.linspace(spacing[0], spacing[-1], count) - spacing))
    gamma = 1 / spacing[knee] if spacing[knee] > 0 else 1000
    svm = OneClassSVM(gamma=gamma, nu=min(1 - knee / count, 0.99)).fit(scaled)
    axes = [np.arange(values.min() - 3, values.max() + 3, 0.1) for values in points.T[:2]]
    return PlainZone(scaler, svm, np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2))
