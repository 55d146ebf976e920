"""When both sides of a table are clustered, do they split together or in turn?

python examples/joint_quantization.py
"""

import contsym

# Once the two stimuli are told apart, only the responses have anything left to split.
UNEVEN = [[8, 4, 1], [1, 3, 9]]


def splits(diagram):
    """For each change of the optimum: β, its order, and the distinct classes before and after."""
    return [
        (change.beta, change.order, tuple(map(len, change.before)), tuple(map(len, change.after)))
        for change in diagram.transitions
    ]


def report(title, diagram):
    print(title)
    for beta, order, before, after in splits(diagram):
        sides = [name for name, old, new in zip("ST", before, after) if old != new]
        who = "together" if len(sides) == 2 else f"{sides[0]} alone" if sides else "regrouped"
        how = "a jump" if order == 1 else "continuous"
        print(f"  β = {beta:.6f}: {before} → {after} classes, {who}, {how}")


if __name__ == "__main__":
    blobs = contsym.trace(contsym.problem("joint", "four-blobs", classes=4))
    report("the four blobs, M = N = 4", blobs)
    uneven = contsym.trace(contsym.problem("joint", UNEVEN, classes=3, stimulus_classes=2), 30)
    report("a 2 × 3 table, M = 2, N = 3", uneven)
