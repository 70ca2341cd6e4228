"""Allocating and dropping 4 MiB of pinned memory from Python, beside the other pools."""

import statistics
import timeit

import cupy
import torch

import gpubaton as gb

SIZE = 4 << 20
WAYS = {
    "PyTorch": lambda: torch.empty(SIZE, dtype=torch.uint8, pin_memory=True),
    "CuPy": lambda: cupy.cuda.alloc_pinned_memory(SIZE),
    "gpubaton": lambda: gb.pinned.empty(SIZE, "uint8"),
}

times = {name: [] for name in WAYS}
for _ in range(9):
    for name, way in WAYS.items():
        times[name].append(timeit.timeit(way, number=20_000) / 20_000 * 1e6)
for name, rounds in times.items():
    print(f"{name:10} {statistics.median(rounds):5.2f} us")
