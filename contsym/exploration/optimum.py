"""Follow only what the optimum needs."""

import numpy as np

from contsym.continuation.chart import Chart, Departure, Point
from contsym.diagram.atlas import Atlas, Node
from contsym.diagram.curve import Curve, Station
from contsym.diagram.envelope import Envelope
from contsym.diagram.run import Run, stable_runs
from contsym.exploration.tracing import Halt
from contsym.problems.base import ProblemChart


class Optimum:
    """The envelope of an atlas that is still growing."""

    def __init__(self, atlas: Atlas, beta_max: float) -> None:
        self.atlas, self.beta_max = atlas, beta_max
        self._runs: dict[Curve, tuple[list[Station], list[Run]]] = {}
        self._envelope = Envelope(atlas, [])

    @property
    def envelope(self) -> Envelope:
        changed = [c for c in self.atlas.curves if self._runs.get(c, (None,))[0] is not c.stations]
        for curve in changed:
            self._runs[curve] = curve.stations, stable_runs(curve)
        if changed:
            runs = [run for _, own in self._runs.values() for run in own]
            self._envelope = Envelope(self.atlas, runs, self.beta_max)
        return self._envelope

    def leads(self, chart: ProblemChart, y: np.ndarray) -> bool:
        """Whether no known solution is clearly better."""
        value = chart.energies(y).F
        return bool(value >= self.envelope.bounds(y[-1:])[0][0] - 1e-9 * (1 + abs(value)))

    def needs_node(self, node: Node) -> bool:
        return node.level == 0 and self.leads(node.chart, node.event.y)

    @staticmethod
    def needs_departure(departure: Departure) -> bool:
        """A stable half-branch, or one that runs backwards to a fold that can make it stable."""
        index = departure.chart.index(departure.point.counts)
        backwards = departure.origin is not None and departure.point.tangent[-1] < 1e-9
        return index == 0 or (index == 1 and backwards and _patience(departure.chart) > 2)

    def halt(self, chart: ProblemChart, seeks_origin: bool) -> Halt:
        """Stop a while after the branch has ceased to be the best known.

        That while, which finds folds and hysteresis, is short where steps are dear. A branch that
        `seeks_origin` may also run forwards as a saddle, as one does towards a subcritical point.
        """
        patience = _patience(chart)
        behind = 0

        def should_halt(point: Point) -> bool:
            nonlocal behind
            index = chart.index(point.counts)
            forwards = point.tangent[-1] > 1e-9
            if point.dominated or index > 1 or (index == 1 and forwards and not seeks_origin):
                return True
            behind = 0 if index == 0 and self.leads(chart, point.y) else behind + 1
            return behind > patience

        return should_halt


def _patience(chart: Chart) -> int:
    return int(np.clip(150 / chart.work, 1, 30))
