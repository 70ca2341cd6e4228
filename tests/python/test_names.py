"""Buffers, images and rings that another process finds by name."""

import contextlib
import itertools
import multiprocessing
import os
import resource
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import peers
import pytest
from support import on_routes, pattern

import gpubaton as gb

NOBODY = 65534
once = on_routes("vulkan-host")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
may_fork = pytest.mark.filterwarnings("ignore:.*fork")
_numbers = itertools.count()


class Commands(peers.Commands):
    def find(self, name, *graphics):
        return self.open(gb.Parcel.find(name, 30), *graphics)

    def publish(self, name):
        self.thing = gb.Vulkan(route="host").buffer(4, "int32")
        self.thing.publish(name)

    def limit_descriptors(self, limit):
        before, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
        return before

    def processor_time(self):
        return time.process_time()


def serve(pipe):
    peers.Commands = Commands
    peers.serve(pipe)


class Stranger(peers.Peer):
    """It is given nothing but names."""

    def __init__(self):
        super().__init__(serve)


@pytest.fixture
def peer():
    started = Stranger()
    yield started
    started.end()


@pytest.fixture
def name():
    return f"test {os.getpid()}.{next(_numbers)} "


def address(name, user=None):
    return f"\0gpubaton/{os.geteuid() if user is None else user}/{name}".encode()


def new_socket():
    return socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def listen_at(where):
    listener = new_socket()
    listener.bind(where)
    listener.listen()
    return listener


def count(folder):
    """The lowest of a few looks, since the thread that answers may be closing a connection."""
    return min(time.sleep(0.01) or len(os.listdir(f"/proc/self/{folder}")) for _ in range(10))


def shape_of(name):
    with gb.Parcel.find(name) as parcel, contextlib.closing(parcel.open()) as found:
        return found.shape


def assert_missing(name):
    assert name not in gb.published()
    with pytest.raises(gb.WaitTimeoutError, match=f'no process .* publishes "{name}"'):
        gb.Parcel.find(name)


@contextlib.contextmanager
def as_nobody(work):
    """Gives what `work` gave in a child of another user, which lives as long as the block."""
    ours, theirs = multiprocessing.Pipe()
    if (pid := os.fork()) == 0:
        try:
            os.setuid(NOBODY)
            theirs.send(work())
            signal.pause()
        finally:
            os._exit(1)
    theirs.close()
    try:
        yield ours.recv()
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


@on_routes("-(shared|staged|host|registered)$")
def test_a_ring_is_found_by_a_process_that_was_waiting(side, peer, name):
    peer.tell("find", name, side.api, side.route)
    ring = gb.Ring([side.buffer(4096) for _ in range(3)])
    ring.publish(name)
    assert peer.answer() == "Ring"
    peer.tell("draw", 5)
    for value in range(1, 6):
        with ring.acquire() as view:
            peers.fill(view, value)
    assert peer.answer() == [(n, {n}) for n in range(1, 6)]
    for each in (*ring.slots, ring):
        each.close()
    assert_missing(name)


@on_routes("-shared")
def test_an_image(side, peer, name):
    image, pixels = side.image((33, 70, 4)), pattern((33, 70, 4), "uint8")
    image.write(pixels)
    image.publish(name)
    peer("find", name)
    assert np.array_equal(peer("download"), pixels)


@on_routes("vulkan-(shared|host)")
def test_a_name_moves_and_is_never_missing(side, name):
    old, done = side.buffer(1), threading.Event()
    old.publish(name)

    def ask():
        while not done.is_set():
            gb.Parcel.find(name).close()

    with ThreadPoolExecutor() as pool:
        asking = pool.submit(ask)
        try:
            for size in range(2, 30):
                new = side.buffer(size)
                new.publish(name)
                old.close()
                old = new
        finally:
            done.set()
        asking.result()
    old.publish(name + "too")
    assert shape_of(name) == shape_of(name + "too") == (29,)
    old.close()
    assert_missing(name)
    assert_missing(name + "too")


@once
def test_a_failed_call_changes_nothing(side, name):
    buffer, held = side.buffer(4), side.buffer(5)
    with listen_at(address(name)), pytest.raises(gb.OwnershipError, match=name):
        buffer.publish(name)
    buffer.resize(6)  # which one that was packed refuses
    with held.acquire():
        with pytest.raises(gb.OwnershipError):
            held.publish(name)
        listen_at(address(name)).close()
        buffer.publish(name)
        with pytest.raises(gb.OwnershipError):
            held.publish(name)
    assert shape_of(name) == (6,)


@once
def test_a_stopped_and_a_killed_publisher(side, peer, name):
    peer("publish", name)
    peer.hit(signal.SIGSTOP)
    assert name in gb.published()
    with pytest.raises(gb.WaitTimeoutError, match=f'"{name}" does not answer'):
        gb.Parcel.find(name)
    with pytest.raises(gb.OwnershipError, match=f'another process has published "{name}"'):
        side.buffer(4).publish(name)
    os.kill(peer.process.pid, signal.SIGCONT)
    assert shape_of(name) == (4,)  # after it has answered the one that gave up
    peer.end()
    assert_missing(name)
    side.buffer(4).publish(name)


def test_a_forked_child_does_not_keep_the_name(peer, name):
    peer("publish", name)
    child = peer("fork_a_sleeper")
    try:
        gb.Parcel.find(name).close()
        os.kill(peer.process.pid, signal.SIGKILL)
        deadline = time.monotonic() + 10
        while name in gb.published() and time.monotonic() < deadline:
            time.sleep(0.01)
        assert_missing(name)
    finally:
        os.kill(child, signal.SIGKILL)


@once
@as_root
@may_fork
def test_another_user_gets_nothing(side, name):
    buffer, where = side.buffer(4), address(name)
    buffer.publish(name)

    def ask():
        with new_socket() as connection:
            connection.connect(where)
            return socket.recv_fds(connection, 1024, 64)[:2]

    with as_nobody(ask) as answer:
        assert answer == (b"", [])
    assert shape_of(name) == (4,)


@as_root
@may_fork
def test_another_user_is_not_believed(name):
    ours, theirs = address(name), address(name + "theirs", NOBODY)
    with as_nobody(lambda: [listen_at(where).detach() for where in (ours, theirs)]):
        with pytest.raises(gb.OwnershipError, match=f'"{name}" .* another user, {NOBODY}'):
            gb.Parcel.find(name, 30)
        assert_missing(name + "theirs")


@pytest.mark.parametrize("stopped", [False, True])
def test_ctrl_c_ends_the_wait(name, stopped, request):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell may ignore it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    with listen_at(address(name if stopped else name + "other")):
        before = count("fd")
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            gb.Parcel.find(name, None)
        assert count("fd") <= before


@once
@pytest.mark.parametrize(
    ("damage", "fds"),
    [
        (lambda whole: whole[:100], 1),
        (lambda whole: whole + b"more", 1),
        (lambda whole: b"", 1),
        (lambda whole: bytes(256), 1),
        (lambda whole: whole, 0),
        (lambda whole: whole, 2),
        (lambda whole: whole, 60),
    ],
    ids=["short", "long", "empty", "zeros", "no-fd", "two-fds", "sixty-fds"],
)
def test_a_malformed_answer(side, name, damage, fds):
    def answer():
        with listener.accept()[0] as connection:
            socket.send_fds(connection, [damage(parcel.description)], parcel.fds * fds)

    with side.buffer(4).parcel() as parcel, listen_at(address(name)) as listener:
        before = count("fd")
        with ThreadPoolExecutor() as pool:
            pool.submit(answer)
            with pytest.raises(gb.InvalidArgumentError, match=f'"{name}" is not a parcel'):
                gb.Parcel.find(name, 10)
        assert count("fd") <= before


def test_the_limit_on_descriptors(peer, name):
    peer("publish", name)
    limit, start = peer("limit_descriptors", 0), peer("processor_time")
    with pytest.raises(gb.WaitTimeoutError, match="does not answer"):
        gb.Parcel.find(name)
    assert peer("processor_time") - start < 0.2
    peer("limit_descriptors", limit)
    gb.Parcel.find(name).close()

    before, limits = count("fd"), resource.getrlimit(resource.RLIMIT_NOFILE)
    os.close(lowest := os.dup(0))
    for room, failure in enumerate(["make a socket", "receive the parcel's descriptors"]):
        resource.setrlimit(resource.RLIMIT_NOFILE, (lowest + room, limits[1]))
        try:
            with pytest.raises(gb.OutOfMemoryError, match=failure):
                gb.Parcel.find(name)
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert count("fd") <= before


@on_routes("vulkan-(shared|host)")
def test_descriptors_and_threads_stay_flat(side, name):
    def cycle(times):
        for index in range(times):
            with contextlib.closing(side.buffer(4)) as buffer:
                buffer.publish(f"{name}{index}")
                buffer.publish(f"{name}{index}")
                with gb.Parcel.find(f"{name}{index}") as parcel:
                    assert not any(map(os.get_inheritable, parcel.fds))
        return np.array([count("fd"), count("task")])

    before = cycle(5)
    assert (cycle(100) <= before).all()


@once
def test_the_thread_takes_no_signal(side, name):
    buffer = side.buffer(4)
    buffer.publish(name)
    gb.Parcel.find(name).close()
    tasks = [(task / "status").read_text() for task in Path("/proc/self/task").iterdir()]
    (status,) = [text for text in tasks if "gpubaton-names" in text]
    blocked = int(status.partition("SigBlk:")[2].split()[0], 16)
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        assert blocked >> (number - 1) & 1


@once
def test_odd_names_come_back_unchanged(side, name):
    tails = ["", " ", "a  b", "/../x/", "@", "größe 雪 🎉", "\u2028", "%s", "\udcff"]
    names = [name + tail for tail in tails] + [name.ljust(80, "x"), " " + name]
    buffer = side.buffer(4)
    for each in names:
        buffer.publish(each)
        gb.Parcel.find(each).close()
    with listen_at(address(name + "\t")), listen_at(address(name.ljust(81, "x"))):
        listed = [each for each in gb.published() if name in each]
    assert listed == sorted(names, key=lambda each: each.encode(errors="surrogateescape"))


@once
@pytest.mark.parametrize(
    "bad", ["", "x" * 81, "é" * 41, "a\nb", "a\0b", "\x7f", "\x85", "\ud800", b"a", None], ids=ascii
)
def test_a_bad_name(side, bad):
    for call in (side.buffer(4).publish, gb.Parcel.find):
        with pytest.raises(gb.InvalidArgumentError, match="name"):
            call(bad)
