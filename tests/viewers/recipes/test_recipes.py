"""Each program of docs/recipes.md runs in a new process, where a script of steps/ drives it."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

STRICT = bool(os.environ.get("GPUBATON_TEST_STRICT"))


@pytest.fixture(params=["cupy", "torch"] if STRICT else ["cupy"])
def run(request, tmp_path):
    """Gives, for each step, the recipe's picture and the host way's."""

    def run(script, *arguments, platform="glx"):
        path = Path(__file__).parent / "steps" / script
        done = subprocess.run(
            [sys.executable, path, request.param, *arguments],
            cwd=tmp_path,
            env={**os.environ, "MUJOCO_GL": platform, "PYOPENGL_PLATFORM": platform},
            capture_output=True,
            text=True,
            timeout=100,
        )
        output = done.stdout + done.stderr
        assert done.returncode == 0, output
        for complaint in ("Traceback", "Simulation Error", "ERR|", "QOpenGL"):  # VTK's and Qt's
            assert complaint not in output, output
        steps = {path.stem: dict(np.load(path)) for path in sorted(tmp_path.glob("*.npz"))}
        if STRICT:
            assert not any(step["host_bytes"] for step in steps.values())
            assert "StagingWarning" not in output, output
        return {name.partition("-")[2]: step for name, step in steps.items()}

    return run


def check_pictures(steps, names):
    """Each equals the host way's, shows something, and differs from the one before."""
    assert list(steps) == names
    last = None
    for name, step in steps.items():
        ours, host = step["ours"].astype(int), step["host"].astype(int)
        assert ours.shape == host.shape, name
        assert np.abs(ours - host).max() <= 1, name
        assert host[..., :3].std() > 10, name
        assert not np.array_equal(host, last), name
        last = host


@pytest.mark.parametrize(("sharing", "contexts"), [("shared", 1), ("unshared", 3)])
def test_qt(run, sharing, contexts):
    steps = run("drive_qt.py", sharing)
    check_pictures(steps, ["fill", "update", "resize", "float", "update afloat", "dock"])
    assert steps["resize"]["ours"].shape != steps["update"]["ours"].shape
    assert steps["dock"]["contexts"] == contexts


def test_vtk(run):
    steps = run("drive_vtk.py")
    changes = ["colour", "modified", "moved again", "more points"]
    check_pictures(steps, ["fill", "update", "resize", *changes])
    assert steps["resize"]["ours"].shape != steps["update"]["ours"].shape


def test_imgui(run):
    steps = run("drive_imgui.py")
    check_pictures(steps, ["fill", "update", "resize"])
    assert steps["resize"]["ours"].shape != steps["update"]["ours"].shape


@pytest.mark.parametrize("samples", [0, 4])
def test_mujoco(run, samples):
    steps = run("drive_mujoco.py", str(samples), platform="egl")
    check_pictures(steps, ["fill", "update", "resize"])
    assert steps["resize"]["ours"].shape != steps["update"]["ours"].shape
    for step in steps.values():
        assert step["handoffs"] == 1
        assert np.ptp(step["host_depth"]) > 1
        np.testing.assert_allclose(step["depth"], step["host_depth"], rtol=1e-4)
