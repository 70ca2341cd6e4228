"""Each driver call fails in turn. The doubles are in tests/c/double."""

import pytest
from support import BUILD, run, with_doubles

PROGRAM = BUILD / "tests/c/double/fail_in_turn"


@pytest.mark.parametrize("route", ["host", "staged"])
@pytest.mark.parametrize("api", ["gl", "vulkan"])
def test_with_an_imitation_of_cuda(api, route):
    assert int(run(PROGRAM, api, route, env=with_doubles())) > 20


@pytest.mark.gpu
@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    ("api", "route"), [("gl", "shared"), ("gl", "registered"), ("vulkan", "shared")]
)
def test_over_the_real_drivers(api, route):
    assert int(run(PROGRAM, api, route, env=with_doubles(real_cuda=True))) > 200
