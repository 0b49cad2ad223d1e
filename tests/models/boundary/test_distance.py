import numpy as np
import pytest
from scipy.optimize import brentq

from adcdss.models.boundary.detectors import KMeansDetector, KnnDetector, MogDetector, SvddDetector
from adcdss.models.boundary.distance import signed_distance
from adcdss.models.boundary.region import orthant_distance


def to_ellipsoid(point, axes):
    """The nearest point is a² p / (a² + t), for the one t above -min(a²) that puts it on the surface."""
    t = brentq(lambda t: np.sum((axes * point / (axes**2 + t)) ** 2) - 1, -(axes.min() ** 2) + 1e-13, 1e4)
    return np.sign(t) * np.linalg.norm(point * t / (axes**2 + t))


@pytest.mark.parametrize("dimensions", [1, 2, 5, 10, 25])
def test_one_gaussian_gives_the_distance_to_its_ellipsoid(dimensions):
    rng = np.random.default_rng(dimensions)
    controls = rng.normal(size=(300, dimensions)) * np.linspace(0.05, 0.3, dimensions)
    detector = MogDetector().fit(controls)
    centre = detector.mixture_.means_[0]
    variances, turn = np.linalg.eigh(detector.mixture_.covariances_[0])
    axes = np.sqrt(2 * detector.decision_function([centre])[0] * variances)
    points = controls[:6] * np.array([0.2, 0.6, 1, 2, 4, 20])[:, None]
    known = [to_ellipsoid((point - centre) @ turn, axes) for point in points]
    assert min(known) < 0 < max(known)
    assert detector.distance(points) == pytest.approx(known, rel=2e-3, abs=1e-4)


@pytest.mark.parametrize("dimensions", [2, 10, 40])
def test_k_means_gives_the_distance_to_its_nearest_ball(dimensions):
    rng = np.random.default_rng(0)
    controls = rng.normal(0, 0.05, (300, dimensions)) + rng.integers(3, size=(300, 1))
    detector = KMeansDetector(3).fit(controls)
    points = np.vstack([controls[:4], rng.uniform(-1, 3, (4, dimensions))])
    assert detector.distance(points) == pytest.approx(-detector.decision_function(points), abs=1e-4)


def test_a_box_has_its_nearest_point_on_a_face_or_at_a_corner():
    def level(points):
        return 1 - np.abs(points).max(axis=1)

    found = [signed_distance(level, np.array(p), np.zeros((1, 3))) for p in ([0.2, 0.7, 0], [3.0, 2, 0.5])]
    assert found == pytest.approx([-0.3, np.sqrt(5)], rel=0.01)


@pytest.mark.parametrize("detector", [KnnDetector(14), SvddDetector(0.3), MogDetector(3)], ids=repr)
def test_irregular_boundaries_match_a_fine_grid(detector):
    rng = np.random.default_rng(1)
    angle = rng.uniform(0, 4, 150)
    detector.fit(0.5 + 0.3 * np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, 0.04, (150, 2)))
    grid = np.stack(np.meshgrid(*[np.linspace(-0.2, 1.2, 281)] * 2), axis=-1).reshape(-1, 2)
    sides, points = detector.predict(grid), rng.uniform(0.1, 0.9, (8, 2))
    known = [
        -side * np.linalg.norm(grid[sides != side] - point, axis=1).min()
        for point, side in zip(points, detector.predict(points), strict=True)
    ]
    assert detector.distance(points) == pytest.approx(known, abs=0.015)


def test_the_default_closed_form_is_a_true_distance_too():
    weights = np.array([0.5, 0.3, 0.2])

    def level(scaled):
        return 2 - np.linalg.norm(np.maximum(scaled, 0), axis=1)

    points = np.array([[4.0, 3, -2], [1, 1, 1], [-1, -3, -2], [9, 0.5, 6]])
    searched = [signed_distance(level, point * np.sqrt(weights), np.zeros((1, 3))) for point in points]
    assert orthant_distance(points, weights) - 2 == pytest.approx(searched, abs=1e-3)
