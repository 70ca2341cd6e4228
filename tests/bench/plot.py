"""Draws docs/rings.svg from the table of rings in docs/performance.md."""

import re
from pathlib import Path

from matplotlib import pyplot

DOCS = Path(__file__).resolve().parents[2] / "docs"
section = (DOCS / "performance.md").read_text().split("## Rings")[1].split("\n## ")[0]
header, _, *rows = (line.strip("| ").split(" | ") for line in re.findall(r"^\|.*", section, re.M))
slots = [int(title.split()[0]) for title in header[1:]]

pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gpubaton"})
figure, axes = pyplot.subplots(figsize=(6.4, 3.4), layout="constrained")
for (name, *cells), style in zip(rows, ("s-", "o-", "x--", "+:", "^-."), strict=True):
    points = [(count, 1e6 / float(us)) for count, us in zip(slots, cells, strict=True) if us != "-"]
    axes.plot(*zip(*points, strict=True), style, label=name)
axes.set(xlabel="Slots in the ring", ylabel="Frames a second", xticks=slots, ylim=0)
axes.legend(frameon=False)
figure.savefig(DOCS / "rings.svg", metadata={"Date": None, "Creator": None})
