"""The speed table: bench/run [speed [PART...]]. With no PART it also draws docs/speed.svg."""

import math
import sys
import tempfile
from collections.abc import Iterable
from html import escape
from pathlib import Path

from rig import ROOT, Row
from speed_gate import decisions, narrowing
from speed_rounds import rounds, starts

PARTS = {part.__name__: part for part in (decisions, narrowing, rounds, starts)}


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def ratio(times: float, is_ceiling: bool) -> str:
    return f"{1 / times:.2f}× as long" if is_ceiling else f"{times:.3g}× better"


def chart(rows: list[Row]) -> str:
    """A bar for each comparison with a peer, on a log scale, with a tick at its target."""
    parts = []
    for at, row in enumerate(rows):
        y, (bar, tick) = at * 40 + 8, (260 * math.log10(x) for x in (max(row.times, 1), row.target))
        colour = "#2f9e5b" if row.times >= row.target else "#d08a1d"
        parts.append(
            f'<text x="10" y="{y + 12}">{escape(row.work.replace("`", ""))}</text>'
            f'<rect x="10" y="{y + 18}" width="{bar:.0f}" height="12" fill="{colour}"/>'
            f'<rect x="{9 + tick:.0f}" y="{y + 15}" width="2" height="18"/>'
            f'<text x="{18 + max(bar, tick):.0f}" y="{y + 29}">{row.times:.3g}×</text>\n'
        )
    size = f'width="680" height="{len(rows) * 40 + 16}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">\n'
        f'<rect {size} fill="white"/>\n{"".join(parts)}</svg>\n'
    )


def print_table(measured: Iterable[Row]) -> list[Row]:
    rows = []
    print("| Work | Belay | The other | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    for row in measured:
        cells = [row.work, *(f"{figure(each)} {row.unit}" for each in (row.own, row.other))]
        cells += [ratio(each, row.target < 1) for each in (row.times, row.target)]
        is_met = row.times >= row.target
        print("|", " | ".join(cells), "| yes |" if is_met else "| **no** |", flush=True)
        rows.append(row)
    return rows


def main(*names: str) -> None:
    # A temporary folder may be in memory, where a commit costs nothing.
    with tempfile.TemporaryDirectory(dir=ROOT / "target") as root:
        rows = print_table(row for name in names or PARTS for row in PARTS[name](Path(root)))
    if not names:
        drawn = chart([row for row in rows if row.target > 1])
        (ROOT / "docs" / "speed.svg").write_text(drawn, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
