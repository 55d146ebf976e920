"""Small problems of every kind, and what must be the same in two diagrams."""

import json
from functools import cache

import autograd.numpy as anp
import numpy as np
from tables import BINARY_CHANNEL, DISCONNECTED_OPTIMUM, WITH_A_ZERO, random_points

import contsym
from contsym.diagram import archive
from contsym.diagram.atlas_format import pack_atlas

COUNTS = np.array([[9, 2, 0, 1, 4], [2, 8, 0, 2, 3], [1, 1, 0, 7, 2]])
BERGER = ([0.4, 0.6], [[1, 0, 0.3], [0, 1, 0.3]])


def potts(classes=3, coupling=1.0):
    return contsym.separable(
        lambda q, beta: anp.sum(-q * anp.log(q) + coupling * beta * q**2 / 2),
        size=1,
        classes=classes,
        name="potts",
        observables={"largest": lambda q, beta: q.max()},
    )


def square():
    """A vector field with the symmetry of a square. Its branches are x² = β and x² = y² = β/3."""
    return contsym.equivariant(
        lambda x, beta: x * (beta - x**2 - 2 * x[::-1] ** 2),
        contsym.dihedral(4, plane=True),
        np.zeros(2),
        beta_start=-1,
    )


OWN = ("potts", "square")
# By name: what builds the problem, and the arguments of `trace`.
CASES = {
    "id": (lambda: contsym.problem("id", COUNTS, classes=3), {"beta_max": 5}),
    "id-face": (lambda: contsym.problem("id", WITH_A_ZERO, classes=2), {"beta_max": 3}),
    "id-search": (lambda: contsym.problem("id", DISCONNECTED_OPTIMUM, classes=2), {"beta_max": 20}),
    "ib": (lambda: contsym.problem("ib", COUNTS, classes=3), {"beta_max": 6}),
    "da": (lambda: contsym.problem("da", random_points(0, 8), classes=2), {"beta_max": 0.5}),
    "da-mass": (
        lambda: contsym.problem("da-mass", random_points(0, 8), classes=3),
        {"beta_max": 0.5},
    ),
    "rd": (lambda: contsym.problem("rd", BERGER), {"beta_max": 3}),
    "z2": (lambda: contsym.problem("z2"), {"beta_max": 1}),
    "joint": (lambda: contsym.problem("joint", BINARY_CHANNEL, classes=2), {"beta_max": 30}),
    "potts": (potts, {"beta_max": 4, "search": False}),
    "square": (square, {"beta_max": 1, "search": False}),
}


def traced(name, **changes):
    build, arguments = CASES[name]
    return contsym.trace(build(), **arguments | changes)


def every_bit(diagram):
    """Equal only for diagrams whose atlases, and reasons, are the same to the last bit."""
    text, arrays = archive.split(pack_atlas(diagram.atlas))
    return json.loads(text), [a.tobytes() for a in arrays.values()], diagram.left, diagram.reasons


def outline(diagram):
    """What does not depend on the order of exploration, nor on the steps taken."""
    points = [
        (p.kind, str(p.isotropy), round(p.beta, 5) + 0.0, round(p.F, 5) + 0.0)
        for p in diagram.points
    ]
    ends = [(str(s.isotropy), s.index, round(s.F, 6) + 0.0) for s in diagram.at(diagram.beta_max)]
    transitions = [(round(t.beta, 6), t.order) for t in diagram.transitions]
    return sorted(map(repr, points)), sorted(map(repr, ends)), transitions


@cache
def diagram_of(name):
    return traced(name)


def without_problem(path):
    """The diagram as someone sees it who lacks the plugin."""
    document = archive.read(path)
    if document["problem"]["recipe"]:
        document["problem"]["recipe"]["name"] = "uninstalled"
    other = path.with_name("orphan.npz")
    archive.write(other, document)
    return contsym.load(other)
