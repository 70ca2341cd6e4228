"""Each driver call fails in turn. The doubles are in tests/c/double."""

import re
import subprocess

import pytest
from support import BUILD, with_doubles, with_needs


def failures_tried(api, route, **options):
    command = [BUILD / "tests/c/double/fail_in_turn", api, route]
    done = subprocess.run(command, capture_output=True, text=True, env=with_doubles(**options))
    # The call that was made to fail may be the very one that orders a destruction.
    undoing = "cuDestroyExternalSemaphore|cuGraphicsUnmapResources|cuMemHostUnregister"
    printed = re.sub(f"Simulation Error: ({undoing}) is not ordered .*\n", "", done.stderr)
    assert (done.returncode, printed) == (0, "")
    return int(done.stdout)


@pytest.mark.parametrize("route", ["host", "staged"])
@pytest.mark.parametrize("api", ["gl", "vulkan"])
def test_routes_through_the_host(api, route):
    assert failures_tried(api, route) > 20


@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    "name", [*map(with_needs, ["gl-shared", "gl-registered", "vulkan-shared"])]
)
def test_routes_on_the_gpu(name):
    assert failures_tried(*name.split("-"), real_cuda=True) > 200
