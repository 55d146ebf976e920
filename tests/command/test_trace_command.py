"""What `contsym trace` prints, and its options."""

import re
from pathlib import Path

import numpy as np
import pytest
import tables
from commands import run
from pytest import approx

import contsym
from contsym.cli.tree import Tree
from contsym.exploration.explorer import Explorer
from contsym.symmetry.naming import short_name

POTTS = Path(__file__).parents[1] / "potts_plugin.py"
BLOBS = "trace", "id", "four-blobs", "-N", 3, "--beta-max", 1.2


def listed(text, what):
    return sorted(int(number) for number in re.findall(what, text))


@pytest.fixture(scope="module")
def diagram():
    return contsym.trace(contsym.problem("id", "four-blobs", classes=4), 2, search=False)


@pytest.fixture
def survey(tmp_path):
    path = tmp_path / "survey.csv"
    path.write_text(",[bold]a[/x],b\x1b[31m,é\nr,9,1,2\ns,1,8,2\n", encoding="utf-8")
    return path


def test_the_json_holds_what_the_library_gives():
    outcome = run(*BLOBS, "--json")
    record, expected = outcome.json, contsym.trace(contsym.problem(*BLOBS[1:3], classes=3), 1.2)
    assert (outcome.status, record["complete"]) == (0, True)
    for key, items, names in (
        ("points", expected.points, "kind beta isotropy G D connected"),
        ("solutions", expected.at(1.2), "isotropy orbit_size index F G D connected observables"),
        ("transitions", expected.transitions, "beta order"),
    ):
        for name in names.split():
            assert [getattr(item, name) for item in items] == [r[name] for r in record[key]]
    assert record["solutions"][0]["q"] == expected.best(1.2).q.tolist()
    assert record["solutions"][0]["isotropy"] == [1, 1, 1]


def test_the_summary():
    out = run(*BLOBS).out
    assert "52 × 52 table" in out
    assert "β = 1.038706  symmetry-breaking" in out
    assert re.search(r"β = 1.0383948 +S3 → S2×S1 +jump", out)
    assert re.search(r"\(1,2\)\+  transcritical", out)
    assert "not a proof" in out
    assert out.endswith("the index audit passed.\n")


def test_the_tree_holds_each_branch_and_point_once(diagram):
    text = "\n".join(Tree(diagram, None).lines())
    assert listed(text, r"branch (\d+)  ") == list(range(33))
    assert listed(text, r"\(node (\d+)\)") == sorted(point.id for point in diagram.points)


def test_a_shortened_tree_keeps_the_optimum(diagram):
    text = "\n".join(Tree(diagram, 6).lines())
    shown = listed(text, r"branch (\d+)  ")
    assert len(shown) == 6
    assert {diagram.best(beta).branch for beta in (1, 1.1, 1.2, 2)} <= set(shown)
    assert "not shown" in text


def test_a_long_chain_of_births_keeps_to_the_left():
    grid = np.linspace(-3, 3, 15)
    chain = contsym.trace(
        contsym.problem("rd", (np.exp(-(grid**2) / 2), (grid[:, None] - grid) ** 2))
    )
    lines = list(Tree(chain, 5).lines())
    assert len(listed("\n".join(lines), r"branch (\d+)  ")) == len(chain.branches) > 12
    assert max(re.search(r"\w", line).start() for line in lines) <= 24
    assert short_name("S12×S1×S1×S1×S1×S1 | S1×S1") == "S12×S1^5 | S1×S1"


def test_labels_stay_text(survey):
    arguments = "trace", "id", survey, "-N", 2
    out = run(*arguments).out
    assert "[bold]a[/x]" in out
    assert "\x1b" not in out
    assert run(*arguments, "--json").json["data"]["column_labels"][::2] == ["[bold]a[/x]", "é"]
    assert run(*arguments, "--json", "--cluster", "rows").json["data"]["column_labels"] == [
        "r",
        "s",
    ]


def test_every_option_that_a_reader_names_exists(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("1990,1991,1992,1993\n5,1,2,7\n1,4,2,1\n")
    arguments = "trace", "id", path, "-N", 2, "--json"
    refusal = run(*arguments)
    assert refusal.status == 2
    flags = re.findall(r"\((--[\w-]+)\)", refusal.err)
    assert [len(run(*arguments, flag).json["data"]["row_labels"]) for flag in flags] == [2, 3]


@pytest.mark.parametrize("weights", ["0.4,0.6", "p"])
def test_rd_takes_its_source_from_the_line_or_a_column(tmp_path, weights):
    path = tmp_path / "d.csv"
    path.write_text("letter,p,a,b,c\nx,0.4,1,0,0.3\ny,0.6,0,1,0.3\n")
    record = run("trace", "rd", path, "--weights", weights, "--columns", "a,b,c", "--json").json
    assert record["transitions"][0]["beta"] == approx(0.91123336277238, abs=1e-9)
    assert record["optimality"].startswith("proven")


def test_centroids_reach_the_output(tmp_path):
    path = tmp_path / "points.csv"
    path.write_text("x,y\n0.5,7\n10.5,7\n")
    arguments = "trace", "da-mass", path, "--beta-max", 1
    best = run(*arguments, "--json").json["solutions"][0]
    assert (best["clusters"], sorted(best["centroids"])) == (2, [[0.5, 7], [10.5, 7]])
    assert "centroid (10.5, 7)" in run(*arguments).out


def test_a_vector_field():
    record = run("trace", "z2", "--beta-max", 2, "--json").json
    assert [p["beta"] for p in record["points"]] == approx([-0.25, 0], abs=1e-8)
    assert sorted(abs(np.ravel(s["x"])[0]) for s in record["solutions"]) == approx([0, 2**0.5])
    assert "β = 0  symmetry-breaking" in run("trace", "z2").out


@pytest.mark.parametrize(
    ("words", "factor"),
    [
        (["--coupling-strength", "4"], 4),
        (["--coupling-strength=2", "--doubled"], 4),
        (["--no-doubled", "--option", "coupling_strength=3"], 3),
    ],
)
def test_a_plugins_options_and_observables(words, factor):
    record = run("trace", POTTS, *words, "-N", 3, "--option", "seed=5", "--json").json
    assert record["transitions"][0]["beta"] == approx(4 * np.log(2) / factor)
    assert record["options"]["seed"] == 5
    best = record["solutions"][0]
    assert best["observables"] == {"largest": np.max(best["q"]), "undefined": None}


def test_problems_lists_a_files_options():
    assert "--coupling-strength: the factor on β (default 1.0)" in run("problems", POTTS).out
    assert "rd" in [problem["name"] for problem in run("problems", "--json").json["problems"]]


def test_a_filter():
    record = run(*BLOBS, "--isotropy", "S2xS1", "--beta-min", 1.1, "--json").json
    assert {tuple(branch["isotropy"]) for branch in record["branches"]} == {(3,), (2, 1)}
    assert min(point["beta"] for point in record["points"]) > 1.1
    assert "Complete" in run(*BLOBS, "--depth", 1, "--beta-min", 1.1).out


def test_a_partial_diagram_is_printed_saved_and_extended(tmp_path):
    saved = tmp_path / "run.npz"
    partial = run(*BLOBS, "--budget", 2, "-o", saved)
    assert partial.status == 3
    assert "the budget ran out" in partial.out
    assert "the true optimum may lie on a branch that is missing" in partial.out
    node = contsym.load(saved).left[-1]
    grown = run("trace", "--from", saved, "--node", node, "--json").json
    assert node not in grown["left"]
    wider = run("trace", "--from", saved, "--budget", 99, "--beta-max", 1.3, "-o", saved, "--json")
    direct = run(*BLOBS[:-1], 1.3, "--json").json
    assert wider.status == 0
    assert [p["beta"] for p in wider.json["points"]] == approx(
        [p["beta"] for p in direct["points"]]
    )
    assert contsym.load(saved).beta_max == 1.3


def test_ctrl_c_before_the_first_branch(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Explorer, "_explore", interrupt)
    assert "0 branches" in run(*BLOBS).out
    outcome = run(*BLOBS, "--json")
    assert (outcome.status, outcome.json["solutions"]) == (3, [])


def test_two_clustered_variables():
    arguments = "trace", "joint", "four-blobs", "-N", 2, "--stimulus-classes", 3, "--beta-max", 1
    best = run(*arguments, "--json").json["solutions"][0]
    assert best["isotropy"] == [[3], [2]]
    assert [np.shape(q) for q in best["q"]] == [(3, 52), (2, 52)]
    assert "S3 | S2" in run(*arguments).out


def test_a_files_diagram_is_extended_when_the_file_is_named(tmp_path):
    saved = tmp_path / "run.npz"
    run("trace", POTTS, "-N", 3, "--beta-max", 2, "-o", saved)
    assert run("trace", "--from", saved, "--beta-max", 4).status == 2
    record = run("trace", POTTS, "-N", 3, "--from", saved, "--beta-max", 4, "--json").json
    assert record["transitions"][0]["beta"] == approx(4 * np.log(2))


def test_a_start_of_ones_own(tmp_path):
    np.save(tmp_path / "table.npy", tables.DISCONNECTED_OPTIMUM)
    problem = contsym.problem("id", tables.DISCONNECTED_OPTIMUM, classes=2)
    q = contsym.trace(problem, 20, explore="best").best(20).q
    np.savetxt(tmp_path / "q.csv", q.round(), fmt="%d", delimiter=",")
    arguments = "trace", "id", tmp_path / "table.npy", "-N", 2, "--beta-max", 20, "--no-search"
    assert run(*arguments, "--json").json["solutions"][0]["F"] == approx(2.6772252)
    best = run(*arguments, "--json", "--start", tmp_path / "q.csv").json["solutions"][0]
    assert best["F"] == approx(3.4531494)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "name a problem"),
        ("id four-blobs", "needs classes (-N)"),
        ("id four-blobs -N 0", "at least 1"),
        ("id four-blobs -N -2", "at least 1"),
        ("id four-blobs -N two", "whole number"),
        ("id absent.csv -N 2", "absent.csv"),
        ("id four-blobs other.csv -N 2", "one data file"),
        ("id four-blobs -N 2 --beta-max -1", "must lie above"),
        ("id four-blobs -N 2 --beta-max nan", "finite"),
        ("id four-blobs -N 2 --beta-min 3 --beta-max 2", "must lie below"),
        ("id four-blobs -N 2 --betamax 2", "no option --betamax"),
        ("id four-blobs -N 2 --explore some", "'all' or 'best'"),
        ("id four-blobs -N 2 --isotropy S3", "no partition"),
        ("id four-blobs -N 2 --jobs 0", "--jobs must be"),
        ("id four-blobs -N 2 --node 1", "--from"),
        ("id four-blobs -N 2 --start-beta 1", "for each --start"),
        ("id four-blobs -N 2 --search-all --no-search", "contradict"),
        ("id four-blobs -N 2 -o absent/run.npz", "absent"),
        ("--from absent.npz", "absent.npz"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(line, cause):
    outcome = run("trace", *line.split(), "--json")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err


@pytest.mark.parametrize(
    "words",
    [
        "trace id a.csv -N 2 -o ./a.csv",
        "trace da b.csv -N 2 --weights a.csv -o a.csv",
        "trace id b.csv -N 2 --start a.csv -o a.csv",
        "trace cost.py:potts -N 3 -o cost.py",
        "compare id,ib a.csv -N 2 --csv a.csv",
    ],
)
def test_an_output_never_replaces_an_input(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    contents = {"a.csv": "3,1\n1,2\n", "b.csv": "5,1\n1,2\n", "cost.py": POTTS.read_text("utf-8")}
    for name, text in contents.items():
        Path(name).write_text(text, "utf-8")
    outcome = run(*words.split())
    assert outcome.status == 2 and "would replace the input" in outcome.err
    assert {name: Path(name).read_text("utf-8") for name in contents} == contents


def test_a_homogeneous_cost_is_described_by_its_clusters():
    text = run("trace", "ib", "four-blobs", "-N", 2, "--beta-max", 2).out
    assert "branch 0  1 cluster " in text and "branch 1  2 clusters " in text
    assert re.search("1.0364427 +1 cluster → 2 clusters", text)
    assert re.search("1.9086204 +2 clusters → 2 clusters", text)
