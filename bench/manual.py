"""Reads and rewrites the tables of figures in the manual.

A table stands below a comment that names it, and above a line that names its CPU:

    <!-- latency -->

    | model | speed-up |
    | --- | --- |

    *Measured on AMD Zen 3 (AVX2).*
"""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"

Rows = Sequence[Sequence[object]]  # The first is the header.


@dataclass(frozen=True)
class Table:
    rows: list[dict[str, str]]  # Each row's cells by heading, without emphasis.
    cpu: str  # Without its instruction sets.


def markdown(rows: Rows, cpu: str | None) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    table = "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines)
    return f"{table}\n*Measured on {cpu}.*\n" if cpu else table


def _find(name: str) -> tuple[Path, re.Match[str]]:
    pattern = rf"(?<=<!-- {re.escape(name)} -->\n\n)((?:\|.*\n)*)(?:\n\*Measured on (.*)\.\*\n)?"
    for page in [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]:
        if found := re.search(pattern, page.read_text("utf-8")):
            return page, found
    sys.exit(f"no page of the manual has the line <!-- {name} -->, with an empty one after it")


def read(name: str) -> Table:
    _, found = _find(name)
    header, _, *rows = (
        [cell.strip(" *") for cell in line.split("|")[1:-1]] for line in found[1].splitlines()
    )
    cpu = (found[2] or "").partition(" (")[0]
    return Table([dict(zip(header, row, strict=True)) for row in rows], cpu)


def write(name: str, text: str) -> None:
    page, found = _find(name)
    page.write_text(found.string[: found.start()] + text + found.string[found.end() :], "utf-8")
