"""Freeing drawable memory waits for all work, and leaves a graph capture alone."""

import pytest
from support import slow_fill

import gpubaton as gb

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("non_blocking", [True, False])
def test_a_free_during_a_capture_waits_and_breaks_nothing(non_blocking):
    import cupy

    busy, captured = (
        cupy.cuda.Stream(non_blocking=True),
        cupy.cuda.Stream(non_blocking=non_blocking),
    )
    result, keeps_the_block = cupy.zeros(4, "int32"), gb.allocators.empty(4, "int32")
    slow_fill(result, 1, 0)
    result.get()
    freed = gb.allocators.empty(4, "int32")
    address, array = freed.ptr, cupy.from_dlpack(freed)
    with busy:
        slow_fill(array, 5, 300_000)
    with captured:
        captured.begin_capture()
        slow_fill(result, 2, 0)
        del array, freed  # as a framework's pool drops a block
        graph = captured.end_capture()
        again = gb.allocators.empty(4, "int32")
        again.fill(6)
        graph.launch()
        assert (again.ptr, result.tolist()) == (address, [2] * 4)
    busy.synchronize()
    assert cupy.from_dlpack(again).tolist() == [6] * 4  # the late kernel did not land in it
    keeps_the_block.close()
