"""A job computes as fast as it can, and a viewer in another process looks at its newest frame."""

import multiprocessing

import cupy

import gpubaton as gb


def view(parcel: gb.Parcel) -> None:
    ring = parcel.open(gb.GL.headless())  # with a window, gb.GL()
    while ring.taken < 100:
        with ring.use(timeout=1) as frame:
            if frame is not None:  # draw from frame.slot.name here
                value = frame.slot.download().min()
    print(f"the viewer saw the last frame, {value:.0f}")


if __name__ == "__main__":
    vk = gb.Vulkan()
    ring = gb.Ring([vk.buffer((512, 512), "float32") for _ in range(3)], "newest")
    viewer = multiprocessing.get_context("spawn").Process(target=view, args=(ring,))
    viewer.start()
    for step in range(1, 101):
        with ring.acquire() as frame:
            frame.asarray(cupy)[:] = step
    viewer.join()
