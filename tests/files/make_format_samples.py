"""Write a sample of each kind of problem in the current file format: run it from anywhere.

Samples that are there already stay, since they stand for files that users have.
"""

import sys
from pathlib import Path

HERE = Path(__file__).parent

if __name__ == "__main__":
    sys.path.append(str(HERE.parent))
    from saved_cases import CASES, traced

    from contsym.diagram.archive import FORMAT

    folder = HERE / "formats" / str(FORMAT)
    folder.mkdir(parents=True, exist_ok=True)
    for name in CASES:
        if not (path := folder / f"{name}.npz").exists():
            traced(name).save(path)
            print(path)
