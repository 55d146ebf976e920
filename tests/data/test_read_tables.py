"""Tables as people save them give the same distribution as a clean array."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from contsym.data import four_blobs, read_table
from contsym.errors import InputError

COUNTS = np.array([[32, 1.5, 7], [4, 0, 1200], [9, 25, 3]])
PLAIN = "32,1.5,7\n4,0,1200\n9,25,3\n"
LABELLED = "eye,fair,red,foncé\nblue,32,1.5,7\nlight,4,0,1200\ndark,9,25,3\n"
LONG = "hair,eye,sex,n\nred,blue,m,3\nred,brown,m,1\nfair,brown,m,2\nred,blue,f,4\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8", **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode(encoding))
        return read_table(path, **options)

    return read_text


def assert_counts(table, counts):
    np.testing.assert_allclose(table.joint, np.divide(counts, np.sum(counts)), rtol=1e-14)


def as_text(rows):
    return "\n".join(",".join(map(str, row)) for row in rows)


SAVED_AS = {
    "clean": lambda text: text,
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "aligned": lambda text: text.replace(",", "   "),
    "padded": lambda text: text.replace(",", " , "),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "thousands": lambda text: text.replace("1200", '"1,200"'),
    "all commas": lambda text: text.replace(",", ";").replace(".", ",").replace("00", "00,0"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "empty rows": lambda text: text.replace("\n", "\r\n\r\n") + ",,\n",
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "title": lambda text: "Survey of 1940\n\n" + text,
    "comments": lambda text: "# made by, say, a script\n" + text,
    "separator hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "footnote": lambda text: text + "\nSource: a survey\n",
}


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("text", [PLAIN, LABELLED], ids=["plain", "labelled"])
def test_saved_forms(read, text, form):
    assert_counts(read(SAVED_AS[form](text)), COUNTS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_labels_survive_encodings(read, encoding):
    table = read(LABELLED, encoding)
    assert table.column_labels == ("fair", "red", "foncé")
    assert (table.row_name, table.row_labels) == ("eye", ("blue", "light", "dark"))


def test_header_without_corner_as_r_writes_it(read):
    table = read('"a" "b"\n"1" 3 1\n"2" 0 2\n')
    assert_counts(table, [[3, 1], [0, 2]])
    assert table.column_labels == ("a", "b")


@pytest.mark.parametrize(
    "counts",
    [
        [[3, 1], [0, 2]],
        [[1, 1], [1, 1]],
        [[8, 1, 1], [1, 8, 1], [1, 1, 8]],
        [[1, 2, 3], [4, 5, 6], [7, 8, 9]],
        np.outer([1, 2, 3], [1, 2, 3]),
        np.outer([1, 2, 3, 4, 5], [1, 2, 3, 4, 5, 6]),
        four_blobs(12),
        *(np.random.default_rng(seed).integers(1, 10, (2 + seed % 7, 3)) for seed in range(20)),
    ],
)
def test_ordinary_tables_need_no_options(read, counts):
    assert_counts(read(as_text(counts)), counts)


def test_words_as_column_names_are_not_mistaken_for_ids(read):
    assert_counts(read("yes,no\n3,1\n0,2\n"), [[3, 1], [0, 2]])


def test_empty_lines_are_dropped_and_positions_kept():
    table = read_table([[3, 0, 1], [0, 0, 0], [0, 0, 2]])
    assert_counts(table, [[3, 1], [0, 2]])
    assert (table.row_labels, table.column_labels) == (("1", "3"), ("1", "3"))
    assert (table.kept_columns.tolist(), table.original_columns) == ([0, 2], 3)
    assert "dropped 1 empty column: '2'" in table.summary()
    assert table.mutual_information == pytest.approx(0.4591479170272448)


def test_clustering_the_rows(read):
    direct = read(LABELLED, cluster="rows")
    for table in (direct, read_table(read(LABELLED), cluster="rows")):
        assert_counts(table, COUNTS.T)
        assert (table.column_name, table.column_labels) == ("eye", ("blue", "light", "dark"))
    assert read_table(direct) is direct


def test_huge_counts_do_not_overflow():
    assert_counts(read_table([[1e308, 1e308], [1e308, 0]]), [[1, 1], [1, 0]])


@pytest.mark.parametrize("corner", ["length", ""])
def test_numeric_labels_are_read_as_labels(read, corner):
    table = read(f"{corner},142.24,144.78\n9.4,3,1\n9.5,0,2\n")
    assert_counts(table, [[3, 1], [0, 2]])
    assert (table.row_labels, table.column_labels) == (("9.4", "9.5"), ("142.24", "144.78"))


@pytest.mark.parametrize(
    ("text", "flag", "options", "shape"),
    [
        ("age,a,b\n10,3,1\n20,0,2\n30,5,5\n", "--row-labels", {"row_labels": True}, (3, 2)),
        ("land,2019,2020\na,3,1\nb,0,2\n", "--header", {"header": True}, (2, 2)),
        (
            "0,1.5,2.5,3.5\n9.4,3,1,0\n9.5,0,2,4\n9.6,7,1,1\n",
            "--header",
            {"header": True, "row_labels": True},
            (3, 3),
        ),
        ("30,10,40\n5,20,25\n35,30,65\n", "--totals", {"totals": True}, (2, 2)),
        ("30,10,40\n5,20,25\n35,30,65\n", "--no-totals", {"totals": False}, (3, 3)),
        (",a,b\nu,3,1\nv,0,2\nTotal,4,9\n", "--totals", {"totals": True}, (2, 2)),
        ("1,1,5\n1,2,7\n2,1,3\n2,2,9\n", "--layout long", {"layout": "long"}, (2, 2)),
        ("a,1,5\na,2,7\nb,1,3\n", "--layout long", {"layout": "long"}, (2, 2)),
        ("0,1\n1,2\n1,0\n" * 20, "--layout long", {"layout": "pairs"}, (2, 3)),
        (LONG, "--columns hair,eye,n", {"columns": "hair,eye,n"}, (2, 2)),
        ("3;1.200\n4;7\n", "--decimal ,", {"decimal": ","}, (2, 2)),
        ('3,"1,200"\n4,7\n', "--decimal .", {"decimal": "."}, (2, 2)),
    ],
)
def test_doubt_names_the_option_that_settles_it(read, text, flag, options, shape):
    with pytest.raises(InputError, match=flag):
        read(text)
    assert read(text, **options).joint.shape == shape


@pytest.mark.parametrize("grand_total", ["6", ""])
def test_named_totals_are_dropped(read, grand_total):
    table = read(f",a,b,TOTAL\nu,3,1,4\nv,0,2,2\nSum,3,3,{grand_total}\n")
    assert_counts(table, [[3, 1], [0, 2]])
    assert len(table.notes) == 2


def test_arrays_are_taken_as_they_are():
    counts = [[30, 10, 40], [5, 20, 25], [35, 30, 65]]
    assert_counts(read_table(counts), counts)


@pytest.mark.parametrize("columns", ["hair,eye,n", "Hair, Eye", "1,2,4", ["hair", "eye", "n"]])
def test_long_form_sums_over_other_columns(read, columns):
    table = read(LONG + "Total,,,10\n", columns=columns)
    assert_counts(table, [[7, 1], [0, 2]])
    assert (table.column_name, table.column_labels) == ("eye", ("blue", "brown"))
    assert "summed over column 'sex'" in table.notes


@pytest.mark.parametrize("header", ["", "stimulus,response\n"])
def test_raw_pairs(read, header):
    assert_counts(read(header + "a,u\na,u\na,v\nb,v\n"), [[2, 1], [0, 1]])


def test_pairs_in_an_array_are_sorted_by_value():
    table = read_table([[10, 1], [2, 1], [2, 0.5], [2, 1]], layout="pairs")
    assert_counts(table, [[1, 2], [0, 1]])
    assert (table.row_labels, table.column_labels) == (("2", "10"), ("0.5", "1"))


def test_near_duplicate_categories_are_noted(read):
    assert "'u', 'U'" in read("x,y,n\na,u,1\nb,U,2\na,v,3\n").summary()


def test_large_long_form_is_sparse(read):
    table = read(as_text((f"d{i}", f"w{i}", 2) for i in range(2048)))
    assert sparse.issparse(table.joint)
    assert table.mutual_information == pytest.approx(11)


def test_sparse_input_stays_sparse_and_untouched():
    matrix = sparse.coo_matrix(([3.0, 1, 2], ([0, 0, 999], [0, 49_999, 49_999]))).tocsr()
    table = read_table(matrix)
    np.testing.assert_allclose(table.joint.toarray() * 6, [[3, 1], [0, 2]])
    assert (table.column_labels, table.original_columns) == (("1", "50000"), 50_000)
    assert matrix.sum() == 6


def test_frames():
    records = pd.DataFrame({"hair": list("aaab"), "eye": list("uuvv")})
    for source in (
        records,
        records.value_counts(sort=False),
        pd.crosstab(records.hair, records.eye, margins=True),
    ):
        table = read_table(source)
        assert_counts(table, [[2, 1], [0, 1]])
        assert (table.row_name, table.column_labels) == ("hair", ("u", "v"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3,1\n0,-2\n", "line 2, column 2 is negative"),
        ("3,1\n\nNaN,2\n", "line 3, column 1 is NaN"),
        ("3,inf\n0,2\n", "line 1, column 2 is infinite"),
        ("3,1e999\n0,2\n", "infinite"),
        ("a,b\n3,\n0,2\n", "line 2, column 'b' is empty"),
        ("3,about 1,5\n0,2,2\n", "'about 1', which is not a number"),
        ("3,1,4\n0,2\n", "ragged: line 2 has 2 cells"),
        ("1,2\n3,4,5\n6,7,8\n", "ragged: line 1"),
        ("0,0\n0,0\n", "all zero"),
        ("a,b\n", "empty"),
        ("\n \n", "empty"),
    ],
)
def test_bad_files_name_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ([[1, 2], [3]], "ragged: row 2"),
        ([], "empty"),
        ([[1, np.nan]], "row 1, column 2 is NaN"),
        ([[1j]], "real numbers"),
        (np.ones((2, 2, 2)), "3 dimensions"),
        (sparse.csr_array([[1, 0], [0, -1]]), "row 2, column 2 is negative"),
        (sparse.csr_array((2, 2)), "all zero"),
        ("no-such-file.csv", "there is no file"),
        (None, "not NoneType"),
    ],
)
def test_bad_arrays_name_the_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        read_table(source)


def test_four_blobs_have_the_published_critical_values():
    joint = read_table("four-blobs").joint
    scaled = joint / np.sqrt(np.outer(joint.sum(axis=1), joint.sum(axis=0)))
    critical = np.linalg.svd(scaled, compute_uv=False)[1:4] ** -2
    np.testing.assert_allclose(critical, [1.038706, 1.133929, 1.390994], atol=1e-6)
    assert read_table(four_blobs(104)).mutual_information == pytest.approx(1.7247, abs=2e-3)
