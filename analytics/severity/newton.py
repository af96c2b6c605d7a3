"""Maximum likelihood by Newton's method, for models with several linear predictors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from conflictgis.analytics.severity.likelihoods import Array, Likelihood, RowTerms

MAX_STEPS = 200
LONGEST_STEP = 3
LEAST_GAIN = 1e-8


@dataclass(frozen=True)
class Maximum:
    parameters: Array
    log_likelihood: float
    row_scores: Array
    inverse_information: Array
    converged: bool
    """Whether the likelihood had stopped rising."""
    is_unbounded: NDArray[np.bool_]
    """The parameters that would run on for ever at no gain, as that of a group without deaths does."""


def maximise(likelihood: Likelihood, y: Array, designs: Sequence[Array], start: Array) -> Maximum:
    """`designs` has one matrix per predictor, and `start` their parameters end to end."""
    ends = np.cumsum([design.shape[1] for design in designs])[:-1]

    def evaluate(parameters: Array) -> RowTerms:
        with np.errstate(all="ignore"):
            return likelihood(y, [x @ b for x, b in zip(designs, np.split(parameters, ends), strict=True)])

    parameters, terms = start, evaluate(start)
    for n_steps in range(MAX_STEPS + 1):
        gradient = np.concatenate([slope @ x for slope, x in zip(terms.slope, designs, strict=True)])
        inverse = _inverse_information(terms, designs)
        step = inverse @ gradient
        gain = gradient @ step
        if gain < LEAST_GAIN or n_steps == MAX_STEPS:
            break
        for length in min(1, LONGEST_STEP / np.abs(step).max()) * 0.5 ** np.arange(30):
            trial = evaluate(parameters + length * step)
            if trial.value.sum() > terms.value.sum() and np.isfinite(trial.curvature).all():
                parameters, terms = parameters + length * step, trial
                break
        else:
            break
    # At a true maximum the last step is tiny. Along an endless ridge it stays near 1, or the curvature is gone.
    converged = bool(gain < 1e-5)
    return Maximum(
        parameters,
        float(terms.value.sum()),
        np.hstack([x * slope[:, None] for slope, x in zip(terms.slope, designs, strict=True)]),
        inverse,
        converged,
        converged & ((np.abs(step) > 0.05) | (np.diag(inverse) > 1e5)),
    )


def _inverse_information(terms: RowTerms, designs: Sequence[Array]) -> Array:
    blocks = [[np.zeros((a.shape[1], b.shape[1])) for b in designs] for a in designs]
    for i, design in enumerate(designs):
        for j in range(i + 1):
            blocks[i][j] = -design.T @ (designs[j] * terms.curvature[i, j][:, None])
    values, vectors = np.linalg.eigh(np.block(blocks), UPLO="L")
    # Absolute values keep the step uphill where the likelihood is not concave.
    inverse: Array = (vectors / np.maximum(np.abs(values), 1e-11)) @ vectors.T
    return inverse
