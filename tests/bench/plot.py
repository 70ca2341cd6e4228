"""Draws frames.svg from the table that bench_work.py printed into docs/performance.md."""

import re
from pathlib import Path

from matplotlib import pyplot

DOCS = Path(__file__).resolve().parents[2] / "docs"
manual = (DOCS / "performance.md").read_text()
table = re.search(r"^#+ A frame with real work$.*?^(\|.*?\|)\n(?!\|)", manual, re.M | re.S)[1]
header, _, *rows = (line.strip("| ").split(" | ") for line in table.splitlines())
ways = header[3:]
colours = ["#2a78b5" if "gpubaton" in way else "#a0a0a0" for way in ways]

pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gpubaton", "font.size": 9})
figure, panels = pyplot.subplots(1, len(rows), figsize=(9, 2.4), sharey=True, layout="constrained")
for axes, (points, *cells) in zip(panels, rows, strict=True):
    kernel, draw, *times = (float(cell.replace(",", "")) / 1000 for cell in cells)
    axes.bar_label(axes.barh(ways, times, color=colours), fmt="%.2f", padding=2)
    axes.set(title=f"{points} points\n{kernel + draw:.2f} ms of work", xticks=[])
    axes.set_xlim(0, 1.3 * max(times))
    axes.spines[["top", "right", "bottom"]].set_visible(False)
panels[0].invert_yaxis()
figure.supxlabel("Milliseconds a frame; shorter is better")
figure.savefig(DOCS / "pictures/frames.svg", metadata={"Date": None, "Creator": None})
