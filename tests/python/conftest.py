import gc
import importlib
import os
import re

import numpy as np
import pytest
from support import ROUTES, Side

import gpubaton as gb

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
if not gb.Device.count():
    os.environ.setdefault("EGL_PLATFORM", "surfaceless")  # for vispy, on Mesa with no display
if not hasattr(np, "row_stack"):  # numba-cuda still looks for it, and NumPy 2.5 has dropped it
    np.row_stack = np.vstack


def pytest_collection_modifyitems(config, items):
    if os.environ.get("GPUBATON_TEST_BUNDLE"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("checkout")])
        items[:] = [item for item in items if not item.get_closest_marker("checkout")]
    if not gb.Device.count():
        for item in items:
            if item.get_closest_marker("gpu"):
                item.add_marker(pytest.mark.skip(reason="needs a CUDA GPU"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("GPUBATON_TEST_STRICT"):
        report.outcome = "failed"
        report.longrepr = f"a strict run skips nothing: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _no_validation_message(capfd):
    yield
    gc.collect(1)
    printed = "".join(capfd.readouterr())
    assert not re.search("Validation (Error|Warning|Performance)", printed), printed


@pytest.fixture(scope="session")
def sides():
    """Opens each route once, since a Vulkan device takes a while."""
    opened = {}

    def get(name):
        if name not in opened:
            opened[name] = Side(name)
        opened[name].make_current()
        return opened[name]

    return get


@pytest.fixture(params=ROUTES)
def side(request, sides):
    """Every route in turn. `on_routes` narrows it."""
    return sides(request.param)


_FLAVOURS = ["shared-cupy", "shared-torch", "shared-numpy", "registered-cupy", "staged-cupy"]


@pytest.fixture(
    params=["host-numpy", *(pytest.param(one, marks=pytest.mark.gpu) for one in _FLAVOURS)]
)
def twins(request, sides):
    """A canvas of vispy's own visuals beside one of ours, for a route and an array library."""
    if "shared" in request.param:
        sides("gl-shared")  # keeps the Vulkan device that allocates, which is slow to make
    made = importlib.import_module("vispy_support").Twins(request.param)
    yield made
    made.close()
