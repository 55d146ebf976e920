"""examples/distortion_and_bottleneck.py says what is so."""

import runpy
from pathlib import Path

from pytest import approx


def test_a_birth_comes_before_the_jump_and_both_before_the_common_limit(capsys):
    example = Path(__file__).parents[2] / "examples" / "distortion_and_bottleneck.py"
    firsts = {name: d.transitions[0] for name, d in runpy.run_path(example)["diagrams"].items()}
    assert (firsts["ib"].beta, firsts["ib"].order) == approx((1.0364427, 2), abs=1e-7)
    assert (firsts["id"].beta, firsts["id"].order) == approx((1.0380039, 1), abs=1e-7)
    assert capsys.readouterr().out.count("locally stable up to β = 1.0387060") == 2
