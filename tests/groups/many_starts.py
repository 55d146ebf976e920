"""Equilibria by Newton's method from many starts, with no use of symmetry or of contsym."""

import numpy as np


def jacobians(field, xs, beta):
    """By complex steps, for a polynomial field that acts along the last axis."""
    steps = 1e-30j * np.eye(xs.shape[-1])
    return (field(xs[:, None] + steps, beta).imag * 1e30).transpose(0, 2, 1)


def equilibria(field, size, beta, starts=3000, reach=1.5):
    """The distinct equilibria, and the number of unstable directions of each."""
    random = np.random.default_rng(0)
    xs = random.uniform(-reach, reach, (starts, size)) * random.uniform(0.2, 1, (starts, 1))
    for _ in range(40):
        steps = np.linalg.solve(jacobians(field, xs, beta), field(xs, beta)[..., None])[..., 0]
        xs -= steps / np.maximum(abs(steps).max(axis=1, keepdims=True) / reach, 1)
    xs = xs[abs(steps).max(axis=1) < 1e-10]
    xs = xs[np.unique(xs.round(6) + 0.0, axis=0, return_index=True)[1]]
    return xs, (np.linalg.eigvals(jacobians(field, xs, beta)).real > 0).sum(axis=1)


def orbit(x, generators):
    """Every image of x under products of the matrices."""
    points = {(x.round(6) + 0.0).tobytes(): x}
    fresh = [x]
    for point in fresh:
        for matrix in generators:
            image = (matrix @ point.reshape(len(matrix), -1)).ravel()
            if points.setdefault((image.round(6) + 0.0).tobytes(), image) is image:
                fresh.append(image)
    return np.array(fresh)


def assert_solutions_are_right(diagram, field, beta):
    """Residual, index and orbit size of each solution; gives all the points of all the orbits."""
    generators = list(diagram.problem.group.generators.values())
    points = []
    for solution in diagram.at(beta):
        x = solution.x.ravel()
        assert abs(field(x, beta)).max() < 1e-9
        growth = np.linalg.eigvals(jacobians(field, x[None], beta)[0]).real
        assert solution.index == (growth > 0).sum()
        points.append(orbit(x, generators))
        assert solution.orbit_size == len(points[-1])
    points = np.concatenate(points)
    assert len(np.unique(points.round(6) + 0.0, axis=0)) == len(points)
    return points


def assert_holds_every_equilibrium(diagram, field, beta, **search):
    points = assert_solutions_are_right(diagram, field, beta)
    found, _ = equilibria(field, points.shape[1], beta, **search)
    assert len(found) == len(points)
    assert abs(found[:, None] - points).max(axis=2).min(axis=1).max() < 1e-7
