"""Logistic recalibration of held-out scores (Platt 1999), under a normal prior."""

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit


def fit_slopes(scores: np.ndarray, y: np.ndarray, weight: np.ndarray, prior_precision: float) -> np.ndarray:
    """Return a calibration slope for each column of `scores`, which are (visits, models) log odds.

    No slope is negative, and the prior pulls them towards a plain average of the columns. An intercept is
    fitted with them, unpenalised, and is not returned.
    """
    visits, models = scores.shape
    design = np.column_stack([np.ones(visits), scores])
    prior_mean = np.concatenate([[0], np.full(models, 1 / models)])
    precision = np.concatenate([[0], np.full(models, prior_precision)])

    def loss_and_gradient(coef: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = design @ coef
        log_loss = weight @ (np.logaddexp(0, log_odds) - y * log_odds)
        log_loss_gradient = (weight * (expit(log_odds) - y)) @ design
        penalty_gradient = precision * (coef - prior_mean)
        penalty = penalty_gradient @ (coef - prior_mean) / 2
        return log_loss + penalty, log_loss_gradient + penalty_gradient

    bounds = [(-30, 30), *[(0, None) for _ in range(models)]]
    return minimize(loss_and_gradient, prior_mean, jac=True, method="L-BFGS-B", bounds=bounds).x[1:]


def fit_intercept(score: np.ndarray, y: np.ndarray, weight: np.ndarray) -> float:
    """Return what to add to the log odds `score` so that as many events are expected as were observed."""
    observed = np.clip(np.average(y, weights=weight), 1e-4, 1 - 1e-4)

    def expected_less_observed(intercept: float) -> float:
        return np.average(expit(score + intercept), weights=weight) - observed

    bracket = np.abs(score).max() + 10
    return brentq(expected_less_observed, -bracket, bracket)
