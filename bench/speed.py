"""The speed table: bench/run [speed [PART...]]."""

import shutil
import sys
import tempfile
from pathlib import Path

from rig import ROOT, print_table
from speed_gate import decisions, narrowing
from speed_rounds import rounds, starts

PARTS = {part.__name__: part for part in (decisions, narrowing, rounds, starts)}


def main(*names: str) -> None:
    # A temporary folder may be in memory, where a commit costs nothing.
    with tempfile.TemporaryDirectory(dir=ROOT / "target") as root:
        print_table(row for name in names or PARTS for row in PARTS[name](Path(root)))
    print(f"\nThe binary is {Path(shutil.which('belay') or '').stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main(*sys.argv[1:])
