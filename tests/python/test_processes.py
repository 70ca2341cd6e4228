"""Buffers, images and rings that two processes have."""

import multiprocessing
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import peers
import pytest
from support import on_routes, pattern

import gpubaton as gb

WORDS = 4096
zero_copy_and_host = on_routes("-(shared|host)$")
gl_only = on_routes("gl-(shared|host)$")
signals = pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["kill", "stop"])


@pytest.fixture
def spawn():
    started = []
    yield lambda: started.append(peers.Peer()) or started[-1]
    for peer in started:
        peer.end()


def make_ring(side, mode, slots=3):
    return gb.Ring([side.buffer(WORDS) for _ in range(slots)], mode)


def produce(ring, values, timeout=10):
    for value in values:
        with ring.acquire(timeout=timeout) as view:
            peers.fill(view, value)


def shown(ring, timeout):
    with ring.use(timeout) as frame:
        return frame and (frame.number, set(frame.slot.download().tolist()))


def assert_the_gpu_runs(side):
    buffer = side.buffer(4)
    buffer.fill(3)
    buffer.wait(timeout=20)
    if side.on_gpu:
        side.xp.cuda.runtime.deviceSynchronize()


@pytest.mark.gl
@on_routes("-(shared|staged|host|registered)$")
def test_a_ring_in_both_directions(side, spawn):
    peer, numbers = spawn(), range(1, 21)
    ring = make_ring(side, "every")
    assert peer("open", ring) == "Ring"
    peer.tell("produce", numbers, 15_000)  # longer than the GPU lets one process run
    assert [shown(ring, 10) for _ in numbers] == [(n, {n}) for n in numbers]
    peer.answer()
    with pytest.raises(gb.OwnershipError, match="other process that fills"):
        ring.acquire()
    peer("close")
    with pytest.raises(gb.PeerLostError, match="closed its end"):
        ring.use()

    ring = make_ring(side, "every")
    other = "vulkan" if side.api == "gl" and side.route != "registered" else "gl"
    produce(ring, [1])  # a frame from before it was sent
    peer("open", ring.parcel(), other, side.route)
    peer.tell("draw", 20)
    produce(ring, numbers[1:])
    assert peer.answer() == [(n, {n}) for n in numbers]


@zero_copy_and_host
def test_a_buffer_goes_back_and_forth(side, spawn):
    peer, buffer = spawn(), side.buffer(WORDS)
    buffer.upload(np.full(WORDS, 1, "int32"))
    peer("open", buffer, side.api, side.route)
    before = gb.stats()
    for value in (1, 3, 5):
        assert (peer("download") == value).all()
        peer("produce", [value + 1], 20_000)
        with side.graphics.use(buffer):
            assert (buffer.download() == value + 1).all()
        with buffer.acquire() as view:
            peers.fill(view, value + 2, 20_000)
    if side.route == "shared":
        assert gb.stats().host_bytes_copied - before.host_bytes_copied == 3 * buffer.nbytes
    with pytest.raises(gb.UnsupportedError, match="keeps its shape"):
        buffer.resize(4)
    peer.tell("produce", range(10, 10**9), 100)  # it never pauses, and still we get our turns
    for _ in range(10):
        assert len(set(buffer.download().tolist())) == 1


@pytest.mark.gl
@on_routes("-shared")
def test_images(side, spawn):
    peer, ring = spawn(), gb.Ring([side.image((33, 70, 4)) for _ in range(2)])
    peer("open", ring)
    for seed in range(3):
        peer("write", pattern((33, 70, 4), "uint8", seed))
        with ring.use(10) as frame:
            assert np.array_equal(frame.slot.download(), pattern((33, 70, 4), "uint8", seed))
    image = side.image((5, 6, 7, 1), "float32")
    image.write(pattern((5, 6, 7), "float32"))
    peer("open", image, "gl")
    assert np.array_equal(peer("download"), pattern((5, 6, 7, 1), "float32"))


@on_routes("vulkan-shared")
@pytest.mark.parametrize("shape", [(5, 6), (5, 6, 1)])
def test_an_image_arrives_with_its_own_shape(side, spawn, shape):
    peer, image = spawn(), side.image(shape)
    peer("open", image)
    assert peer("download").shape == shape


@on_routes("vulkan-shared")
def test_slots_that_differ_only_in_an_axis_of_one_channel_are_alike(side):
    with gb.Ring([side.image((5, 6)), side.image((5, 6, 1))]).parcel() as parcel:
        assert len(parcel.fds) == 5


@gl_only
def test_as_an_argument_and_through_a_queue(side):
    context = multiprocessing.get_context("spawn")
    first, second, queue = side.buffer(4), side.buffer(4), context.Queue()
    process = context.Process(target=peers.receive_as_argument, args=(first, queue))
    process.start()
    queue.put(second.parcel())
    process.join()
    assert (process.exitcode, first.download()[0], second.download()[0]) == (0, 7, 8)


@gl_only
@signals
@pytest.mark.parametrize("phase", ["opened", "between frames", "in a turn", "kernel running"])
def test_the_producer_is_hit(side, spawn, number, phase):
    peer = spawn()
    ring = make_ring(side, "newest")
    peer("open", ring)
    if phase != "opened":
        peer("produce", [1])
        assert shown(ring, 10) == (1, {1})
    if phase == "in a turn":
        peer("begin_to_produce", 2)
    if phase == "kernel running":
        peer("produce", [2], 1_000_000)
    peer.hit(number)
    try:
        for _ in range(3):
            assert shown(ring, 0.05) in (None, (1, {1}), (2, {2}))
        assert number == signal.SIGSTOP
    except gb.PeerLostError:
        assert number == signal.SIGKILL
    assert_the_gpu_runs(side)
    if number == signal.SIGKILL:
        peer = spawn()
        peer("open", ring)
        peer("produce", [9])
        assert shown(ring, 10)[1] == {9}


@gl_only
@signals
@pytest.mark.parametrize("phase", ["opened", "between frames", "in a turn", "draw running"])
def test_the_viewer_is_hit(side, spawn, number, phase):
    peer = spawn()
    ring = make_ring(side, "newest")
    produce(ring, [1])
    peer("open", ring, "gl", side.route)
    steps = {"between frames": ("draw", 1), "in a turn": ("begin_to_draw",)}
    if phase != "opened":
        peer(*steps.get(phase, ("queue_a_long_draw",)))
    peer.hit(number)
    produce(ring, range(2, 30), timeout=0)
    assert_the_gpu_runs(side)
    if number == signal.SIGKILL:
        peer = spawn()
        peer("open", ring, "gl", side.route)
        assert peer("draw", 1) == [(29, {29})]


@gl_only
def test_a_full_ring_and_a_held_buffer_report_their_peer(side, spawn):
    viewer, writer = spawn(), spawn()
    ring, buffer = make_ring(side, "every"), side.buffer(WORDS)
    viewer("open", ring)
    writer("open", buffer)
    writer("begin_to_produce", 1)
    sleeper = viewer("fork_a_sleeper")  # it must not pass for its parent
    try:
        produce(ring, [1, 2, 3])
        for number, error in (
            (signal.SIGSTOP, gb.WaitTimeoutError),
            (signal.SIGKILL, gb.PeerLostError),
        ):
            for peer in (viewer, writer):
                peer.hit(number) if number == signal.SIGSTOP else peer.end()
            with pytest.raises(error):
                ring.acquire(timeout=0.05)
            with pytest.raises(error):
                buffer.wait(timeout=0.05)
    finally:
        os.kill(sleeper, signal.SIGKILL)
    with pytest.raises(gb.PeerLostError, match="without closing"):
        buffer.acquire()
    assert_the_gpu_runs(side)


def altered(parcel, at, value):
    description = bytearray(parcel.description)
    description[at] ^= value
    return gb.Parcel(description, map(os.dup, parcel.fds))


@zero_copy_and_host
def test_the_receiver_checks_the_parcel(side):
    ring = make_ring(side, "every")
    parcel, graphics = ring.parcel(), side.graphics
    descriptors = len(os.listdir("/proc/self/fd"))
    for at in range(len(parcel.description)):
        with pytest.raises(gb.Error):
            altered(parcel, at, 0x10).open(graphics)
    with pytest.raises(gb.UnsupportedError, match="has version 3"):
        altered(parcel, 8, 2).open(graphics)
    if side.on_gpu:
        for at, complaint in ((40, "the parcel is on GPU"), (56, "another version of the GPU's")):
            with pytest.raises(gb.DeviceMismatchError, match=complaint):
                altered(parcel, at, 1).open(graphics)
    with pytest.raises(gb.InvalidArgumentError, match="has 255 bytes"):
        gb.Parcel(parcel.description[1:], map(os.dup, parcel.fds)).open(graphics)
    with pytest.raises(gb.InvalidArgumentError, match="descriptors, but describes"):
        gb.Parcel(parcel.description, map(os.dup, parcel.fds * 2)).open(graphics)
    for wrong in range(len(parcel.fds)):
        fds = [
            os.memfd_create("x") if i == wrong else os.dup(fd) for i, fd in enumerate(parcel.fds)
        ]
        with pytest.raises(gb.Error):
            gb.Parcel(parcel.description, fds).open(graphics)
    assert len(os.listdir("/proc/self/fd")) <= descriptors + 2

    received = parcel.open(graphics)
    with pytest.raises(gb.OwnershipError, match="another receiver"):
        parcel.open(graphics)
    for thing, complaint in ((received, "cannot be sent on"), (ring.slots[0], "sent already")):
        with pytest.raises(gb.UnsupportedError, match=complaint):
            thing.parcel()


@on_routes("gl-host-wrapped")
def test_what_cannot_be_sent(side):
    for thing in (side.buffer(4), side.graphics.texture((2, 2))):
        with pytest.raises(gb.UnsupportedError, match=r"can(not)? be sent"):
            thing.parcel()
    with pytest.raises(gb.InvalidArgumentError, match="must be alike"):
        gb.Ring([side.graphics.buffer(4), side.graphics.buffer(5)]).parcel()


@zero_copy_and_host
def test_closing_a_received_ring_closes_its_end(side):
    ring = make_ring(side, "every")
    parcel = ring.parcel()
    for number in (1, 2):
        with parcel.open(side.graphics) as received:
            produce(received, [number])
        assert shown(ring, 10) == (number, {number})
        with pytest.raises(gb.PeerLostError, match="closed its end"):
            ring.use()


@on_routes("vulkan-(shared|host)")
def test_waiting_for_the_peer_holds_up_nothing_else(side):
    buffer, other = side.buffer(4), side.buffer(4)
    theirs = buffer.parcel().open(side.graphics)
    theirs.acquire()
    with ThreadPoolExecutor(1) as worker:
        waiting = worker.submit(buffer.download)
        time.sleep(0.1)
        assert (buffer.owner, other.download().sum(), waiting.done()) == (None, 0, False)
        theirs.fill(6)
        theirs.release()
        assert waiting.result().tolist() == [6] * 4


@on_routes("gl-shared")
def test_a_new_viewer_still_waits_for_the_senders_kernel(side, spawn):
    first, second, ring = spawn(), spawn(), make_ring(side, "newest")
    second("open", side.buffer(4), "gl")  # so that it is quick to open the ring
    first("open", ring, "gl")
    first.end()
    with ring.acquire() as view:
        peers.fill(view, 5, 2_000_000)
    second("open", ring, "gl")
    assert second("draw", 1) == [(1, {5})]
