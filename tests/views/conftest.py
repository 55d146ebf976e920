import pandas as pd
import pytest
from attrs import evolve
from matplotlib.figure import Figure
from pictured import AWKWARD_LABELS, AWKWARD_TABLE

import contsym


@pytest.fixture
def ax():
    return Figure(figsize=(7, 4.3), dpi=50).subplots()


@pytest.fixture(scope="session")
def labelled():
    """A diagram whose labels, names and observable all look like markup."""
    frame = pd.DataFrame(AWKWARD_TABLE, columns=AWKWARD_LABELS)
    table = evolve(contsym.read_table(frame), column_name="$y_ <b>")
    joint, weights = table.joint, table.joint.sum(axis=0)
    problem = contsym.entropic(
        weights,
        [*joint, weights],
        contsym.LogTerms(d=[1.0] * len(joint) + [-1.0]),
        classes=2,
        units="bits",
        name="</title><script>window.ran=1</script>",
        data=table,
        observables={"$$x_$$ <i>": lambda q, beta: q.max()},
    )
    return contsym.trace(problem, 6.0)
