"""The speed table: bench/run [speed [PART...]]."""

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


if __name__ == "__main__":
    main(*sys.argv[1:])
