"""The cubic through two points of a branch and their tangents."""

import numpy as np

from contsym.arrays import Array
from contsym.continuation.chart import Chart, Point, norm
from contsym.continuation.corrector import TIGHT, correct

_HERMITE = np.array([[1.0, 0, 0, 0], [0, 1, 0, 0], [-3, -2, 3, -1], [2, 1, -2, 1]])


class Segment:
    """Positions run from 0 at `start` to 1 at `end`, and beyond for prediction."""

    def __init__(self, chart: Chart, start: Point, end: Point) -> None:
        self.chart, self.start, self.end = chart, start, end
        self.scale = chart.scale(0.5 * (start.y + end.y))
        self.chord = (end.y - start.y) / self.scale
        self.length = norm(self.chord)
        slopes = [p.tangent * (self.length / norm(p.tangent / self.scale)) for p in (start, end)]
        self._coefficients = _HERMITE @ np.array([start.y, slopes[0], end.y, slopes[1]])

    def at(self, s: float) -> Array:
        return np.dot((1.0, s, s * s, s * s * s), self._coefficients)

    def slope(self, s: float) -> Array:
        return np.dot((0.0, 1.0, 2 * s, 3 * s * s), self._coefficients)

    def doubt(self, s: float) -> Array:
        """The cubic term's share of `at(s)`, which as a rule far exceeds the error."""
        return s * (1 - s) * self._coefficients[3]

    def position_of(self, y: Array) -> float:
        """Where the cubic comes nearest to y."""
        if not self.length:
            return 0.0
        s = float((y - self.start.y) / self.scale @ self.chord) / self.length**2
        for _ in range(2):
            s = min(max(s, -0.5), 1.5)
            slope = self.slope(s) / self.scale
            s += float((y - self.at(s)) / self.scale @ slope / (slope @ slope))
        return s

    def position_at_beta(self, beta: float) -> float:
        """Where the cubic passes β, which lies between those of the ends."""
        c0, c1, c2, c3 = self._coefficients[:, -1].tolist()
        rising = self.end.beta > self.start.beta
        low, high = 0.0, 1.0
        for _ in range(48):
            s = 0.5 * (low + high)
            if (c0 - beta + s * (c1 + s * (c2 + s * c3)) < 0) == rising:
                low = s
            else:
                high = s
        return s

    def solve(self, s: float, tolerance: float = TIGHT, spectrum: bool = True) -> Point | None:
        """The point of the branch at position s."""
        near = self.start if s < 0.5 else self.end
        return correct(
            self.chart, self.at(s), self.slope(s), tolerance=tolerance, near=near, spectrum=spectrum
        )

    def solve_at_beta(self, beta: float, position_only: bool = False) -> Point | None:
        guess = self.at(self.position_at_beta(beta))
        guess[-1] = beta
        point = correct(
            self.chart, guess, tolerance=1e-7, near=self.end, trust=1.0, position_only=position_only
        )
        if point is None or norm((point.y - guess) / self.scale) > 0.5 * self.length + 1e-7:
            return None
        if point.tangent / self.scale @ self.chord < 0:
            point.tangent = -point.tangent
        return point
