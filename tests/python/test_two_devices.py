"""A machine whose display is on device 1 of two, while device 0 is current."""

import os
import textwrap
from pathlib import Path

import pytest
from support import run_python

pytestmark = pytest.mark.simulated
each_api = pytest.mark.parametrize(
    "make", ["gb.Vulkan", pytest.param("gb.GL.headless", marks=pytest.mark.gl)]
)


def with_the_display_on_1(program):
    source = "import cupy, pytest, numpy as np, gpubaton as gb\n" + textwrap.dedent(program)
    env = {**os.environ, "SIMULATED_GPU_COUNT": "2", "SIMULATED_GPU_DISPLAY": "1"}
    checked = source + "\nprint(cupy.cuda.runtime.getDevice())"
    assert run_python("-c", checked, env=env, cwd=Path(__file__).parent) == "0\n"


@each_api
def test_pairing(make):
    with_the_display_on_1(f"""
        graphics = {make}(strict=True)
        assert (graphics.device.index, graphics.route) == (1, "shared")
        assert graphics.uuid == gb.Device(1).uuid != gb.Device(0).uuid
        with pytest.raises(gb.DeviceMismatchError, match="it is CUDA device 1"):
            {make}(0, strict=True)
        with pytest.warns(gb.StagingWarning, match="it is CUDA device 1"):
            staged = {make}(0).buffer(3, "int32")
        staged.write(cupy.arange(3, dtype="int32"))
        assert (staged.route, staged.download().tolist()) == ("staged", [0, 1, 2])
    """)


@each_api
def test_write_and_read(make):
    with_the_display_on_1(f"""
        from support import pattern, slow_fill
        graphics, data = {make}(), pattern((5, 7, 4), "uint8")
        make_image = graphics.image if isinstance(graphics, gb.Vulkan) else graphics.texture
        image = make_image(data.shape)
        buffer = graphics.buffer(data.shape, "int32")
        with cupy.cuda.Device(1):
            array = cupy.asarray(data)
            stream = cupy.cuda.Stream(non_blocking=True)
        for target in (image, buffer):
            for source, expected in ((array[::-1], data[::-1]), (data, data)):
                target.write(source)
                assert np.array_equal(target.download(), expected)
            result = cupy.from_dlpack(target.read())
            assert (result.device.id, np.array_equal(result.get(), data)) == (1, True)
            with pytest.raises(gb.DeviceMismatchError, match="on CUDA device 0"):
                target.write(cupy.asarray(data))
        with cupy.cuda.Device(1), stream, buffer.acquire() as view:
            slow_fill(cupy.from_dlpack(view), 3)
        assert (buffer.download() == 3).all()
        assert gb.min_max(array) == (data.min(), data.max())
    """)


@pytest.mark.gl
@pytest.mark.parametrize("kind", ["Markers", "Mesh", "Image"])
def test_a_visual(kind):
    with_the_display_on_1(f"""
        from vispy_support import Twins, data_for, for_set_data
        twins, kind = Twins("shared-cupy"), {kind!r}
        on_0 = twins.move
        def on_1(value):
            with cupy.cuda.Device(1):
                return on_0(value)
        twins.move = on_1
        derives_normals = {{"shading": "smooth"}} if kind == "Mesh" else {{}}
        visual = twins.make(kind, **data_for(kind, 6), **derives_normals)
        twins.check()
        twins.set_data(**for_set_data(data_for(kind, 7, 1)))
        twins.check()
        del twins.move
        with pytest.raises(gb.DeviceMismatchError, match="on CUDA device 0"):
            visual.set_data(**twins.move(for_set_data(data_for(kind, 6))))
        twins.check()
        twins.close()
    """)
