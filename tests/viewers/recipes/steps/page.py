"""What the scripts share. Their first argument names the library of the arrays: cupy or torch."""

import ast
import importlib
import itertools
import re
import sys
from pathlib import Path
from types import ModuleType

import cupy
import numpy as np

import gpubaton as gb

PAGE = Path(__file__).resolve().parents[4] / "docs/recipes.md"
library = importlib.import_module(sys.argv[1])
_numbers = itertools.count()


def load(title, edit=lambda source: source):
    """Runs a section's program up to its last statement, the main loop, and gives that to call."""
    source = re.search(rf"^## {title}\n.*?^```python\n(.*?)^```", PAGE.read_text(), re.S | re.M)[1]
    *start, loop = ast.parse(edit(source)).body
    recipe = ModuleType("recipe")

    def execute(statements):
        exec(compile(ast.Module(statements, []), title, "exec"), vars(recipe))

    execute(start)
    return recipe, lambda: execute([loop])


def to_gpu(array):
    return library.from_dlpack(cupy.asarray(array))


def to_host(array):
    return cupy.from_dlpack(array).get()


def to_rgba(array):
    """The bytes that a toolkit's own upload takes, from RGB floats on the GPU."""
    rgb = np.rint(to_host(array) * 255).astype("uint8")
    return np.dstack([rgb, np.full(rgb.shape[:2], 255, "uint8")])


def record(step, ours, host, **more):
    host_bytes = gb.stats().host_bytes_copied
    np.savez(f"{next(_numbers)}-{step}.npz", ours=ours, host=host, host_bytes=host_bytes, **more)
