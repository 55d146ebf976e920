"""Redraw the figures of two papers, with the published values beside ours.

    python examples/paper_figures [DIRECTORY] [--format pdf] [--only 13]

Parker, Dimitrov and Gedeon, "Symmetry breaking in soft clustering decoding of neural codes",
IEEE Transactions on Information Theory, 2010; Parker, Gedeon and Dimitrov, "Annealing and the
rate distortion problem", 2002. Their table of four blobs is not published, and ours is a
reconstruction that was fitted to the three critical β of the uniform solution.
"""

import argparse
import csv
from pathlib import Path

import annealing_figures
import branch_figures
import symmetry_figures

from contsym import plots

FIGURES = {
    "3": annealing_figures.blobs_and_hard_limit,
    "4": annealing_figures.basic_annealing,
    "5": annealing_figures.rate_curve,
    "6": branch_figures.whole_diagram,
    "7": symmetry_figures.z2_example,
    "8": symmetry_figures.subgroup_lattice,
    "9": symmetry_figures.bifurcating_direction,
    "10": branch_figures.chain_of_subgroups,
    "11": branch_figures.two_pairs,
    "12": branch_figures.between_second_and_third_break,
    "13": branch_figures.first_break,
    "15": branch_figures.losing_s2_branch,
    "16": branch_figures.later_s3_branches,
    "17": annealing_figures.all_stationary_points,
    "table-1": symmetry_figures.discriminator_table,
    "2002-1": branch_figures.subcritical_branch,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", nargs="?", type=Path, default=Path("examples/output"))
    parser.add_argument("--format", default="png", choices=["png", "pdf", "svg"])
    parser.add_argument("--dpi", type=int, default=200)
    parser.add_argument("--only", nargs="+", choices=FIGURES, default=list(FIGURES))
    options = parser.parse_args()
    options.directory.mkdir(parents=True, exist_ok=True)
    rows = [("figure", "quantity", "published", "ours")]
    for name in options.only:
        plate = FIGURES[name]()
        path = options.directory / f"{plate.stem}.{options.format}"
        print(plots.save(plate.finished(), path, options.dpi))
        for value in plate.values:
            rows.append((plate.stem, *value))
            print(f"    {value.quantity}: published {value.published}; ours {value.ours}")
    with (options.directory / "values.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


if __name__ == "__main__":
    main()
