"""What the trial of a route adds to the first pairing, beside a later one in the same process."""

import statistics
import subprocess
import sys
import time

import gpubaton as gb

PROCESSES = 5


def milliseconds(make):
    start = time.perf_counter()
    graphics = make()
    elapsed = time.perf_counter() - start
    assert graphics.route == "shared"
    graphics.close()
    return elapsed * 1e3


def first_and_later(api):
    # The devices and the context are made beforehand, so that only the pairing is timed.
    make = gb.GL if api == "GL" else gb.Vulkan
    kept = gb.allocators.empty(1), (gb.GL.headless if api == "GL" else make)(route="staged")
    first = milliseconds(make)
    print(first, statistics.median(milliseconds(make) for _ in range(3)))
    return kept


if len(sys.argv) > 1:
    first_and_later(sys.argv[1])
else:
    for api in ("GL", "Vulkan"):
        command = [sys.executable, __file__, api]
        runs = [subprocess.check_output(command).split() for _ in range(PROCESSES)]
        first, later = (statistics.median(map(float, one)) for one in zip(*runs, strict=True))
        print(f"{api:7} first {first:6.1f} ms, later {later:6.1f} ms: {first - later:5.1f} more")
