"""Binary formats, their limits, and the stored form of data."""

import io
import zipfile

import attrs
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
from scipy import sparse

from contsym.data import (
    from_arrays,
    read_array,
    read_distortion,
    read_points,
    read_table,
    to_arrays,
)
from contsym.errors import InputError

COUNTS = np.array([[3.0, 1], [0, 2]])


def save_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)


WRITERS = {
    "a.npy": lambda path: np.save(path, COUNTS),
    "a.npz": lambda path: np.savez(path, counts=COUNTS, dt=2),
    "a.mat": lambda path: scipy.io.savemat(path, {"counts": COUNTS, "remark": "text"}),
    "a.mtx": lambda path: scipy.io.mmwrite(path, COUNTS),
    "a.txt": lambda path: np.savetxt(path, COUNTS, header="a b"),
    "a.xlsx": lambda path: save_workbook(path, about=[["Read me"]], counts=COUNTS.tolist()),
    "sparse.npz": lambda path: sparse.save_npz(path, sparse.csc_array(COUNTS)),
    "sparse.mat": lambda path: scipy.io.savemat(path, {"counts": sparse.csc_array(COUNTS)}),
    "sparse.mtx": lambda path: scipy.io.mmwrite(path, sparse.coo_array(COUNTS)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_formats(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    joint = read_table(path).joint
    assert sparse.issparse(joint) == name.startswith("sparse")
    np.testing.assert_allclose(sparse.csr_array(joint).toarray(), COUNTS / 6)
    np.testing.assert_array_equal(read_array(path), COUNTS)


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "a.txt"])
def test_truncated_files(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(InputError, match="cannot read"):
        read_table(path)


def test_named_worksheet_with_labels(tmp_path):
    path = tmp_path / "a.xlsx"
    rows = [["Title"], [], [None, 2019, 2020], ["u", 3, 1], ["v", 0, 2]]
    save_workbook(path, first=[[1, 1]], second=rows, grouped=[[3, "1.200"]])
    table = read_table(path, sheet="Second")
    assert (table.row_labels, table.column_labels) == (("u", "v"), ("2019", "2020"))
    with pytest.raises(InputError, match="thousands separator"):
        read_table(path, sheet="grouped")


def test_choosing_among_arrays(tmp_path):
    path = tmp_path / "a.mat"
    scipy.io.savemat(path, {"times": [0.5, -1.5], "counts": COUNTS})
    with pytest.raises(InputError, match="--sheet times"):
        read_table(path)
    assert read_array(path, key="times").tolist() == [0.5, -1.5]


def test_single_column_with_decimal_commas(tmp_path):
    path = tmp_path / "times.csv"
    path.write_text("spike time\n0,5\n1,25\n3\n")
    with pytest.raises(InputError, match="--decimal ,"):
        read_array(path)
    assert read_array(path, decimal=",").tolist() == [0.5, 1.25, 3]


@pytest.mark.parametrize(("name", "save"), [("a.npy", np.save), ("a.npz", np.savez)])
def test_pickles_are_not_loaded(tmp_path, name, save):
    save(tmp_path / name, np.array([[3, 1], [0, 2]], dtype=object))
    with pytest.raises(InputError, match="Python objects"):
        read_table(tmp_path / name)


def claim_in_npz(path):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    with zipfile.ZipFile(path, "w") as archive, archive.open("a.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, header)


def claim_in_workbook(path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = 1
    workbook.save(path)


BANNER = "%%MatrixMarket matrix {} real general\n{}\n"
CLAIMS = {
    "a.npz": claim_in_npz,
    "a.xlsx": claim_in_workbook,
    "dense.mtx": lambda path: path.write_text(BANNER.format("array", "1000000 1000000")),
    "wide.mtx": lambda path: path.write_text(BANNER.format("coordinate", f"2 {10**12} 0")),
    "full.mtx": lambda path: path.write_text(BANNER.format("coordinate", f"9 9 {10**12}")),
    "wide.npz": lambda path: sparse.save_npz(path, sparse.coo_array((10**12, 2))),
    "a.csv": lambda path: path.write_text("1," * 200_000 + "\n1" * 2000),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_enormous_shapes_are_refused(tmp_path, name):
    CLAIMS[name](tmp_path / name)
    with pytest.raises(InputError, match="too large"):
        read_table(tmp_path / name)


@pytest.mark.parametrize(
    "data",
    [
        read_table([["", "é\0", "", "=1+1"], ["u", 3, 0, 1], ["v", 0, 0, 2]]),
        read_table(sparse.csr_array(COUNTS)),
        read_points([[0.1, -2], [3, 4], [5, 7]], weights=[1, 0, 2]),
        read_points([["name", "x"], ["u", 0.5], ["v", 2]]),
        read_distortion(([0.4, 0.6], [[1, 0, 0.3], [0, 1, 0.3]])),
    ],
    ids=["table", "sparse", "points", "named points", "distortion"],
)
def test_round_trip_through_npz(data):
    file = io.BytesIO()
    np.savez(file, **to_arrays(data))
    file.seek(0)
    restored = from_arrays(np.load(file, allow_pickle=False))
    assert type(restored) is type(data)
    for name, value in attrs.asdict(data, recurse=False).items():
        difference = value != getattr(restored, name)
        assert not (difference.nnz if sparse.issparse(value) else np.any(difference)), name


@pytest.mark.parametrize("damage", [{"joint": np.ones((3, 3))}, {"description": np.zeros(2)}])
def test_damaged_arrays(damage):
    with pytest.raises(InputError, match="damaged"):
        from_arrays(to_arrays(read_table(COUNTS)) | damage)


def test_a_crosstab_keeps_the_names_of_its_variables():
    eye, hair = pd.Series(list("aabb"), name="eye"), pd.Series(list("uvuu"), name="hair")
    table = read_table(pd.crosstab(eye, hair))
    assert (table.row_name, table.column_name) == ("eye", "hair")
