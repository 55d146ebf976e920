import runpy
from pathlib import Path

import joint_dense
import numpy as np
import pytest
import tables
from many_starts import assert_holds_every_equilibrium

import contsym

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(name):
    return runpy.run_path(str(EXAMPLES / name), run_name="__main__")


def test_speciation_against_many_starts(capsys):
    example = run("speciation.py")
    assert "111 equilibria at β = 1.5" in capsys.readouterr().out
    assert example["diagram"].complete
    assert_holds_every_equilibrium(example["diagram"], example["field"], 1.5, starts=8000, reach=2)


def test_the_ring_against_many_starts(capsys):
    example = run("ring_of_cells.py")
    diagram = example["diagram"]
    assert "33 equilibria at β = 1" in capsys.readouterr().out
    assert diagram.complete
    # The uniform cells fold at β = −0.4²/4; wave k leaves zero at 0.6·(1 − cos(2πk/6)).
    uniform = [p.beta for p in diagram.points if p.isotropy == "D6"]
    assert uniform == pytest.approx([-0.04, 0, 0.3, 0.9], abs=1e-8)
    assert_holds_every_equilibrium(diagram, example["field"], 1.0)


@pytest.fixture(scope="module")
def joint_example():
    return run("joint_quantization.py")


def test_the_sides_split_together_on_the_blobs_and_in_turn_elsewhere(joint_example):
    blobs, uneven = (joint_example["splits"](joint_example[name]) for name in ("blobs", "uneven"))
    assert [split[1:] for split in blobs] == [(1, (k, k), (k + 1, k + 1)) for k in (1, 2, 3)]
    assert [split[0] for split in blobs] == pytest.approx([2.216534, 2.519467, 3.351243], abs=1e-6)
    assert [split[1:] for split in uneven] == [(1, (1, 1), (2, 2)), (2, (2, 2), (2, 3))]


def test_joint_recovers_the_four_blocks(joint_example):
    diagram = joint_example["blobs"]
    best = diagram.best(8.0)
    assert diagram.complete
    assert best.connected is False
    centres = [(5, 44), (16, 5), (30, 28), (43, 17)]
    pairs = [(best.q[0][:, x].argmax(), best.q[1][:, y].argmax()) for x, y in centres]
    assert [len(set(side)) for side in zip(*pairs)] == [4, 4]
    assert sum(best.class_table[pair] for pair in pairs) > 0.9
    p = contsym.four_blobs()
    assert joint_dense.residual(p, *best.q, 8.0) < 1e-9
    assert joint_dense.index(p, *best.q, 8.0) == 0
    for beta in 2.4, 3.0, 8.0:
        assert diagram.best(beta).F > joint_dense.best_of_many_starts(p, (4, 4), beta) - 1e-9


def test_searched_solutions_are_traced_through_their_folds(joint_example):
    diagram = joint_example["blobs"]
    assert diagram.branches[0].nodes == [0, 1]
    branch = diagram.all_branches[diagram.best(8.0).branch]
    assert [diagram.point(node).kind for node in branch.nodes] == ["end", "fold", "end"]
    assert sorted(solution.index for solution in branch.at(3.0)) == [0, 1]


@pytest.mark.parametrize(
    ("table", "shape"),
    [
        (tables.random_table(1, 3, 5, 0.0), (2, 3)),
        (tables.WITH_A_ZERO, (2, 2)),
        (tables.random_table(1, 4, 5, 0.3), (2, 3)),
        (tables.random_table(3, 4, 5, 0.3), (3, 3)),
        (tables.random_table(25, 4, 5, 0.3), (2, 3)),
        (tables.random_table(27, 4, 5, 0.3), (3, 3)),
    ],
)
def test_joint_agrees_with_a_dense_computation(table, shape):
    problem = contsym.problem("joint", table, stimulus_classes=shape[0], classes=shape[1])
    diagram, p = contsym.trace(problem, 20), problem.data.joint
    assert diagram.reasons == []
    for beta in 4.0, 8.0, 20.0:
        assert diagram.best(beta).F > joint_dense.best_of_many_starts(p, shape, beta, 8) - 1e-9
        for solution in diagram.at(beta):
            s, t = solution.q
            assert joint_dense.residual(p, s, t, beta) < 1e-8
            assert joint_dense.objective(p, s, t, beta) == pytest.approx(solution.F, abs=1e-9)
            assert solution["I(S;T)"] == pytest.approx(solution.D, abs=1e-12)
            if min(s.min(), t.min()) > 1e-12:
                assert solution.index == joint_dense.index(p, s, t, beta)


def test_joint_passes_the_checks():
    for table in contsym.four_blobs(10), tables.random_table(8, 4, 5, 0.3):
        assert not contsym.check(contsym.problem("joint", table, classes=4)).failures


def test_joint_on_an_independent_table_and_past_its_limits():
    diagram = contsym.trace(contsym.problem("joint", np.ones((3, 4)), classes=2))
    assert [str(branch.isotropy) for branch in diagram.branches] == ["S2 | S2"]
    with pytest.raises(contsym.InputError, match="stimulus_classes"):
        contsym.problem("joint", np.eye(2), classes=2, stimulus_classes=0)
    with pytest.raises(contsym.InputError, match="limit"):
        contsym.problem("joint", np.ones((2, 2000)), classes=2)
