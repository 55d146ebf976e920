"""Filters, budgets, cropping and `extend`, against the unfiltered diagram."""

from collections import Counter
from functools import cache

import numpy as np
import pytest
from saved_cases import CASES, diagram_of, every_bit, outline, traced

import contsym


@cache
def blobs(beta_max=2, **settings):
    problem = contsym.problem("id", "four-blobs", classes=4)
    return contsym.trace(problem, beta_max, search=False, **settings)


def census(branches):
    """Each branch as its isotropy and the β and D of its ends."""
    return Counter(
        (str(b.isotropy), *np.sort([b.beta[[0, -1]], b.D[[0, -1]]]).round(6).flat) for b in branches
    )


def lineage(branch):
    yield branch
    if branch.parent is not None:
        yield from lineage(branch.diagram.all_branches[branch.parent])


def assert_same_optimum(diagram, full):
    assert outline(diagram)[2] == outline(full)[2]
    for beta in np.linspace(max(diagram.beta_min, 0.5), full.beta_max, 17):
        assert diagram.best(beta).F == pytest.approx(full.best(beta).F, abs=1e-11)


@pytest.mark.parametrize(
    ("settings", "keeps"),
    [
        ({"isotropy": "S2xS2"}, lambda b: b.isotropy in ([4], [2, 2])),
        ({"isotropy": (3, 1)}, lambda b: b.isotropy in ([4], [3, 1])),
        ({"isotropy": ("S3", "2,2")}, lambda b: len(b.isotropy) <= 2),
        ({"depth": 0}, lambda b: b.parent is None),
        ({"depth": 1}, lambda b: b.parent in (None, 0)),
    ],
)
def test_a_filter_keeps_its_branches_and_the_optimum(settings, keeps):
    filtered, full = blobs(**settings), blobs()
    assert census(filtered.branches) == census(filter(keeps, full.branches))
    assert filtered.complete and filtered.audit is None
    assert_same_optimum(filtered, full)


def test_descendants_come_on_request():
    found = census(blobs(isotropy="S2xS2", descendants=True).branches)
    below = [b for b in blobs().branches if any(a.isotropy == [2, 2] for a in lineage(b))]
    assert len(below) > 3
    assert census(below) <= found <= census(blobs().branches)
    assert not any(isotropy == "S3×S1" for isotropy, *_ in found)


def test_a_budget_gives_a_partial_diagram_with_the_right_optimum():
    partial = blobs(budget=5)
    assert 5 <= len(partial.branches) < 10
    assert "budget ran out" in partial.reasons[0]
    assert_same_optimum(partial, blobs())
    while partial.left:
        partial = contsym.extend(partial, partial.left[0])
    assert partial.complete
    assert outline(partial) == outline(blobs())


@pytest.mark.parametrize(
    ("settings", "changes"),
    [
        ({"beta_max": 1.2}, {"beta_max": 2}),
        ({"explore": "best"}, {"explore": "all"}),
        ({"budget": 5}, {"budget": None}),
        ({"depth": 1}, {"depth": None}),
        ({"isotropy": "S2xS2"}, {"isotropy": None}),
        ({"beta_min": 1.25}, {"beta_min": None}),
    ],
)
def test_lifting_a_limit_gives_the_whole_diagram(settings, changes):
    limited = blobs(**settings)
    before = every_bit(limited)
    whole = contsym.extend(limited, **changes)
    assert every_bit(limited) == before
    assert whole.complete and whole.audit == blobs().audit
    assert outline(whole) == outline(blobs())
    assert census(whole.branches) == census(blobs().branches)
    assert len(whole.graph) == len(blobs().graph)


@pytest.mark.parametrize("depth", [0, 1])
def test_extending_from_a_node_traces_its_descendants(depth):
    diagram = blobs(depth=depth)
    first, *others = diagram.branches[0].nodes[1:-1]
    below = [b for b in blobs().branches if any(a.nodes[0] == first for a in lineage(b))]
    diagram = contsym.extend(diagram, first)
    assert census(below) <= census(diagram.branches) < census(blobs().branches)
    for node in others:
        diagram = contsym.extend(diagram, node)
    assert outline(diagram) == outline(blobs())


def test_beta_min_only_crops():
    cropped, full = blobs(beta_min=1.25), blobs()
    assert cropped.complete
    assert [p.beta for p in cropped.points] == [p.beta for p in full.points if p.beta > 1.25]
    assert [t.beta for t in cropped.transitions] == pytest.approx([1.3219282])
    assert min(branch.beta.min() for branch in cropped.branches) == 1.25
    ends = [node for _, node in cropped.graph.nodes(data=True) if node["beta"] <= 1.25]
    assert {(node["kind"], node["beta"]) for node in ends} == {("end", 1.25)}
    assert sorted(node["F"] for node in ends) == pytest.approx(sorted(s.F for s in full.at(1.25)))
    assert [s.index for s in cropped.at(1.25)] == [s.index for s in full.at(1.25)]
    with pytest.raises(contsym.InputError, match="outside the traced range"):
        cropped.at(1.2)


def test_a_later_search_finds_the_disconnected_optimum():
    plain = traced("id-search", search=False)
    assert plain.best(20).F == pytest.approx(2.6772252)
    best = contsym.extend(plain, search=True).best(20)
    assert (best.F, best.connected) == (pytest.approx(3.4531494), False)


def test_the_kernel_vector_is_signed_and_laid_out_like_q():
    table = CASES["id"][0]().data.joint
    p_x, p_y = table.sum(axis=1), table.sum(axis=0)
    expected = np.linalg.svd(table / np.sqrt(np.outer(p_x, p_y)))[2][1] / np.sqrt(p_y)
    expected /= np.linalg.norm(expected) * np.sign(expected[abs(expected).argmax()])
    diagram = diagram_of("id")
    node = diagram.branches[0].nodes[1]
    assert diagram.graph.nodes[node]["kernel"] == pytest.approx(np.insert(expected, 2, 0))
    for branch in (b for b in diagram.branches if b.nodes[0] == node):
        lone_class = branch.solutions()[1].q[-1]
        assert (branch.m, branch.n) == (1, 2)
        assert np.sign((lone_class - 1 / 3) @ diagram.point(node).kernel) == branch.side


def test_a_solution_on_a_node_at_beta_zero_counts_once():
    assert sorted(s["|x|"] for s in diagram_of("z2").at(0)) == pytest.approx([0, 1])


@pytest.mark.parametrize(
    "arguments",
    [
        {"isotropy": 3}, {"isotropy": "S4"}, {"isotropy": [None]}, {"depth": -1}, {"depth": 1.5},
        {"budget": 0}, {"seed": -1}, {"descendants": "yes"}, {"beta_min": 7}, {"starts": [1]},
        {"beta_max": float("nan")}, {"explore": "some"}, {"output": 3},
    ],
)  # fmt: skip
def test_bad_settings_are_refused(arguments):
    with pytest.raises(contsym.InputError):
        traced("id", **arguments)
    with pytest.raises(contsym.InputError):
        contsym.extend(diagram_of("id"), **arguments)


@pytest.mark.parametrize(
    "arguments", [{"beta_max": 4}, {"beta_start": 1}, {"node": 999}, {"node": 1, "beta_max": 9}]
)
def test_bad_extensions_are_refused(arguments):
    with pytest.raises(contsym.InputError):
        contsym.extend(diagram_of("id"), **arguments)
