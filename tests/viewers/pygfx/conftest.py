"""The same tests run with NumPy on the host route, and with CuPy on a real or simulated GPU."""

import os

import pytest

import gpubaton.pygfx as gp

os.environ["RENDERCANVAS_FORCE_OFFSCREEN"] = "1"  # the test with a window names its toolkit
gp.enable()


@pytest.fixture(autouse=True)
def no_complaints(capfd, caplog):
    """The Vulkan layers print their findings, and wgpu logs those that it is told."""
    yield
    said = "".join(capfd.readouterr()) + "".join(r.getMessage() for r in caplog.get_records("call"))
    for sign in ("Validation Error", "VUID-", "Simulation Error"):
        assert sign not in said, said
