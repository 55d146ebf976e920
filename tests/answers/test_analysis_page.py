"""The Python examples of docs/analysis.md run, and give the numbers in their comments."""

import re
from pathlib import Path

import pytest


def test_the_examples():
    page = (Path(__file__).parents[2] / "docs" / "analysis.md").read_text("utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["standing"].local[0] == pytest.approx((1.0379220, 1.1118609), abs=1e-7)
    assert names["first"].zeta == pytest.approx(3.83324e-3, abs=1e-8)
    assert len(names["path"].jumps) == 2
    assert [len(sizes) for sizes in names["both"]["id N=4"].chain] == [1, 2, 3, 4]
