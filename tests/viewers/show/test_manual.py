"""The README's example and the manual's, as they stand."""

import re
from pathlib import Path

import numpy as np
from arrays import HAS_GPU
from cases import HEIGHT, WIDTH, eventually
from desktop import Window
from PIL import ImageGrab

ROOT = Path(__file__).parents[3]


def example_of(page):
    source = re.search(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)[1]
    return source if HAS_GPU else source.replace("import cupy\n", "import numpy as cupy\n")


def test_the_readmes_example_moves(start):
    job = start("-c", example_of("README.md"))
    Window("waves")
    seen = set()

    def has_moved():
        picture = np.array(ImageGrab.grab((0, 0, WIDTH, HEIGHT)))
        if (picture == (253, 231, 37)).all(axis=2).any():  # the end of viridis
            seen.add(picture.tobytes())
        assert len(seen) > 2

    eventually(has_moved)
    assert job.poll() is None


def test_the_manuals_example_has_four_windows(start):
    job = start("-c", example_of("docs/show.md"))
    windows = [Window(name) for name in ("cloud", "volume", "batch", "output")]
    assert job.poll() is None

    def is_drawn():
        assert np.array(ImageGrab.grab((0, 0, WIDTH, HEIGHT))).std() > 50

    eventually(is_drawn)
    windows[-1].close()
    assert "Warning: the view" not in job.communicate()[0]
    assert job.returncode == 0
