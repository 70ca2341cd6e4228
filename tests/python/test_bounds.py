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


@on_routes("gl-host$|vulkan-shared")
def test_frames_of_every_size_leave_few_blocks(side):
    image, device = side.image((256, 1024, 4)), side.graphics.device
    gb.pinned.trim(device=device)
    for height in range(4, 257, 4):
        image.write(np.full((height, 1024, 4), height - 1, "uint8"), region=np.s_[:height])
        assert image.download()[0, 0, 0] == height - 1
    assert gb.pinned.stats(device).idle_bytes <= 4 * image.download().nbytes


@on_routes("vulkan-shared")
def test_a_frame_that_just_fits_the_pool_is_written(side):
    buffer, device = side.buffer(1100, "uint64"), side.graphics.device
    gb.pinned.set_limit(gb.pinned.stats(device).used_bytes + 10_000, device=device)
    try:
        buffer.write(np.arange(1100, dtype="uint64"))
    finally:
        gb.pinned.set_limit(None, device=device)
    assert buffer.download().tolist() == list(range(1100))
