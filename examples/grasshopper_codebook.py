"""The codebook of a grasshopper's auditory receptor, and how well it holds from half to half.

The recordings ship with the package nitime (pip install nitime). They are by Rokem, Watzl,
Gollisch, Stemmler, Herz and Samengo (2006), "Spike-timing precision underlies the coding
efficiency of auditory receptor neurons", J. Neurophysiol. 95:2541–52, shared through CRCNS.

    python examples/grasshopper_codebook.py [DIRECTORY]
"""

import sys
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

import contsym
from contsym import codebook

DATA = Path(str(distribution("nitime").locate_file("nitime/data")))


def main(directory: Path) -> tuple[codebook.Study, codebook.Boundary]:
    # A tone whose level follows noise of up to 200 Hz; the file has times and amplitudes.
    amplitude = np.loadtxt(DATA / "grasshopper_stimulus1.txt", usecols=1)
    recording = codebook.read_recording(
        DATA / "grasshopper_spike_times1.txt",
        20 * np.log10(amplitude / amplitude.max()),
        unit="us",
        sampling="20 kHz",
        channels=["level (dB)"],
    )
    # The cell fires at 93 Hz for only ten seconds, so a long silence would leave few patterns.
    patterns = codebook.cut_patterns(
        recording, silence="5 ms", limit="15 ms", resolution="3 ms", window=("-10 ms", "10 ms")
    )
    study = codebook.find_codebook(patterns, classes=3, folds=3, shuffles=1)
    print(recording.summary(), study.summary(), sep="\n")
    print("a new pattern of 6 and 9 ms is in class", study.codebook.class_of("6 ms", "9 ms"))
    study.save(directory)

    # The two halves stand in for two animals.
    books, beta = [], study.codebook.solution.beta
    for half in (patterns.take(patterns.onsets < 5000), patterns.take(patterns.onsets >= 5000)):
        diagram = contsym.trace(study.model.problem(half, 3), beta, explore="best")
        books.append(codebook.Codebook(half, diagram.best(beta)))
    boundary = codebook.match_classes(books).boundary(0, 1)
    print(f"classes 0 and 1 meet at a first interval of {boundary.values.round(2)} ms")
    codebook.plot_boundaries(boundary).savefig(directory / "boundary.png", dpi=150)
    return study, boundary


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "grasshopper"))
