"""The same tests run on the host route, on the simulated GPU with each Mesa, and on a real one."""

import os
import subprocess
import sys
import warnings

import pytest
from arrays import HAS_GPU, IS_REAL

import gpubaton as gb

SIMULATED = os.environ.get("GPUBATON_TEST_SIMULATED")


def pytest_collection_modifyitems(config, items):
    """zink has no windows. The lives of processes and the page's guards need no second run."""

    def belongs(item):
        if "GPUBATON_TEST_ARRAYS" in os.environ:
            return item.path.stem not in (
                "test_lives",
                "test_guards",
                "test_arguments",
                "test_manual",
            )
        if SIMULATED == "zink":
            return item.path.stem in ("test_pictures", "test_steering")
        if SIMULATED:
            return item.path.stem not in ("test_steering", "test_guards", "test_arguments")
        return HAS_GPU or not item.get_closest_marker("gpu")

    config.hook.pytest_deselected(items=[item for item in items if not belongs(item)])
    items[:] = filter(belongs, items)


@pytest.fixture(autouse=True)
def no_complaints(capfd):
    """The viewer writes to the job's stderr."""
    with warnings.catch_warnings():
        warnings.simplefilter("error" if IS_REAL else "ignore", gb.StagingWarning)
        yield
    said = "".join(capfd.readouterr())
    for sign in ("Traceback", "Validation Error", "Simulation Error"):
        assert sign not in said, said


@pytest.fixture
def show(request):
    """`gb.show` with the test's own name, on the page unless it says otherwise."""
    viewers = set()

    def show(array, name=request.node.name, **options):
        viewers.add(viewer := gb.show(array, name, **{"open": "page", **options}))
        return viewer

    yield show
    for viewer in viewers:
        viewer.close()


@pytest.fixture
def start(tmp_path):
    """Starts Python with some arguments, and kills it after the test."""
    started = []

    def start(*arguments, **environment):
        process = subprocess.Popen(
            [sys.executable, "-u", *arguments],
            env={**os.environ, **environment},
            cwd=tmp_path,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        with process:
            process.kill()
