"""`enable` in a new process, and the manual's example."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[3] / "docs/napari.md"
TRY = """
import gpubaton.napari
try:
    gpubaton.napari.enable()
except gpubaton.Error as error:
    print(type(error).__name__, error)
"""


def run(source):
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Simulation Error" not in done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ("import sys; sys.modules['napari'] = None", r"UnavailableError.*gpubaton\[napari\]"),
        ("import sys; sys.modules['qtpy'] = None", "UnavailableError.*no Qt"),
        ("import napari; napari.__version__ = '0.9.2'", r"UnsupportedError.*0\.10\.x.*0\.9\.2"),
        ("import napari; napari.__version__ = '0.11.0'", r"UnsupportedError.*0\.10\.x.*0\.11\.0"),
    ],
)
def test_a_clear_error(setup, message):
    assert re.match(message, run(setup + TRY))


def test_nothing_is_replaced_if_a_private_name_is_missing():
    setup = (
        "from napari.layers import Labels; paint = Labels.paint\n"
        "from napari._vispy.layers.labels import VispyLabelsLayer\n"
        "del VispyLabelsLayer._on_partial_labels_update"
    )
    printed = run(setup + TRY + "assert Labels.paint is paint")
    assert re.match("UnsupportedError.*_on_partial_labels_update", printed)


def test_the_example_of_the_manual():
    source = "\n".join(re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.S | re.M))
    look = "print(viewer.screenshot(flash=False)[..., :3].std()); viewer.close()"
    assert float(run(source.replace("napari.run()", look))) > 10
