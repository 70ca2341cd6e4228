"""Long runs. Without a GPU they are short, and only keep the program working."""

import os
import shutil
import subprocess

import pytest
from support import BUILD, run

import gpubaton as gb

pytestmark = pytest.mark.timeout(1800)


def soak(*counts):
    done = subprocess.run(
        [BUILD / "tests/c/soak", *map(str, counts)],
        capture_output=True,
        text=True,
        env={**os.environ, "VK_INSTANCE_LAYERS": ""},
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_hand_offs_and_cycles():
    counts = (1_000_000, 2000) if gb.Device.count() else (10_000, 100)
    assert soak(*counts).count("descriptors") == 11


@pytest.mark.hardware
@pytest.mark.parametrize("suite", ["contract", "images", "memory"])
def test_compute_sanitizer(suite):
    tool = shutil.which("compute-sanitizer") or "/usr/local/cuda/bin/compute-sanitizer"
    # The suites make calls that CUDA must refuse, so its error codes are no finding.
    options = "--report-api-errors=no", "--error-exitcode=1"
    assert "ERROR SUMMARY: 0 errors" in run(
        "sh", "-c", '"$@" 2>&1', "-", tool, *options, BUILD / f"tests/c/test_{suite}"
    )
