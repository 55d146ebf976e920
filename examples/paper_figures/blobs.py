"""Information Distortion on the four blobs, and the branches that the figures speak of."""

from functools import cache

from plate import Value

import contsym

INFORMATION = "I(X;T)"


def problem(classes: int = 4) -> contsym.Problem:
    return contsym.problem("id", contsym.four_blobs(), classes=classes)


@cache
def diagram() -> contsym.Diagram:
    return contsym.trace(problem(), beta_max=2.0)


def chain() -> list[contsym.Branch]:
    """The branches of the optimum, with isotropy S4, S3, S2 and S1."""
    starts = [0.0, *(transition.beta for transition in diagram().transitions)]
    return [diagram().all_branches[diagram().best(beta + 0.01).branch] for beta in starts]


def start_of(branch: contsym.Branch) -> contsym.SpecialPoint:
    return diagram().point(branch.nodes[0])


def critical_points() -> list[contsym.SpecialPoint]:
    """Where branches leave the uniform solution."""
    return [point for point in diagram().points if point.isotropy == [4]]


def leaving(point: contsym.SpecialPoint, isotropy: list[int]) -> list[contsym.Branch]:
    """The half-branches of one isotropy, that with the most information at its end first."""
    found = [b for b in diagram().branches if b.nodes[0] == point.id and b.isotropy == isotropy]
    return sorted(found, key=lambda branch: -branch.D[-1])


def with_descendants(branches: list[contsym.Branch]) -> list[contsym.Branch]:
    family = list(branches)
    for member in family:
        family += [branch for branch in diagram().branches if branch.parent == member.id]
    return family


def first_fold() -> contsym.SpecialPoint:
    return diagram().point(chain()[1].nodes[1])


def critical_values(which: slice = slice(None)) -> list[Value]:
    published = "1.038706", "1.133929", "1.390994"
    return [
        Value(f"{ordinal} critical β (fitted, so no evidence)", value, f"{point.beta:.6f}")
        for ordinal, value, point in zip(("first", "second", "third"), published, critical_points())
    ][which]


def second_break() -> Value:
    beta = start_of(chain()[2]).beta
    return Value("β at which S3 breaks to S2", "1.1339", f"{beta:.6f}")
