"""Rows as Markdown tables and as a chart."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks import results
from benchmarks.harness import Row
from benchmarks.sections import MAIN, SECTIONS

HEADER = (
    "| work | first call | warm | MB | each peer's cost over ours, and the target |\n"
    "|---|--:|--:|--:|---|"
)
_ROOT = Path(__file__).parents[1]


def duration(value: float | None) -> str:
    """Seconds in a readable unit."""
    if value is None:
        return ""
    scale, unit = (1, "s") if value >= 0.9995 else (1e3, "ms") if value >= 9.995e-4 else (1e6, "µs")
    return f"{value * scale:.3g} {unit}"


def _ratio(value: float) -> str:
    return f"{value:.{2 if value < 2 else 1 if value < 10 else 0}f}"


def _cells(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _memory(row: Row) -> str:
    return "" if row.memory is None else f"{row.memory / 1e6:.1f}"


def _rivals(*rows: Row, targets: bool = True) -> str:
    """Each peer's ratio in each of the rows, the closest first. A missed target is bold."""
    found = []
    for runs in sorted(zip(*(row.rivals for row in rows), strict=True), key=lambda r: r[0][1]):
        name, target = runs[0][0], runs[0][2] if targets else 0
        ratios = (f"**{_ratio(r)}**" if r < target else _ratio(r) for _, r, _ in runs)
        found.append(f"{name} {' / '.join(ratios)}" + f" ({target:.3g})" * bool(target))
    return "; ".join(found)


def line(row: Row) -> str:
    """One line under `HEADER`."""
    return _cells(row.work, duration(row.first), duration(row.warm), _memory(row), _rivals(row))


def _pairs(names: Iterable[str], isa: str, cores: int) -> list[tuple[Row, Row]]:
    """Each row on one core and on all."""
    runs = ([row for name in names for row in results.rows(name, isa, n)] for n in (1, cores))
    return list(zip(*runs, strict=True))


def table(names: Sequence[str], isa: str, cores: int, targets: bool = True) -> str:
    """The rows of these benchmarks, with every peer. Targets are not for the manual."""
    both = f"1 / {cores} threads"
    ratios = f"peer's time over ours, {both}" + " (target)" * targets
    lines = [
        _cells("work", "first call", f"warm, {both}", "MB", ratios),
        "|---|--:|--:|--:|---|",
    ]
    for one, row in _pairs(names, isa, cores):
        warm = f"{duration(one.warm)} / {duration(row.warm)}" if row.warm else ""
        rivals = _rivals(one, row, targets=targets)
        lines.append(_cells(row.work, duration(row.first), warm, _memory(row), rivals))
    return "\n".join(lines)


def narrower_table(names: Sequence[str]) -> str:
    """Our times on one thread, with AVX-512 and with AVX2."""
    lines = [_cells("work, on one thread", "AVX-512", "AVX2"), "|---|--:|--:|"]
    for name in names:
        for rows in zip(*(results.rows(name, isa, 1) for isa in ("avx512", "avx2")), strict=True):
            lines.append(_cells(rows[0].work, *(duration(r.warm or r.first) for r in rows)))
    return "\n".join(lines)


def _closest(row: Row) -> tuple[str, float]:
    others = (rival for rival in row.rivals if not rival[0].startswith("own"))
    return min(others, key=lambda rival: rival[1])[:2]


def _worst_of_each_job(isa: str, cores: int) -> list[tuple[Row, Row]]:
    """For each main benchmark, the row in which we do worst on one thread."""
    return [min(_pairs([name], isa, cores), key=lambda rows: _closest(rows[0])[1]) for name in MAIN]


def _verdict(row: Row) -> str:
    name, ratio = _closest(row)
    if 0.95 < ratio < 1.05:
        return f"level with {name}"
    factor, word = (ratio, "faster") if ratio > 1 else (1 / ratio, "**slower**")
    return f"{factor:.{1 if factor < 10 else 0}f}\N{MULTIPLICATION SIGN} {word} than {name}"


def _summary(pairs: list[tuple[Row, Row]], cores: int) -> str:
    lines = [_cells("work", "on 1 thread", f"on {cores} threads"), "|---|---|---|"]
    return "\n".join(lines + [_cells(rows[0].work, *map(_verdict, rows)) for rows in pairs])


def _chart(pairs: list[tuple[Row, Row]], cores: int) -> Figure:
    figure = Figure(figsize=(10, 1 + 0.42 * len(pairs)), layout="constrained")
    ax, places = figure.subplots(), np.arange(len(pairs))
    for i, label in enumerate(("1 thread", f"{cores} threads")):
        names, ratios = zip(*(_closest(rows[i]) for rows in pairs), strict=True)
        bars = ax.barh(places + 0.4 * i - 0.2, np.subtract(ratios, 1), 0.38, left=1, label=label)
        ax.bar_label(bars, [name.replace("`", "") for name in names], padding=3, fontsize=8)
    ax.set_yticks(places, [rows[0].work.replace("`", "") for rows in pairs], fontsize=9)
    ax.set(xscale="log", xlim=(0.1, 1000), ylim=(len(pairs) - 0.4, -0.6))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set_title("Speed-up over the closest peer")
    ax.grid(True, axis="x", alpha=0.3)
    ax.legend(loc="upper right")
    return figure


def _replace(page: str, *blocks: str) -> None:
    path, between = _ROOT / page, r"(?<=<!-- results -->\n).*(?=<!-- end of results -->)"
    text = "\n" + "\n\n".join(blocks) + "\n\n"
    path.write_text(re.sub(between, lambda _: text, path.read_text(), flags=re.DOTALL))


def publish(isa: str, cores: int) -> None:
    """Rewrites the tables and the chart in the docs and the README."""
    tables = {title: table(names, isa, cores, False) for title, names in SECTIONS.items()}
    setting = textwrap.fill(results.setting(isa, cores), 100, break_on_hyphens=False)
    main = [setting, tables.pop("Main jobs")]
    _replace("docs/benchmarks.md", *main, *([narrower_table(MAIN)] if isa == "avx512" else []))
    _replace("docs/all-benchmarks.md", *(f"## {title}\n\n{rows}" for title, rows in tables.items()))
    pairs = _worst_of_each_job(isa, cores)
    _replace("README.md", _summary(pairs, cores))
    _chart(pairs, cores).savefig(_ROOT / "docs" / "benchmarks.png", dpi=100)
