from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import autograd.numpy as anp
import numpy as np
import pytest
from group_cases import (
    QUATERNIONS,
    cubic,
    planar,
    ring,
    signed_permutations,
    speciation,
    stated,
    symmetric,
    total,
)
from many_starts import assert_holds_every_equilibrium, assert_solutions_are_right

import contsym

FLIP = contsym.generated([[[-1]]])


def outline(diagram):
    return [(p.kind, round(p.beta, 8), p.solution.orbit_size) for p in diagram.points]


def test_z2_in_closed_form():
    diagram = contsym.trace(contsym.problem("z2"), 1.0)
    fold, pitchfork = diagram.points
    assert diagram.complete
    assert (fold.kind, fold.isotropy) == ("fold", "1")
    assert (fold.beta, abs(fold.solution.x[0])) == pytest.approx((-0.25, 0.5**0.5), abs=1e-9)
    assert (pitchfork.kind, pitchfork.isotropy) == ("symmetry-breaking", "Z2")
    assert pitchfork.beta == pytest.approx(0, abs=1e-12)
    branch = diagram.branches[1]
    assert branch.beta == pytest.approx(branch["|x|"] ** 4 - branch["|x|"] ** 2, abs=1e-8)
    assert sorted((s.orbit_size, s.index) for s in diagram.at(-0.1)) == [(1, 0), (2, 0), (2, 1)]


def quaternionic(x, beta):
    """A gradient field whose only symmetry is the quaternion group."""
    i, j = QUATERNIONS
    axes = np.random.default_rng(1).standard_normal((3, 4)) / 2
    axes = np.concatenate([axes @ matrix for matrix in (np.eye(4), i, j, i @ j)])
    return beta * x - x * total(x**2) - (x @ axes.T) ** 3 @ axes


@pytest.mark.parametrize(
    ("field", "group", "size"),
    [
        pytest.param(planar(3), contsym.dihedral(3, plane=True), 2, id="D3, transcritical"),
        pytest.param(planar(5, 0.2), contsym.cyclic(5, plane=True), 2, id="Z5, complex type"),
        pytest.param(planar(12), contsym.dihedral(12, plane=True), 2, id="D12, weakly pinned"),
        pytest.param(planar(12, 0.2), contsym.cyclic(12, plane=True), 2, id="Z12, weakly pinned"),
        pytest.param(ring(), contsym.dihedral(4), 4, id="D4"),
        pytest.param(ring(), contsym.cyclic(4), 4, id="D4 declared as Z4"),
        pytest.param(ring(square=0.0), contsym.dihedral(3), 3, id="D3, submaximal branches"),
        pytest.param(cubic, contsym.product(FLIP, FLIP), 2, id="Z2×Z2, both at once"),
        pytest.param(cubic, signed_permutations(3), 3, id="octahedral"),
    ],
)
def test_every_equilibrium_is_found(field, group, size):
    diagram = contsym.trace(stated(field, group, size), 1.1)
    assert diagram.reasons == []
    assert diagram.audit.total == 1
    assert_holds_every_equilibrium(diagram, field, 1.1, starts=800)


def test_a_kernel_of_quaternionic_type():
    diagram = contsym.trace(stated(quaternionic, contsym.generated(QUATERNIONS), 4), 1.0)
    assert diagram.complete
    assert not diagram.points[0].unresolved
    # Four cubic equations can have no more solutions than this.
    assert len(assert_solutions_are_right(diagram, quaternionic, 1.0)) == 3**4


def test_a_group_of_order_3840():
    diagram = contsym.trace(stated(cubic, signed_permutations(5), 5), 1.0)
    assert diagram.complete
    # Each entry is 0 or ±a, with the same a throughout.
    assert len(assert_solutions_are_right(diagram, cubic, 1.0)) == 3**5
    assert sorted(s.orbit_size for s in diagram.at(1.0)) == [1, 10, 32, 40, 80, 80]


def test_generators_and_partitions_give_one_diagram():
    listed, by_partitions = (
        contsym.trace(stated(speciation, group, 5), 1.5)
        for group in (symmetric(5), contsym.block_permutations(5))
    )
    assert listed.complete
    assert outline(listed) == outline(by_partitions)
    assert sorted(str(b.isotropy).partition("(")[0] for b in listed.branches) == sorted(
        str(b.isotropy).replace("×S1", "") for b in by_partitions.branches
    )


def test_a_ring_whose_phase_is_below_round_off_at_first():
    field = ring(coupling=1.0)
    diagram = contsym.trace(stated(field, contsym.dihedral(12), 12), 0.7)
    assert diagram.reasons == []
    assert_solutions_are_right(diagram, field, 0.5)
    waves = [b for b in diagram.branches if b.orbit_size == 12]
    assert [b.beta[0] for b in waves] == pytest.approx([2 - 3**0.5] * 2)
    assert sorted(b.index[0] for b in waves) == [1, 2]
    # The two waves exchange stability through a branch that joins them.
    (link,) = (b for b in diagram.branches if b.orbit_size == 24)
    assert {diagram.point(link.nodes[end]).isotropy for end in (0, -1)} == {"Z2(s)", "Z2(rs)"}


def test_a_continuous_symmetry_is_named():
    problem = stated(lambda x, b: (b - total(x**2)) * x, contsym.dihedral(4, plane=True), 2)
    assert "continuous symmetry" in contsym.trace(problem, 1.0).reasons[0]


def test_hopf_points_of_the_lorenz_system():
    def lorenz(x, r):
        return [10 * (x[1] - x[0]), r * x[0] - x[1] - x[0] * x[2], x[0] * x[1] - 8 / 3 * x[2]]

    group = contsym.generated([np.diag([-1, -1, 1])])
    diagram = contsym.trace(contsym.equivariant(lorenz, group, np.zeros(3)), 30)
    assert diagram.complete
    assert [p.kind for p in diagram.points] == ["symmetry-breaking", "hopf"]
    hopf = diagram.points[1]
    assert hopf.beta == pytest.approx(470 / 19, abs=1e-9)
    assert hopf.solution.frequency == pytest.approx((8 / 3 * (10 + 470 / 19)) ** 0.5)
    assert not hopf.unresolved


def test_hopf_points_on_parts_of_complex_type():
    field = ring(drift=0.1)
    diagram = contsym.trace(stated(field, contsym.cyclic(5), 5), 1.2)
    hopfs = [p for p in diagram.points if p.kind == "hopf"]
    angles = 2 * np.pi / 5 * np.array([1, 2])
    assert [p.beta for p in hopfs] == pytest.approx(0.6 * (1 - np.cos(angles)), abs=1e-9)
    assert [p.solution.frequency for p in hopfs] == pytest.approx(0.2 * np.sin(angles))
    assert_solutions_are_right(diagram, field, 1.2)


@pytest.mark.parametrize("group", [contsym.block_permutations(3), symmetric(3)], ids=str)
def test_hopf_points_of_cells_with_two_variables(group):
    def brusselators(x, beta):
        u, v = x[:, 0], x[:, 1]
        reaction = anp.stack([2 - (beta + 1) * u + u * u * v, beta * u - u * u * v], axis=1)
        return reaction + 0.25 * (anp.mean(x, axis=0) - x)

    diagram = contsym.trace(contsym.equivariant(brusselators, group, [[2, 1]] * 3, beta_start=1), 6)
    assert outline(diagram) == [("hopf", 5, 1), ("hopf", 5.5, 1)]
    assert [diagram.at(beta)[0].index for beta in (4, 5.2, 6)] == [0, 2, 6]
    assert diagram.at(6)[0].x == pytest.approx(np.array([[2, 3]] * 3))


def test_a_potential_has_an_optimum():
    def potential(x, beta):
        return anp.sum(beta * x**2 / 2 + x**4 / 4 - x**6 / 6)

    problem = contsym.equivariant(group=FLIP, start=[0], potential=potential, beta_start=-1)
    diagram = contsym.trace(problem, 1)
    (jump,) = diagram.transitions
    assert diagram.complete
    assert (jump.beta, jump.order, jump.jump) == pytest.approx((-3 / 16, 1, 3 / 8))
    assert jump.hysteresis == pytest.approx((-0.25, 0), abs=1e-9)
    assert diagram.best(0.0).F == pytest.approx(1 / 12)


def test_the_search_finds_a_disconnected_optimum():
    def potential(x, beta):
        return anp.sum(-(x**2) / 2 + beta * x**4 / 4 - x**6 / 6)

    diagram = contsym.trace(contsym.equivariant(group=FLIP, start=[0], potential=potential), 3)
    assert [t.beta for t in diagram.transitions] == pytest.approx([4 / 3**0.5])
    assert diagram.best(3).connected is False


@pytest.mark.parametrize("group", [contsym.block_permutations(2), contsym.cyclic(2)], ids=str)
def test_the_search_for_all_finds_disconnected_equilibria(group):
    def field(x, beta):
        return -x + beta * x**2 + 0.1 * total(x)

    problem = contsym.equivariant(
        field, group, [0, 0], jacobian=lambda x, b: np.diag(2 * b * x - 1) + 0.1, beta_start=1
    )
    diagram = contsym.trace(problem, 2, search="all")
    assert sorted((b.orbit_size, b.connected) for b in diagram.branches) == [
        *((1, False), (1, True), (2, False))
    ]
    assert_holds_every_equilibrium(diagram, field, 2, starts=100)


def test_units_and_coordinates_change_nothing():
    plain = outline(contsym.trace(stated(planar(3), contsym.dihedral(3, plane=True), 2), 1))
    for size, rate in (1e-4, 1e5), (1e4, 1e-6):
        frame = size * np.array([[1, 0.7], [0.2, 3]])
        inverse = np.linalg.inv(frame)
        generators = contsym.dihedral(3, plane=True).generators.values()
        group = contsym.generated([frame @ matrix @ inverse for matrix in generators])

        def field(x, beta, frame=frame, inverse=inverse, rate=rate):
            return rate * planar(3)(x @ inverse.T, beta) @ frame.T

        diagram = contsym.trace(stated(field, group, 2), 1)
        assert diagram.complete
        assert outline(diagram) == plain


def test_a_branch_that_runs_off_to_infinity_ends():
    diagram = contsym.trace(contsym.equivariant(lambda x, b: 1 + b * x, None, 1, beta_start=-1), 1)
    assert diagram.complete
    assert diagram.at(-1e-3)[0].x == pytest.approx([1000])
    assert diagram.at(0.5) == []


def test_filters_workers_and_files(tmp_path):
    problem = stated(ring(), contsym.dihedral(6), 6)
    whole = contsym.trace(problem, 1.0)
    with ThreadPoolExecutor(2) as executor:
        assert outline(contsym.trace(problem, 1.0, executor=executor)) == outline(whole)
    some = contsym.trace(problem, 1.0, isotropy="Z2xZ2")
    assert Counter(str(b.isotropy) for b in some.branches) == {"D6": 3, "Z2×Z2(s,r^3)": 2}
    some.save(tmp_path / "ring.npz")
    loaded = contsym.load(tmp_path / "ring.npz", problem=stated(ring(), contsym.dihedral(6), 6))
    assert outline(contsym.extend(loaded, isotropy=None)) == outline(whole)


def test_jax_gives_the_same_diagram():
    import jax.numpy as jnp

    def field(x, beta):
        return beta * x + x**2 - x**3 - jnp.sum(x)

    group = contsym.block_permutations(3)
    problem = contsym.equivariant(field, group, np.zeros(3), beta_start=-1)
    assert not problem.field.is_slow
    by_hand = contsym.trace(stated(speciation, group, 3), 1)
    assert outline(contsym.trace(problem, 1)) == outline(by_hand)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"start": np.zeros(4)}, "acts on 3 cells"),
        ({"start": np.zeros((2, 3))}, "one row for each cell"),
        ({"start": None}, "real numbers"),
        ({"start": [np.nan] * 3}, "NaN"),
        ({"start": np.zeros(9000)}, "limit"),
        ({"group": "D3"}, "must come from"),
        ({"field": None}, "either"),
        ({"field": lambda x: x}, r"function of \(x, beta\)"),
        ({"field": lambda x, beta: x[:2]}, "must give 3 real numbers"),
        ({"field": lambda x, beta: 1j * x}, "real numbers"),
        ({"field": lambda x, beta: 1 / x}, "not finite"),
        ({"field": lambda x, beta: 1 + x**2}, "no equilibrium"),
        ({"field": lambda x, beta: beta * x - np.roll(x, 1) ** 3}, "autodiff cannot follow"),
        ({"field": lambda x, beta: beta * x - anp.roll(x, 1) ** 3}, "symmetry"),
        ({"jacobian": lambda x, beta: np.eye(2)}, "must give 9"),
        ({"jacobian": lambda x, beta: beta * np.eye(3)}, "(?i)jacobian"),
        ({"beta_start": 0.0}, "singular"),
        ({"x_scale": -1}, "x_scale"),
        ({"classes": 3}, "no option classes"),
    ],
)
def test_bad_input_names_its_cause(changes, cause):
    good = {"field": cubic, "group": contsym.dihedral(3), "start": np.zeros(3), "beta_start": -1}
    with pytest.raises(contsym.InputError, match=cause):
        contsym.trace(contsym.equivariant(**good | changes), 1)
