"""Tables, GraphML, the notebook summary and `contsym export`."""

import csv
from html.parser import HTMLParser

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from commands import run
from saved_cases import CASES, COUNTS, diagram_of, traced, without_problem

import contsym

LABELS = ["<script>alert(1)</script>", "=1+1", "empty", "$x_", "-2.5"]


def rows(path, **options):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **options))


def labelled(labels):
    return contsym.trace(contsym.problem("id", pd.DataFrame(COUNTS, columns=labels), classes=2), 5)


@pytest.mark.parametrize("name", CASES)
def test_tables_keep_every_digit(name, tmp_path):
    diagram = diagram_of(name)
    for what, items in (("points", diagram.points), ("solutions", diagram.at(diagram.beta_max))):
        contsym.export(diagram, tmp_path / "out.csv", what)
        written = rows(tmp_path / "out.csv")
        assert [float(row["beta"]) for row in written] == [item.beta for item in items]
        np.testing.assert_equal([float(r["F"] or "nan") for r in written], [i.F for i in items])
    contsym.export(diagram, tmp_path / "out.tsv")
    frame = pd.read_csv(tmp_path / "out.tsv", sep="\t", dtype=str)
    assert list(frame) == list(diagram.to_frame())
    for branch in diagram.branches:
        own = frame[frame.branch == str(branch.id)]
        assert [*map(int, own.node.dropna())] == branch.nodes
        for column in ("beta", "D", "index", *diagram.problem.declaration.observables):
            np.testing.assert_equal(np.array([*map(float, own[column])]), branch[column])


def test_the_transitions_of_the_potts_model():
    (row,) = diagram_of("potts").to_frame("transitions").itertuples()
    assert (row.order, row.before, row.after) == (1, "S3", "S2×S1")
    assert (row.beta, row.hysteresis_from, row.hysteresis_to) == pytest.approx(
        (4 * np.log(2), 2.7456436, 3)
    )


@pytest.mark.parametrize("name", CASES)
def test_graphml_holds_the_graph(name, tmp_path):
    graph = diagram_of(name).graph
    contsym.export(diagram_of(name), tmp_path / "graph.graphml")
    read = nx.read_graphml(tmp_path / "graph.graphml", node_type=int, force_multigraph=True)
    assert {n: (d["kind"], d["beta"], d["isotropy"]) for n, d in read.nodes(data=True)} == {
        n: (d["kind"], d["beta"], str(d["isotropy"])) for n, d in graph.nodes(data=True)
    }
    assert sorted(
        (d["branch"], d["index"], [*map(float, d["beta"].split())])
        for *_, d in read.edges(data=True)
    ) == sorted((d["branch"], d["index"], d["beta"].tolist()) for *_, d in graph.edges(data=True))


def test_an_orbit_too_large_for_64_bits(tmp_path):
    problem = contsym.problem("id", COUNTS, classes=70)
    diagram = contsym.trace(problem, 3.1, isotropy=[35, 35], search=False)
    contsym.export(diagram, tmp_path / "graph.graphml")
    sizes = {
        size for *_, size in nx.read_graphml(tmp_path / "graph.graphml").edges(data="orbit_size")
    }
    assert sizes == {"1", "112186277816662845432"}


def test_a_clustering_has_the_labels_as_text(tmp_path):
    diagram = labelled(LABELS)
    contsym.export(diagram, tmp_path / "q.csv", "clustering", beta=4)
    written, q = rows(tmp_path / "q.csv"), np.delete(diagram.best(4).q, 2, axis=1)
    assert [row["label"] for row in written] == [LABELS[0], "'=1+1", "$x_", "-2.5"]
    assert [[float(row[f"q_{k}"]) for row in written] for k in (1, 2)] == q.tolist()
    assert [int(row["class"]) for row in written] == (q.argmax(axis=0) + 1).tolist()
    assert [float(row["weight"]) for row in written] == pytest.approx(
        np.array([12, 11, 10, 9]) / 42
    )
    assert diagram.to_frame("clustering").label.tolist() == [*LABELS[:2], *LABELS[3:]]


def test_awkward_labels_survive_a_spreadsheet(tmp_path):
    contsym.export(labelled(["@SUM(A1)", 'é,"x"', "", "+a", "-1-1"]).best(5), tmp_path / "q.csv")
    assert (tmp_path / "q.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    labels = [row["label"] for row in rows(tmp_path / "q.csv")]
    assert labels == ["'@SUM(A1)", 'é,"x"', "'+a", "'-1-1"]


def test_two_clustered_variables_share_a_table():
    frame = diagram_of("joint").to_frame("clustering")
    assert frame.variable.tolist() == [1, 1, 2, 2]
    assert frame[["q_1", "q_2"]].T.to_numpy() == pytest.approx(
        np.hstack(diagram_of("joint").best(30).q)
    )


def test_the_notebook_summary_shows_labels_as_text():
    tags, texts = set(), []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    diagram = labelled(LABELS)
    parser.feed(diagram._repr_html_())
    assert tags <= {"table", "caption", "tr", "th", "td", "br"}
    assert "<script>" in "".join(texts)
    assert f"{diagram.transitions[0].beta:.8g}" in "".join(texts)
    assert "budget ran out" in traced("id", budget=1)._repr_html_()


def test_the_command_exports_without_the_plugin(tmp_path):
    diagram, out = diagram_of("id"), tmp_path / "out.csv"
    diagram.save(tmp_path / "run.npz")
    saved, node = without_problem(tmp_path / "run.npz").path, diagram.points[0]
    assert run("export", saved, "-o", out).status == 0
    assert [float(row["I(Y;T)"]) for row in rows(out)] == diagram.to_frame()["I(Y;T)"].tolist()
    assert run("export", saved, "-o", out, "--node", node.id).status == 0
    assert [float(row["q_1"]) for row in rows(out)] == node.solution.state[0].tolist()
    outcome = run("export", saved, "-o", out, "--what", "clustering", "--beta", 4.1)
    assert outcome.status == 2 and "needs the problem itself" in outcome.err


@pytest.mark.parametrize(
    "words",
    [
        "-o out.csv --what everything", "-o out.xlsx", "-o out.graphml --what points",
        "-o out.csv --what graph", "-o out.csv --beta 1", "-o out.csv --what solutions --beta 99",
        "-o out.csv --node 999", "-o absent/out.csv", "-o run",
    ],
)  # fmt: skip
def test_the_command_refuses_in_one_line_and_loses_nothing(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    diagram_of("rd").save("run")
    (tmp_path / "out.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    outcome = run("export", "run", *words.split())
    assert (outcome.status, len(outcome.err.splitlines())) == (2, 1)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
