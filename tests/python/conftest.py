import gc
import os
import re

import numpy as np
import pytest
from support import ROUTES, Side

import gpubaton as gb

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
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
