"""The Gaussian algebra behind both spatial models, whose predictor is `projector @ field + design @ beta`."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from conflictgis.analytics.validation.banded import Cholesky, Floats

COEFFICIENT_PRECISION = 0.001


class Predictor:
    """Every row of the projector has the same number of entries: `weights`, at `nodes`."""

    def __init__(self, design: Floats, nodes: np.ndarray, weights: Floats, n_nodes: int, width: int) -> None:
        n_units, n_corners = nodes.shape
        self.design, self.n_nodes = design, n_nodes
        starts = np.arange(n_units + 1) * n_corners
        self.projector = sparse.csr_array((weights.ravel(), nodes.ravel(), starts), (n_units, n_nodes))
        self.transposed = self.projector.T.tocsr()

        # Where each pair of a unit's nodes lies in the band.
        first, second = np.triu_indices(n_corners)
        one, other = nodes[:, first], nodes[:, second]
        self.pair_column = np.minimum(one, other)
        self.pair_offset = np.abs(one - other)
        self.pair_slot = (self.pair_column * width + self.pair_offset).ravel()
        self.pair_weight = weights[:, first] * weights[:, second]
        self.pair_count = np.where(first == second, 1.0, 2.0)

    def __call__(self, latent: Floats) -> Floats:
        """`latent` holds the field at the nodes, and then the coefficients."""
        values: Floats = self.projector @ latent[: self.n_nodes] + self.design @ latent[self.n_nodes :]
        return values

    def gather(self, per_unit: Floats) -> Floats:
        return np.concatenate([self.transposed @ per_unit, per_unit @ self.design])


@dataclass(frozen=True)
class Variances:
    coefficients: Floats
    field: Floats
    predictor: Floats


class Posterior:
    """The precision of field and coefficients, once each unit's predictor is observed with a precision.

    The coefficients touch every node, so they are kept out of the band by a Schur complement.
    """

    def __init__(self, predictor: Predictor, prior_band: Floats, unit_precision: Floats) -> None:
        self._predictor = predictor
        band = prior_band.copy()
        added = predictor.pair_weight * unit_precision[:, None]
        np.add.at(band.ravel(), predictor.pair_slot, added.ravel())
        self._field = Cholesky(band)

        weighted = predictor.design * unit_precision[:, None]
        cross = predictor.transposed @ weighted
        self._gain = self._field.solve(cross)
        schur = predictor.design.T @ weighted - cross.T @ self._gain
        schur.flat[:: len(schur) + 1] += COEFFICIENT_PRECISION
        self._covariance = np.linalg.inv(schur)
        log_schur = 2 * float(np.log(np.linalg.cholesky(schur).diagonal()).sum())
        self.log_determinant = self._field.log_determinant + log_schur

    def solve(self, right: Floats) -> Floats:
        field, coefficients = right[: len(self._gain)], right[len(self._gain) :]
        coefficients = self._covariance @ (coefficients - field @ self._gain)
        return np.concatenate([self._field.solve(field) - self._gain @ coefficients, coefficients])

    def variances(self) -> Variances:
        predictor = self._predictor
        pairs = self._field.inverse_band()[predictor.pair_column, predictor.pair_offset]
        given_coefficients = (pairs * predictor.pair_weight) @ predictor.pair_count
        gain = predictor.projector @ self._gain

        def spread(loadings: Floats) -> Floats:
            total: Floats = given_coefficients + np.einsum("ij,ij->i", loadings @ self._covariance, loadings)
            return total

        return Variances(self._covariance.diagonal(), spread(gain), spread(predictor.design - gain))


def coefficient_log_determinant(predictor: Predictor) -> float:
    return float(predictor.design.shape[1] * np.log(COEFFICIENT_PRECISION))
