"""When a ring keeps compute in step with the draws.

On the simulated GPU a kernel's length moves the GPU's clock and takes no real time, and a draw runs
only if something waits for it. So these tests see the order, and depend on no speed.
"""

import pytest
from support import on_routes, opengl, slow_fill

import gpubaton as gb

SHORT, LONG = 1_000, 4_000  # microseconds
MINUTE = 60_000_000
gl_shared = on_routes("gl-shared")


class Frames:
    """Compute fills a slot with the frame's number, and a draw copies that to a log."""

    def __init__(self, side):
        self.side, self.stream = side, side.xp.cuda.Stream(non_blocking=True)
        self.ring = gb.Ring([side.buffer(4) for _ in range(3)])
        self.log, self.count, self.drawn = side.buffer(1000), 0, None

    def compute(self, microseconds):
        self.count += 1
        with self.stream, self.ring.acquire() as view:
            slow_fill(view.asarray(self.side.xp), self.count, microseconds)

    def draw(self, also):
        with self.ring.use() as frame:
            also()
            self.drawn = frame.slot

            at = 4 * (frame.number - 1)
            opengl().glCopyNamedBufferSubData(frame.slot.name, self.log.name, 12, at, 4)

    def burst(self, microseconds, also=lambda: None, first=MINUTE):
        """The first frame lets the host get far ahead. Gives whether the last was in step."""
        for length in (first, *[microseconds] * 14):
            self.compute(length)
            self.draw(also)
        self.compute(microseconds)
        self.stream.synchronize()
        try:
            self.drawn.wait(0)
            in_step = True
        except gb.WaitTimeoutError:
            in_step = False
        self.draw(also)
        opengl().glFinish()
        gb.wait(*self.ring.slots)
        return in_step

    def are_all_right(self):
        return self.log.download()[: self.count].tolist() == list(range(1, self.count + 1))


@pytest.mark.simulated
@gl_shared
def test_only_long_frames_go_in_step(side):
    frames = Frames(side)
    assert [frames.burst(SHORT) for _ in range(3)] == [False] * 3
    assert [frames.burst(LONG) for _ in range(6)][-3:] == [True] * 3
    assert [frames.burst(SHORT) for _ in range(3)] == [True, False, False]
    assert frames.are_all_right()


@pytest.mark.simulated
@gl_shared
def test_work_that_overlaps_the_draws_is_left_to(side):
    frames, other = Frames(side), side.buffer(4)
    stream = side.xp.cuda.Stream(non_blocking=True)

    def slow_draw():
        with stream, other.acquire() as view:
            slow_fill(view.asarray(side.xp), 0, LONG)

    assert [frames.burst(LONG, slow_draw) for _ in range(5)] == [False, True, False, False, False]
    assert frames.are_all_right()


@pytest.mark.simulated
@gl_shared
def test_a_host_that_waits_for_each_draw_ends_it(side):
    frames = Frames(side)
    assert [frames.burst(LONG) for _ in range(2)] == [False, True]
    for _ in range(12):
        frames.compute(LONG)
        frames.draw(lambda: None)
        frames.drawn.wait()
    assert not frames.burst(LONG)


@gl_shared
def test_no_frame_is_lost_as_the_pace_changes(side):
    frames = Frames(side)
    for microseconds in (LONG, LONG, LONG, 10, 10, LONG):
        frames.burst(microseconds, first=microseconds)
    assert frames.are_all_right()
