"""The tests that vispy ships, with our visuals in the place of its own."""

import re

import pytest
from support import run_python

PROGRAM = """
import functools, pathlib, sys
import pytest, vispy
vispy.use("egl", "gl+")
from vispy import scene, testing
from vispy.testing import _testing, image_tester
import gpubaton.vispy as ours

for name in set(ours.__all__) & set(dir(scene.visuals)):
    setattr(scene.visuals, name, getattr(ours, name))
    setattr(scene, name, getattr(ours, name))
_testing.has_application = lambda *arguments, **options: (True, "egl")
_testing.garbage_collect = lambda test: test
testing.TestingCanvas = functools.partial(testing.TestingCanvas, decorate=True)

def needs_a_download(*arguments, **options):
    pytest.skip("its picture is not shipped")

image_tester.assert_image_approved = needs_a_download
root = pathlib.Path(vispy.__file__).parent
files = [str(path) for pattern in sys.argv[2:] for path in root.glob(pattern)]
options = ["-q", "--tb=short", "-c", "/dev/null", "-p", "no:cacheprovider", "-W", "ignore"]
sys.exit(pytest.main([*options, "--rootdir", str(root), "-k", sys.argv[1], *files]))
"""
LEFT_OUT = [
    "set_data_different_dtype",  # these expect an error for data that ours take
    "test_image_nan[",  # these fail with vispy's own Image too, which has no working bad_color
    # Slow, and test_vispy_pictures.py compares the same with vispy's own:
    "clims_and_gamma",
    "render_methods",
    "shading_filter_colors",
]
FILES = [
    *(f"visuals/tests/test_{name}.py" for name in ("mesh", "markers", "image*", "volume")),
    "visuals/filters/tests/test_primitive_picking*.py",
    "scene/tests/test_visuals.py",
]


@pytest.mark.checkout
def test_with_ours_swapped_in():
    printed = run_python("-c", PROGRAM, f"not ({' or '.join(LEFT_OUT)})", *FILES)
    assert int(re.search(r"(\d+) passed", printed)[1]) >= 60
