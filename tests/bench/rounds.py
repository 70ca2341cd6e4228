"""Times the ways of doing one piece of work, in interleaved rounds."""

import statistics
import time


def compare(title, ways, finish, rounds=15):
    """Each way is called with a number, and gives a function that checks what it did with that.

    `finish` waits for both sides, within the time. Prints each median beside the first way's.
    """
    times, stamp = {name: [] for name in ways}, 0
    for _ in range(rounds):
        for name, way in ways.items():
            # The first of each pair wakes the GPU, which a slow way or a check has left idle.
            for timed in (False, True):
                stamp += 1
                start = time.perf_counter()
                check = way(stamp)
                finish()
                if timed:
                    times[name].append((time.perf_counter() - start) * 1e6)
            assert check(), f"{title}: {name} is wrong"
    print(title)
    medians = {name: statistics.median(all_times[2:]) for name, all_times in times.items()}
    for name, us in medians.items():
        print(f"  {name:34} {us:8.0f} us {next(iter(medians.values())) / us:6.2f} times as fast")
