"""The cleaner's tools: python3 tables.py TOOL, with {"path": ...} on stdin."""

import csv
import json
import re
import sys
from collections.abc import Callable
from datetime import date
from pathlib import Path

Rows = list[list[str]]
DATE_COLUMN = "joined"
YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?")


def iso_date(cell: str) -> str | None:
    """Only dates that start with the year, since 01/02/2025 could be either of two days."""
    found = YEAR_FIRST.fullmatch(cell)
    try:
        return date(*map(int, found.groups())).isoformat() if found else None
    except ValueError:
        return None


def profile(header: list[str], rows: Rows) -> dict[str, int]:
    column = header.index(DATE_COLUMN)
    return {
        "rows": len(rows),
        "duplicates": len(rows) - len(deduplicate(header, rows)),
        "odd_dates": sum(iso_date(row[column]) != row[column] for row in rows),
        "padded_cells": sum(cell != cell.strip() for row in rows for cell in row),
    }


def trim(_header: list[str], rows: Rows) -> Rows:
    return [[(cell.lower() if "@" in cell else cell).strip() for cell in row] for row in rows]


def fix_dates(header: list[str], rows: Rows) -> Rows:
    at = header.index(DATE_COLUMN)
    return [[*row[:at], iso_date(row[at]) or row[at], *row[at + 1 :]] for row in rows]


def deduplicate(_header: list[str], rows: Rows) -> Rows:
    return [list(row) for row in dict.fromkeys(map(tuple, rows))]


STAGES: dict[str, Callable[[list[str], Rows], Rows]] = {
    "trim": trim,
    "fix_dates": fix_dates,
    "deduplicate": deduplicate,
}


def read(path: Path) -> tuple[list[str], Rows]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = [row for row in csv.reader(file) if row] or [[]]
    except (OSError, UnicodeError) as error:
        sys.exit(f"cannot read {path} as UTF-8: {error}")
    header = [name.strip() for name in header]
    if DATE_COLUMN not in header or any(len(row) != len(header) for row in rows):
        sys.exit(f"{path} needs commas, a `{DATE_COLUMN}` column, and rows of equal length")
    return header, rows


def main(tool: str, path: Path) -> object:
    header, rows = read(path)
    if tool == "profile":
        return profile(header, rows)
    written = Path("out") / f"{path.name.split('.')[0]}.{tool}.csv"
    written.parent.mkdir(exist_ok=True)
    with written.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *STAGES[tool](header, rows)])
    return {"path": written.as_posix()}


if __name__ == "__main__":
    print(json.dumps(main(sys.argv[1], Path(json.load(sys.stdin)["path"]))))
