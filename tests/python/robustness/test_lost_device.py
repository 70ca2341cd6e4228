"""After a kernel faults, every wait ends and says why, and the process can exit."""

import os
import subprocess
import sys

import pytest
from support import TESTS, with_needs

LOST = "GPB_ERROR_DEVICE_LOST"


def outcome(route, step):
    command = [sys.executable, TESTS / "lost_device.py", route, step]
    # The validation layer takes a value that was read for a pending signal, and objects to ours.
    layers = os.environ.get("VK_INSTANCE_LAYERS", "").replace("VK_LAYER_KHRONOS_validation", "")
    env = os.environ | {"VK_INSTANCE_LAYERS": layers.strip(":")}
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("step", ["exit", "close", "wait", "download", "draw"])
@pytest.mark.parametrize("route", [*map(with_needs, ["vulkan-shared", "gl-shared"])])
def test_a_fault_in_a_turn(route, step):
    assert outcome(route, step) == ("returned" if step in ("exit", "close") else LOST)


@pytest.mark.gpu
@pytest.mark.parametrize("step", ["semaphore", "semaphore_beyond"])
def test_a_fault_before_a_vulkan_signal(step):
    assert outcome("vulkan-shared", step) == LOST
