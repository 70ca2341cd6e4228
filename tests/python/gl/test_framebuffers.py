"""Rendered pictures, read back into arrays."""

import numpy as np
import pytest
from drawing import (
    CORNER,
    DEPTH_FORMATS,
    HEIGHT,
    WIDTH,
    camera,
    clear,
    cover_screen,
    depth_image,
    draw,
    framebuffer_of,
    program,
)
from numpy.testing import assert_allclose, assert_array_equal
from support import make_gl_buffer, make_gl_image, on_routes, opengl, pattern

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


@GL_ROUTES
@pytest.mark.parametrize("kind", ["2d", "renderbuffer"])
@pytest.mark.parametrize("depth_format", DEPTH_FORMATS)
def test_every_format_of_depth(side, kind, depth_format):
    gl, depth_name = opengl(), depth_image(kind, depth_format)
    framebuffer = framebuffer_of(make_gl_image((HEIGHT, WIDTH, 4), "uint8", kind), depth_name, kind)
    step = 2**-16 if depth_format.endswith("16") else 2**-23
    for frame, region in enumerate([np.s_[2:5, 3:9], np.s_[:], np.s_[1:, :4]]):
        if frame == 1 and (kind, "STENCIL" in depth_format) == ("renderbuffer", True):
            point = gl.GL_STENCIL_ATTACHMENT
            gl.glFramebufferRenderbuffer(gl.GL_FRAMEBUFFER, point, gl.GL_RENDERBUFFER, depth_name)
        _, depth = draw(frame)
        got = side.graphics.read_framebuffer(framebuffer, attachment="depth", region=region)
        assert_allclose(side.to_numpy(got), depth[region], atol=step, rtol=0)


@GL_ROUTES
@pytest.mark.parametrize(
    ("which", "value"),
    [
        ("GL_TEXTURE_COMPARE_MODE", "GL_COMPARE_REF_TO_TEXTURE"),
        ("GL_TEXTURE_SWIZZLE_R", "GL_ONE"),
        ("GL_DEPTH_STENCIL_TEXTURE_MODE", "GL_STENCIL_INDEX"),
        ("GL_TEXTURE_MIN_FILTER", "GL_LINEAR_MIPMAP_LINEAR"),
    ],
)
def test_how_a_texture_is_sampled_does_not_matter(side, which, value):
    gl = opengl()
    which, value = getattr(gl, which), getattr(gl, value)
    names = make_gl_image((HEIGHT, WIDTH, 4), "uint8"), depth_image("2d", "GL_DEPTH24_STENCIL8")
    for name in names:
        gl.glTextureParameteri(name, which, value)
    framebuffer = framebuffer_of(*names)
    colour, depth = draw(7)
    assert_array_equal(side.to_numpy(side.graphics.read_framebuffer(framebuffer)), colour)
    got = side.graphics.read_framebuffer(framebuffer, attachment="depth")
    assert_allclose(side.to_numpy(got), depth, atol=1e-6)
    for name in names:
        gl.glBindTexture(gl.GL_TEXTURE_2D, name)
        assert gl.glGetTexParameteriv(gl.GL_TEXTURE_2D, which) == value


@GL_ROUTES
@pytest.mark.parametrize("kind", ["2d", "renderbuffer"])
@pytest.mark.parametrize("channels", [1, 2, 4])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "int32"])
def test_ids_stay_exact(side, kind, channels, dtype):
    ids = pattern((HEIGHT, WIDTH, channels), dtype)
    name = make_gl_image(ids.shape, dtype, kind, normalized=False)
    wrap = side.graphics.wrap_texture if kind == "2d" else side.graphics.wrap_renderbuffer
    with wrap(name) as image:
        image.upload(ids.reshape(image.shape))
    framebuffer = framebuffer_of(name, kind=kind)
    same, wide = side.xp.zeros(ids.shape, dtype), side.xp.zeros((3, 5, channels), "int64")
    with side.graphics.batch():
        side.graphics.read_framebuffer(framebuffer, same)
        side.graphics.read_framebuffer(framebuffer, wide, region=np.s_[2:5, 1:6])
    assert_array_equal(side.to_numpy(same), ids)
    assert_array_equal(side.to_numpy(wide), ids[2:5, 1:6])


@GL_ROUTES
@pytest.mark.parametrize(
    ("kind", "level", "layer"),
    [("2d", 1, None), ("rectangle", 0, None), ("2d_array", 0, 2), ("3d", 0, 1), ("cube", 0, 4)],
)
def test_a_level_or_a_layer(side, kind, level, layer):
    shape = (16, 16, 4) if layer is None else (6, 16, 16, 4)
    name = make_gl_image(shape, "uint8", kind, levels=1 + 4 * level)
    with side.graphics.wrap_texture(name) as image:
        data = pattern(image.level_shape(level), "uint8")
        image.upload(data, level)
    got = side.graphics.read_framebuffer(framebuffer_of(name, level=level, layer=layer))
    assert_array_equal(side.to_numpy(got), data if layer is None else data[layer])


@GL_ROUTES
@pytest.mark.parametrize(("near", "far"), [(0.1, 50.0), (0.5, np.inf), (50.0, 0.1)])
def test_depth_as_distance(side, near, far):
    """A wall that leans away, 4 in front of the camera in the middle of the picture."""
    a, b = (
        (-1, -2 * near) if far == np.inf else np.array([far + near, 2 * far * near]) / (near - far)
    )
    wall = f"""void main() {{
        vec2 at = {CORNER};
        float z = -4 / (1 + at.x / 2);
        gl_Position = vec4(at * -z, {a} * z + {b}, -z);
    }}"""
    framebuffer = camera(depth_format="GL_DEPTH_COMPONENT32F")
    cover_screen(program(wall))
    got = side.graphics.read_framebuffer(framebuffer, attachment="depth", near=near, far=far)
    x = (np.arange(WIDTH) + 0.5) / WIDTH * 2 - 1
    assert_allclose(side.to_numpy(got), np.tile(4 / (1 + x / 2), (HEIGHT, 1)), rtol=1e-3)


@on_routes("gl-host$")
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"near": 1}, "both near and far"),
        ({"near": 0, "far": 1}, "positive and differ"),
        ({"near": 2, "far": 2}, "positive and differ"),
        ({"near": 1, "far": np.nan}, "positive and differ"),
        ({"near": 1, "far": 2, "attachment": 0}, "for the depth attachment"),
    ],
)
def test_distances_that_are_refused(side, options, cause):
    with pytest.raises(gb.InvalidArgumentError, match=cause):
        side.graphics.read_framebuffer(camera(), **{"attachment": "depth", **options})


@GL_ROUTES
@pytest.mark.parametrize("deleted", [False, True])
def test_the_callers_program_and_bindings_stay(side, deleted):
    gl, framebuffer = opengl(), camera()
    used = program("void main() { gl_Position = vec4(0); }")
    texture, sampler = make_gl_image((4, 4, 4), "uint8", levels=2), gl.glGenSamplers(1)
    ranged, general = make_gl_buffer(np.zeros(1024, "uint8")), make_gl_buffer(np.zeros(4, "uint8"))
    gl.glUseProgram(used)
    if deleted:  # it lasts only while it is in use
        gl.glDeleteProgram(used)
    gl.glActiveTexture(gl.GL_TEXTURE3)
    gl.glBindTexture(gl.GL_TEXTURE_2D, texture)
    gl.glBindSampler(3, sampler)
    gl.glBindImageTexture(0, texture, 1, False, 0, gl.GL_READ_WRITE, gl.GL_RGBA8)
    gl.glBindBufferRange(gl.GL_SHADER_STORAGE_BUFFER, 0, ranged, 256, 512)
    gl.glBindBuffer(gl.GL_SHADER_STORAGE_BUFFER, general)

    def state():
        plain = "CURRENT_PROGRAM ACTIVE_TEXTURE TEXTURE_BINDING_2D SAMPLER_BINDING"
        indexed = [f"IMAGE_BINDING_{part}" for part in ("NAME", "LEVEL", "ACCESS", "FORMAT")]
        indexed += [f"SHADER_STORAGE_BUFFER_{part}" for part in ("BINDING", "START", "SIZE")]
        found, one = {}, np.zeros(4, "int64")
        for name in [*plain.split(), "SHADER_STORAGE_BUFFER_BINDING"]:
            gl.glGetInteger64v(getattr(gl, f"GL_{name}"), one)
            found[name] = one[0]
        for name in indexed:
            gl.glGetInteger64i_v(getattr(gl, f"GL_{name}"), 0, one)
            found[name, 0] = one[0]
        return found

    before, (colour, depth) = state(), draw(3)
    got = [side.graphics.read_framebuffer(framebuffer, attachment=a) for a in (0, "depth")]
    after = state()
    gl.glUseProgram(0)
    gl.glActiveTexture(gl.GL_TEXTURE0)
    assert after == before
    assert (before["CURRENT_PROGRAM"], before["SHADER_STORAGE_BUFFER_START", 0]) == (used, 256)
    assert_array_equal(side.to_numpy(got[0]), colour)
    assert_allclose(side.to_numpy(got[1]), depth, atol=1e-6)
