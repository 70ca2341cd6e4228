"""Every use of one array library's GPU arrays, in a process of its own, as its allocator needs.

    uses.py LIBRARY APIS [WHY]

LIBRARY is torch, cupy or cupy-async, and APIS has Vulkan, GL or both. WHY is a part of the warning,
if `drawable` is not to work. Device 0 stays current, whichever one graphics is on. Each step runs
even if another has failed, first on the default stream and then on a stream that follows no other.
"""

import faulthandler
import importlib
import sys
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor

import cupy
import numpy as np
import pytest
from support import SIMULATED, pattern, slow_fill

import gpubaton as gb

PER_THREAD = 2
# With expandable segments, PyTorch maps its memory in pieces of 20 MiB.
LARGE = 1 << 10 if SIMULATED else 12 << 20
DATA = pattern((6, 5, 4), "int32")


class CuPy:
    def __init__(self, index):
        self.xp, self.index = cupy, index

    def move(self, array):
        with cupy.cuda.Device(self.index):
            return cupy.asarray(array)

    def assign(self, target, source):
        """After a delay, so that whatever is not ordered after it gets the old values."""
        with cupy.cuda.Device(self.index):
            slow_fill(cupy.empty(1, "int32"), 0, 5000)
            target[...] = source

    def use_new_stream(self):
        with cupy.cuda.Device(self.index):
            cupy.cuda.Stream(non_blocking=True).use()

    def new_event(self):
        with cupy.cuda.Device(self.index):
            return cupy.cuda.Event()


class Torch:
    def __init__(self, index):
        self.xp, self.index = importlib.import_module("torch"), index

    def move(self, array):
        return self.xp.tensor(array, device=f"cuda:{self.index}")

    def assign(self, target, source):
        with self.xp.cuda.device(self.index):
            self.xp.cuda._sleep(10_000_000)
        target[...] = source

    def use_new_stream(self):
        with self.xp.cuda.device(self.index):
            self.xp.cuda.set_stream(self.xp.cuda.Stream())

    def new_event(self):
        return self.xp.cuda.Event()


def late(library, data):
    """An array that has the data only once its library's current stream has run."""
    array = library.move(np.zeros_like(data))
    library.assign(array, library.move(data))
    return array


def same(found, expected):
    found = found if isinstance(found, np.ndarray) else np.array(found.tolist())
    np.testing.assert_array_equal(found, expected)


def write_and_read(library, graphics):
    make_image = graphics.image if isinstance(graphics, gb.Vulkan) else graphics.texture
    for target in (graphics.buffer(DATA.shape, "int32"), make_image(DATA.shape, "int32")):
        for seed, stream in enumerate((None, 0, PER_THREAD)):
            data = pattern(DATA.shape, "int32", seed)
            target.write(late(library, data), stream=stream)
            same(target.download(), data)
            same(target.read(late(library, DATA // 2), stream=stream), data)
    assert gb.min_max(late(library, DATA)[1:, ::2]) == (DATA[1:, ::2].min(), DATA[1:, ::2].max())


def a_large_array(library, graphics):
    data = np.arange(LARGE, dtype="int32")
    buffer, array = graphics.buffer(LARGE - 3, "int32"), late(library, data)
    buffer.write(array[3:])
    same(buffer.download(), data[3:])
    buffer.read(array[:-3])
    same(array[-8:-3], data[-5:])
    assert gb.min_max(array) == (3, LARGE - 1)
    with graphics.borrow(array[:-3]) as drawn:
        same(drawn.download(), data[3:])


def dropped_arrays(library, graphics):
    """Their memory may be reused at once, while the host is ahead."""
    buffers = [graphics.buffer(DATA.shape, "int32") for _ in range(4)]
    for value, buffer in enumerate(buffers):
        buffer.write(late(library, DATA // 8 + value))
    for value, buffer in enumerate(buffers):
        same(buffer.download(), DATA // 8 + value)


def turns(library, graphics):
    buffer = graphics.buffer(DATA.shape, "int32")
    for seed in range(3):  # from the second on, the array is a kept one
        data = pattern(DATA.shape, "int32", seed)
        with buffer.acquire() as view:
            library.assign(view.asarray(library.xp), library.move(data))
        same(buffer.download(), data)
    buffer.upload(DATA)
    with buffer.acquire() as view:
        same(library.xp.from_dlpack(view), DATA)


def an_event(library, graphics):
    memory, event = gb.empty(4, "int32", device=graphics.device), library.new_event()
    memory.fill(7, record_event=event)
    event.synchronize()
    same(memory.asarray(library.xp), [7] * 4)


def borrow(library, graphics):
    with graphics.borrow(late(library, DATA)[2:]) as drawn:
        assert drawn.is_copy
        same(drawn.download(), DATA[2:])


def drawable(library, graphics):
    with gb.drawable(graphics), ThreadPoolExecutor(1) as worker:
        ours, of_another_thread = late(library, DATA), worker.submit(library.move, DATA).result()
    before = gb.stats().device_bytes_copied
    with graphics.borrow(ours[2:]) as drawn:
        copied = gb.stats().device_bytes_copied - before
        assert (drawn.is_copy, copied) == ((True, DATA[2:].nbytes) if WHY else (False, 0))
        same(drawn.download(), DATA[2:])
    refused = pytest.raises(gb.UnsupportedError, match="would have to be copied")
    with refused, graphics.borrow(ours if WHY else of_another_thread, copy=False):
        pass


def vispy(library):
    support = importlib.import_module("vispy_support")
    twins = support.Twins("shared-cupy")
    twins.move = lambda given: {name: late(library, one) for name, one in given.items()}
    markers = twins.make("Markers", **support.data_for("Markers", 3))
    twins.check()
    for seed in (1, 2):
        data = support.data_for("Markers", 3, seed)
        markers.set_data(**twins.move(data))
        twins.their_visual.set_data(**data)
        twins.check()
    with gb.drawable(support.gv.attach(twins.ours)):
        data = support.data_for("Markers", 4)
        markers.set_data(**twins.move(data))
    twins.their_visual.set_data(**data)
    twins.check()
    twins.close()


def passes(step, *arguments):
    try:
        step(*arguments)
        assert cupy.cuda.runtime.getDevice() == 0, "the current device has changed"
    except (Exception, pytest.fail.Exception):
        print(f"{step.__name__} failed, with {arguments}:", traceback.format_exc(), flush=True)
        return False
    return True


def main():
    if LIBRARY == "cupy-async":
        cupy.cuda.set_allocator(cupy.cuda.MemoryAsyncPool().malloc)
    makers = {"Vulkan": gb.Vulkan, "GL": gb.GL.headless}
    opened = [make(strict=True) for api, make in makers.items() if api in APIS]
    library = (Torch if LIBRARY == "torch" else CuPy)(opened[0].device.index)
    steps = write_and_read, a_large_array, dropped_arrays, turns, an_event, borrow, drawable
    results = []
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        for stream in ("the default stream", "a new stream"):
            print("on", stream, flush=True)
            results += [passes(step, library, graphics) for graphics in opened for step in steps]
            if "GL" in APIS:
                results.append(passes(vispy, library))
                opened[-1].make_current()
            library.use_new_stream()
    ours = [one for one in warned if one.filename.startswith((gb.__path__[0], __file__))]
    said = [(one.category, WHY in str(one.message), one.filename) for one in ours]
    assert said == [(gb.DrawableWarning, True, __file__)] * bool(WHY), list(map(str, warned))
    assert all(results), "a step failed"


if __name__ == "__main__":
    LIBRARY, APIS, WHY = (*sys.argv[1:], "")[:3]
    faulthandler.enable()
    faulthandler.dump_traceback_later(100, exit=True)
    main()
