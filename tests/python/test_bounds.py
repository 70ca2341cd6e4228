"""What gpubaton holds does not grow with the calls that were made."""

import os

from support import on_routes, slow_fill


@on_routes("shared")
def test_passing_streams_leave_few_descriptors(side):
    buffer, cupy = side.buffer(1), side.xp
    with buffer.acquire() as view:
        array = cupy.from_dlpack(view)
        slow_fill(array, 0, 1_000_000)
    before = len(os.listdir("/proc/self/fd"))
    for value in range(300):
        with cupy.cuda.Stream(non_blocking=True), buffer.acquire():
            slow_fill(array, value, 0)
    assert len(os.listdir("/proc/self/fd")) - before < 100
    assert buffer.download().tolist() == [299]
