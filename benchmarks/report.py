"""Rows as a Markdown table and as a chart."""

import re
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.harness import Row

HEADER = (
    "| work | first call | warm | MB | copies | each peer's cost over ours, and the target |\n"
    "|---|--:|--:|--:|--:|---|"
)
_DOCS = Path(__file__).parents[1] / "docs"


def duration(value: float | None) -> str:
    """Seconds in a readable unit."""
    if value is None:
        return ""
    scale, unit = (1, "s") if value >= 0.9995 else (1e3, "ms") if value >= 9.995e-4 else (1e6, "µs")
    return f"{value * scale:.3g} {unit}"


def line(row: Row) -> str:
    """One line of the table, with the closest rival first."""
    rivals = []
    for name, ratio, target in sorted(row.rivals, key=lambda rival: rival[1]):
        aim = f" (**missed** {target:.3g})" if ratio < target else f" ({target:.3g})"
        rivals.append(f"{name} {ratio:.{2 if ratio < 10 else 0}f}" + aim * bool(target))
    memory = "" if row.memory is None else f"{row.memory / 1e6:.1f}"
    copies = "" if row.copies is None else f"{row.copies:.{int(row.copies < 10)}f}"
    cells = row.work, duration(row.first), duration(row.warm), memory, copies, "; ".join(rivals)
    return f"| {' | '.join(cells)} |"


def publish(table: str, rows: list[Row]) -> None:
    """Replaces the table and the chart of docs/benchmarks.md."""
    page = _DOCS / "benchmarks.md"
    between = r"(?<=<!-- table -->\n).*(?=<!-- end of table -->)"
    page.write_text(re.sub(between, lambda _: table + "\n", page.read_text(), flags=re.DOTALL))

    peers = [(row.work, [r for r in row.rivals if not r[0].startswith("own")]) for row in rows]
    shown = [
        (work, *min(rivals, key=lambda rival: rival[1])[:2]) for work, rivals in peers if rivals
    ]
    works, names, ratios = zip(*shown, strict=True)
    figure = Figure(figsize=(11, 1 + 0.19 * len(shown)), layout="constrained")
    ax = figure.subplots()
    colours = ["C0" if ratio >= 1 else "C3" for ratio in ratios]
    bars = ax.barh(range(len(shown)), [r - 1 for r in ratios], left=1, color=colours)
    ax.bar_label(bars, [name.replace("`", "") for name in names], padding=3, fontsize=7)
    ax.set_yticks(range(len(shown)), [work.replace("`", "") for work in works], fontsize=7)
    ax.set(xscale="log", xlim=(min(ratios) / 4, max(ratios) * 4), ylim=(len(shown), -1))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set_title("Speed-up over the fastest peer")
    ax.grid(True, axis="x", alpha=0.3)
    figure.savefig(_DOCS / "benchmarks.png", dpi=100)
