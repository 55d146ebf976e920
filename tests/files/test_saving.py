"""Files hold the whole diagram, open without their problem, and never run code."""

import re
import zipfile
from pathlib import Path

import attrs
import numpy as np
import pytest
from saved_cases import (
    CASES,
    COUNTS,
    OWN,
    diagram_of,
    every_bit,
    outline,
    potts,
    traced,
    without_problem,
)  # fmt: skip
from scipy import sparse

import contsym
from contsym.diagram import archive, description
from contsym.diagram.curve import Station
from contsym.errors import ProblemMissing

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture
def saved(tmp_path):
    def save(name):
        diagram_of(name).save(tmp_path / "run.npz")
        return tmp_path / "run.npz"

    return save


def opened(name, path):
    return contsym.load(path, CASES[name][0]() if name in OWN else None)


@pytest.mark.parametrize("name", CASES)
def test_a_loaded_diagram_is_the_saved_one(name, saved):
    diagram, loaded = diagram_of(name), opened(name, saved(name))
    assert loaded.is_live
    assert loaded.settings == diagram.settings
    assert every_bit(loaded) == every_bit(diagram)
    beta = 0.87 * diagram.beta_max
    np.testing.assert_equal([s.state for s in loaded.at(beta)], [s.state for s in diagram.at(beta)])
    assert repr(loaded.transitions) == repr(diagram.transitions)


def test_every_field_of_a_station_has_a_column(saved):
    columns = archive.read(saved("id"))["atlas"]["stations"]
    assert {field.name for field in attrs.fields(Station) if field.init} <= set(columns)


def readable(diagram):
    """All that a diagram tells without solving."""
    declared = diagram.problem.declaration
    names = [diagram.problem.state_name, *declared.features, *declared.observables]
    graph = diagram.graph
    return [
        [dict(data, isotropy=str(data["isotropy"])) for _, data in graph.nodes(data=True)],
        [dict(data, isotropy=str(data["isotropy"])) for *_, data in graph.edges(data=True)],
        [(b.parent, b.split, b.side, b.source, b.orbit_size) for b in diagram.branches],
        [[s[name] for name in names] for b in diagram.branches for s in b.solutions()],
        [[p.solution[name] for name in names] + [p.solution.details] for p in diagram.points],
        [(s.F, s.index, s.locally_optimal) for s in diagram.at(diagram.beta_max)],
        [[a.isotropy.contains(b.isotropy) for a in diagram.branches] for b in diagram.branches],
        (repr(diagram.transitions), diagram.audit, diagram.reasons, diagram.optimality),
    ]


@pytest.mark.parametrize("name", CASES)
def test_a_diagram_reads_the_same_without_its_problem(name, saved):
    orphan = without_problem(saved(name))
    assert not orphan.is_live
    np.testing.assert_equal(readable(orphan), readable(diagram_of(name)))


def test_what_needs_the_solver_says_so(saved):
    orphan = without_problem(saved("id"))
    assert orphan.best(5).F == diagram_of("id").best(5).F
    for request in (orphan.at, orphan.best, lambda beta: contsym.extend(orphan, beta_max=9)):
        with pytest.raises(ProblemMissing, match=r"'uninstalled'.*problem=\.\.\."):
            request(4.321)


def test_saving_without_the_problem_loses_nothing(saved, tmp_path):
    path = saved("potts")
    contsym.load(path).save(tmp_path / "copy.npz")
    assert (tmp_path / "copy.npz").read_bytes() == path.read_bytes()


def test_a_large_problem_keeps_q_at_few_points(saved, monkeypatch):
    monkeypatch.setattr(description, "MOST_AT_NODES", 1)
    monkeypatch.setattr(description, "MOST_ALONG_BRANCHES", 1)
    orphan, diagram = without_problem(saved("ib")), diagram_of("ib")
    np.testing.assert_equal(orphan.best(6).q, diagram.best(6).q)
    np.testing.assert_equal(orphan.branches[1]["I(Y;T)"], diagram.branches[1]["I(Y;T)"])
    for name in ("q", "decoders", "masses"):
        with pytest.raises(ProblemMissing):
            orphan.branches[1].solutions()[2][name]


def test_a_file_from_a_machine_with_other_singular_vectors(tmp_path):
    theirs, ours = CASES["id"][0](), CASES["id"][0]()
    frame, signs = ours.frame, np.array([-1, 1, -1])
    theirs.use_frame({"basis": frame["basis"] * signs, "slopes": signs[:, None] * frame["slopes"]})
    contsym.trace(theirs, 4, output=tmp_path / "run.npz")
    for problem in (None, ours):
        wider = contsym.extend(contsym.load(tmp_path / "run.npz", problem), beta_max=5)
        assert outline(wider) == outline(diagram_of("id"))
    np.testing.assert_equal(ours.frame, frame)


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("id", lambda: contsym.problem("id", COUNTS, classes=4)),
        ("id", lambda: contsym.problem("id", COUNTS * [[1], [1], [1.0001]], classes=3)),
        ("id", lambda: contsym.problem("id", COUNTS[:2], classes=3)),
        ("id", CASES["ib"][0]),
        ("ib", lambda: contsym.problem("ib", COUNTS, classes=4)),
        ("ib", lambda: contsym.problem("ib", COUNTS)),
        ("potts", lambda: potts(coupling=1 + 1e-6)),
        ("z2", CASES["square"][0]),
        ("rd", CASES["z2"][0]),
    ],
)
def test_another_problem_is_refused(name, other, saved):
    with pytest.raises(contsym.InputError, match="diagram of another problem"):
        contsym.load(saved(name), other())


def test_another_table_is_refused_though_nothing_has_bifurcated(tmp_path):
    traced("id", beta_max=1, output=tmp_path / "run.npz")
    with pytest.raises(contsym.InputError, match="diagram of another problem"):
        contsym.load(tmp_path / "run.npz", contsym.problem("id", COUNTS**2, classes=3))


def test_a_changed_plugin_leaves_the_file_readable(saved):
    path = saved("id")
    document = archive.read(path)
    document["problem"]["recipe"]["name"] = "ib"
    archive.write(path, document)
    loaded = contsym.load(path)
    assert outline(loaded) == outline(diagram_of("id"))
    with pytest.raises(ProblemMissing, match="'ib'"):
        loaded.at(3)


def test_a_plugin_file_named_in_a_diagram_is_not_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cost.py").write_text(
        "import contsym\nopen('ran', 'w').close()\n"
        "@contsym.hookimpl\ndef contsym_problems():\n    return {'id': mine}\n"
        "def mine(table: contsym.Table, classes: int):\n"
        "    return contsym.problem('id', table, classes=classes)\n"
    )
    problem = contsym.problem("cost.py", COUNTS, classes=2)
    contsym.trace(problem, 4, output="run.npz")
    Path("ran").unlink()
    assert not contsym.load("run.npz").is_live
    assert contsym.load("run.npz", problem).is_live
    assert not Path("ran").exists()


def test_a_sparse_table_stays_sparse(tmp_path):
    problem = contsym.problem("id", sparse.csr_array(COUNTS), classes=2)
    diagram = contsym.trace(problem, 4, output=tmp_path / "run.npz")
    loaded = contsym.load(tmp_path / "run.npz")
    assert sparse.issparse(loaded.problem.data.joint)
    assert loaded.best(3.5).F == diagram.best(3.5).F


def test_an_observable_that_fails_does_not_cost_the_file(tmp_path):
    problem = CASES["id"][0]()
    diagram = contsym.trace(problem, 4)
    problem.declaration.observables["flawed"] = lambda q, beta: 1 / int(beta < 3)
    diagram.save(tmp_path / "run.npz")
    branch = without_problem(tmp_path / "run.npz").branches[0]
    np.testing.assert_equal(branch["flawed"], np.where(branch.beta < 3, 1.0, np.nan))


def test_damage_is_reported_or_harmless(saved):
    path = saved("rd")
    whole, expected = path.read_bytes(), every_bit(diagram_of("rd"))
    random, refused = np.random.default_rng(0), 0
    for place in random.integers(len(whole), size=150).tolist():
        flipped = whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :]
        path.write_bytes(flipped if place % 3 else whole[:place])
        try:
            assert every_bit(contsym.load(path)) == expected
        except contsym.InputError as error:
            assert str(path) in str(error)
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(format=archive.FORMAT + 1, release="9.0"), r"newer contsym \(9.0\)"),
        (lambda d: d.pop("atlas"), "is damaged"),
        (lambda d: d["atlas"]["nodes"].pop(), "is damaged"),
        (lambda d: d["atlas"]["curves"].pop(), "is damaged"),
        (lambda d: d["description"].update(index=np.zeros(2, int)), "is damaged"),
        (lambda d: d.update(left=[999]), "is damaged"),
    ],
)
def test_a_newer_or_inconsistent_file_is_refused(change, message, saved):
    path = saved("id")
    document = archive.read(path)
    change(document)
    archive.write(path, document)
    with pytest.raises(contsym.InputError, match=message):
        contsym.load(path)


def test_other_files_are_refused(tmp_path):
    np.savez(tmp_path / "table.npz", COUNTS)
    np.savez(tmp_path / "pickled.npz", contsym=np.array([{}], dtype=object))
    np.save(tmp_path / "array.npy", COUNTS)
    (tmp_path / "empty.npz").touch()
    for path in [*tmp_path.iterdir(), tmp_path, tmp_path / "absent.npz"]:
        with pytest.raises(contsym.InputError, match=re.escape(str(path))):
            contsym.load(path)


def test_a_file_holds_only_numeric_arrays(saved):
    path = saved("id")
    with np.load(path, allow_pickle=False) as members:
        assert all(members[name].dtype.kind in "biuf" for name in members)
    assert zipfile.ZipFile(path).testzip() is None


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("version", range(1, archive.FORMAT + 1))
def test_files_of_every_format_open_whole(version, name):
    loaded = opened(name, FORMATS / str(version) / f"{name}.npz")
    assert loaded.is_live and loaded.complete
    assert outline(loaded) == outline(diagram_of(name))
    wider = 1.1 * loaded.beta_max
    assert outline(contsym.extend(loaded, beta_max=wider)) == outline(traced(name, beta_max=wider))
