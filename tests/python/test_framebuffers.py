"""Rendered pictures, read back into arrays."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import on_routes, opengl

import gpubaton as gb

GL_ROUTES = on_routes("gl-(?!.*wrapped)")


def make_framebuffer(samples, colour_formats, depth_format):
    gl = opengl()
    framebuffer = gl.glGenFramebuffers(1)
    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
    colours = [gl.GL_COLOR_ATTACHMENT0 + index for index in range(len(colour_formats))]
    for point, internal in zip(
        [*colours, gl.GL_DEPTH_ATTACHMENT], [*colour_formats, depth_format], strict=True
    ):
        name = gl.glGenRenderbuffers(1)
        gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, name)
        gl.glRenderbufferStorageMultisample(gl.GL_RENDERBUFFER, samples, internal, 17, 13)
        gl.glFramebufferRenderbuffer(gl.GL_FRAMEBUFFER, point, gl.GL_RENDERBUFFER, name)
    gl.glDrawBuffers(colours)
    return framebuffer


def clear(colour, depth):
    gl = opengl()
    gl.glClearColor(*colour)
    gl.glClearDepth(depth)
    gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)


@GL_ROUTES
@pytest.mark.parametrize("samples", [0, 4])
@pytest.mark.parametrize("depth_format", ["GL_DEPTH24_STENCIL8", "GL_DEPTH_COMPONENT32F"])
def test_colour_and_depth(side, samples, depth_format):
    gl, graphics = opengl(), side.graphics
    framebuffer = make_framebuffer(samples, [gl.GL_RGBA8, gl.GL_RG32F], getattr(gl, depth_format))
    frames = []
    for frame in range(3):
        gl.glDisable(gl.GL_SCISSOR_TEST)
        clear((frame / 255, 0.0, 0.0, 1.0), 0.75)
        gl.glEnable(gl.GL_SCISSOR_TEST)
        gl.glScissor(2, 1, 5, 3)
        clear((2.0, 0.2, 1.0, 0.0), 0.25)
        frames.append(
            [graphics.read_framebuffer(framebuffer, attachment=a) for a in (0, 1, "depth")]
        )
    assert gl.glIsEnabled(gl.GL_SCISSOR_TEST)
    assert gl.glGetIntegerv(gl.GL_READ_FRAMEBUFFER_BINDING) == framebuffer
    assert gl.glGetIntegerv(gl.GL_READ_BUFFER) == gl.GL_COLOR_ATTACHMENT0
    gl.glDisable(gl.GL_SCISSOR_TEST)

    inside = np.zeros((13, 17, 1), bool)
    inside[1:4, 2:7] = True
    for frame, arrays in enumerate(frames):
        colour, floats, depth = map(side.to_numpy, arrays)
        assert_array_equal(colour, np.where(inside, [255, 51, 255, 0], [frame, 0, 0, 255]))
        assert_allclose(floats, np.where(inside, [2, 0.2], [frame / 255, 0]), atol=1e-6)
        assert_allclose(depth, np.where(inside[..., 0], 0.25, 0.75), atol=1e-6)

    out = side.xp.zeros((3, 6, 8), "float32")
    graphics.read_framebuffer(framebuffer, out, region=np.s_[:6, 1:9], flip=True, order="bgr")
    assert_allclose(
        side.to_numpy(out), (colour[5::-1, 1:9, 2::-1] / 255).transpose(2, 0, 1), atol=1e-6
    )


@GL_ROUTES
def test_drawn_into_a_texture_of_ours_and_read(side):
    gl, image = opengl(), side.image((13, 17, 4))
    framebuffer = gl.glGenFramebuffers(1)
    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
    gl.glFramebufferTexture(gl.GL_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, image.name, 0)
    for frame in range(10):
        clear((frame / 255, 0.0, 1.0, 1.0), 1.0)
        assert (side.to_numpy(image.read()) == [frame, 0, 255, 255]).all()
        image.write(side.xp.full(image.shape, frame + 100, "uint8"))
        assert (side.to_numpy(side.graphics.read_framebuffer(framebuffer)) == frame + 100).all()
    for cause, options in {
        "has no depth": {"attachment": "depth"},
        "no colour attachment 99": {"attachment": 99},
    }.items():
        with pytest.raises(gb.InvalidArgumentError, match=cause):
            side.graphics.read_framebuffer(framebuffer, **options)
    with pytest.raises(gb.InvalidArgumentError, match="does not exist"):
        side.graphics.read_framebuffer(987654)
