"""Draws the charts, and writes the README's summary, from the tables in docs/performance.md.

usage: python3 bench/overview.py

It measures nothing. Every script that rewrites a table calls it.
"""

import statistics
from dataclasses import dataclass

import manual
from bar_chart import Bar, draw

BOTH = "ONNX Runtime and OpenVINO"
ORT = "ONNX Runtime"
MEANS = ["speed-up", "mean speed-up"]
APART = "ranking"  # This model's lead is so large that it would swamp every mean and axis.


@dataclass(frozen=True)
class Comparison:
    table: str
    work: str
    precision: str
    peers: str
    chart: str | None = None  # The title of a chart of its own.


COMPARISONS = [
    Comparison("latency", "ResNets, MobileNetV2 and MiniLM", "float32", BOTH, "Common models"),
    Comparison("architectures", "ten other image models", "float32", BOTH, "Other image models"),
    Comparison("others", "six vision, text and speech models", "float32", ORT),
    Comparison("bfloat16", "ResNets, MobileNetV2 and MiniLM", "bfloat16", "OpenVINO"),
    Comparison("int8", "their quantised files", "int8", BOTH, "Quantised models"),
    Comparison(
        "int8_no_vnni", "the same, without VNNI", "int8", BOTH, "Quantised models without VNNI"
    ),
    Comparison(
        "new_lengths", "text of a new length each time", "float32 or int8", ORT, "New lengths"
    ),
    Comparison("decoding", "language models, for each token", "float32 or int4", ORT),
    Comparison("trees", "tree ensembles", "float32", ORT),
    Comparison("programs", "five Python packages, unchanged", "float32", ORT),
    Comparison("eager", "single operations on tensors", "float32", "NumPy and PyTorch"),
    Comparison("training", "training a small network", "float32", "PyTorch"),
]


def _rows(table: manual.Table) -> list[dict[str, str]]:
    return [row for row in table.rows if row.get("model") != APART]


def _range(comparison: Comparison, table: manual.Table) -> Bar:
    rows = _rows(table)
    values = [float(cell) for row in rows for name, cell in row.items() if "speed-up" in name]
    # A table that has only the ends of ranges gives no mean.
    means = [float(row[name]) for row in rows for name in MEANS if name in row]
    mean = statistics.geometric_mean(means) if means else None
    note = f"{comparison.precision} on {table.cpu}"
    return Bar(comparison.work, (min(values), max(values)), mean, note)


def _bars(table: manual.Table) -> list[Bar]:
    def label(row: dict[str, str]) -> str:
        threads = row.get("threads")
        return row["model"] + (f", {threads} thread{'s' * (threads != '1')}" if threads else "")

    return [Bar(label(row), (float(row["speed-up"]),)) for row in _rows(table)]


def _save(name: str, title: str, bars: list[Bar]) -> None:
    (manual.DOCS / f"{name}.svg").write_text(draw(title, bars), "utf-8")


def update() -> None:
    ranges = []
    summary = [["work", "precision", "CPU", "beside", "lowest", "geometric mean", "highest"]]
    for each in COMPARISONS:
        table = manual.read(each.table)
        if each.chart:
            _save(
                each.table,
                f"{each.chart}: speed-up in {each.precision} on {table.cpu}",
                _bars(table),
            )
        ranges.append(bar := _range(each, table))
        figures = [f"{x:.2f}" if x else "" for x in [bar.ends[0], bar.mean, bar.ends[-1]]]
        summary.append([each.work, each.precision, table.cpu, each.peers, *figures])
    _save("overview", "Speed-up over the faster peer: lowest, geometric mean and highest", ranges)
    manual.write("summary", manual.markdown(summary, cpu=None))


if __name__ == "__main__":
    update()
