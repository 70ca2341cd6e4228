"""OpenGL ES. Each test expects what the context's own extensions allow, and no more."""

import functools
import sys

import numpy as np
import pytest
from es_support import TARGETS, Es, enum, sized_format
from numpy.testing import assert_allclose, assert_array_equal
from support import (
    pattern,
    run,
    run_python,
    with_needs,
    with_only_mesa,
    without_libraries,
)

import gpubaton as gb

WIDTH, HEIGHT = 7, 5
SHAPES = {"2d": (HEIGHT, WIDTH), "3d": (3, HEIGHT, WIDTH), "2d_array": (3, HEIGHT, WIDTH)}
SHAPES["cube"] = (6, 4, 4)
NUMBERS = [f"{sign}int{bits}" for sign in ("u", "") for bits in (8, 16, 32)]
NUMBERS += ["float16", "float32", "uint8-norm", "int8-norm", "uint16-norm", "int16-norm"]
NUMBERS += ["uint8-norm-srgb"]

opened = functools.cache(Es)


@pytest.fixture(params=list(map(with_needs, ["shared", "registered", "staged", "host"])))
def es(request):
    made = opened(request.param)
    made.make_current()
    print(made)
    yield made
    made.make_current()
    made.glBindFramebuffer("FRAMEBUFFER", 0)  # which also finds an error that was left pending


def parse(numbers):
    """The type, the options of an image, and the numbers of channels that it can have."""
    options = {"normalized": "norm" in numbers, "srgb": "srgb" in numbers}
    return np.dtype(numbers.split("-")[0]), options, (3, 4) if options["srgb"] else (1, 2, 3, 4)


def needed_to_make(numbers):
    return "EXT_texture_norm16" if "16-norm" in numbers else None


def needed_to_draw(es, numbers):
    if numbers == "float16" and "EXT_color_buffer_float" not in es.extensions:
        return "EXT_color_buffer_half_float"
    if numbers.startswith("float"):
        return "EXT_color_buffer_float"
    return "EXT_render_snorm" if is_snorm(numbers) else None


def is_snorm(numbers):
    return numbers.startswith("int") and "norm" in numbers


def unreadable(es, numbers, channels):
    """What a refusal to read such a texture may say; None if there must be none."""
    if channels == 3 and parse(numbers)[0].itemsize > 1:
        return "three channels"
    drawn = needed_to_draw(es, numbers) in {None, *es.extensions} and not is_snorm(numbers)
    drawn &= channels != 3 or numbers == "uint8-norm"
    return None if drawn or "EXT_copy_image" in es.extensions else "lacks GL_EXT_copy_image"


def assert_reads(es, image, expected, why_not=None, level=0):
    """Some drivers draw to more formats than ES demands, so a refusal is allowed, not expected."""
    reads = {
        "read": lambda: es.to_numpy(image.read(level=level)),
        "download": lambda: image.download(level),
    }
    for name, read in reads.items():
        note = f"{name} of level {level} of {image!r} in {es}"
        try:
            assert_array_equal(np.atleast_3d(read()), expected, note)
        except gb.UnsupportedError as error:
            if why_not is None or why_not not in str(error):
                error.add_note(note)
                raise


def assert_samples(es, name, kind, expected, options, level=0):
    seen = es.sampled(name, kind, expected, level, **options)[..., : expected.shape[-1]]
    note = f"level {level} of a {kind} texture of {expected.shape} in {es}"
    assert_allclose(seen, expected, rtol=0, atol=int(options.get("srgb", 0)), err_msg=note)


def test_the_route_is_the_best_that_the_driver_has(es):
    best = "shared" if "NV_timeline_semaphore" in es.extensions else "registered"
    assert es.gl.route == es.route
    if es.route in ("shared", "registered"):
        assert gb.GL().route == best


@pytest.mark.parametrize("words", [5, 700_001])
def test_buffers(es, words):
    data, other = pattern(words, "int32"), pattern(words, "int32", 1)
    ours, theirs = es.gl.buffer(words, "int32"), es.buffer(data)
    assert not ours.download().any()
    wrapped = es.gl.wrap_buffer(theirs, words, "int32")
    assert_array_equal(es.to_numpy(wrapped.read()), data)
    for buffer in (ours, wrapped):
        buffer.write(es.xp.asarray(other))
        assert_array_equal(es.contents(buffer.name, words, "int32"), other)
        assert_array_equal(buffer.download(), other)
        buffer.upload(data)
        assert_array_equal(es.to_numpy(buffer.read()), data)
    with es.gl.borrow(es.xp.asarray(other)) as lent:
        seen = es.contents(lent.name, lent.offset // 4 + words, "int32")
        assert_array_equal(seen[-words:], other)


@pytest.mark.parametrize("numbers", NUMBERS)
def test_own_textures_of_every_format(es, numbers):
    dtype, options, counts = parse(numbers)
    for channels in counts:
        data = pattern((HEIGHT, WIDTH, channels), dtype)
        why_not = unreadable(es, numbers, 4)
        with es.refused_without(needed_to_make(numbers)):
            image = es.gl.texture(data.shape, dtype, **options)
            assert_reads(es, image, np.zeros_like(data), why_not)
            image.write(es.xp.asarray(data))
            assert_samples(es, image.name, "2d", data, options)
            assert_reads(es, image, data, why_not)
            image.upload(data[::-1].copy())
            assert_reads(es, image, data[::-1], why_not)
            if channels == 3:
                opaque = np.iinfo(dtype).max if options["normalized"] else 1
                assert (es.sampled(image.name, "2d", data, **options)[..., 3] == opaque).all()


@pytest.mark.parametrize("numbers", NUMBERS)
def test_wrapped_textures_of_every_format(es, numbers):
    dtype, options, counts = parse(numbers)
    if needed_to_make(numbers) not in {None, *es.extensions}:
        with es.refused_without(needed_to_make(numbers)):
            es.gl.texture((HEIGHT, WIDTH, 1), dtype, **options)
        return
    for channels in counts:
        data, other = (pattern((HEIGHT, WIDTH, channels), dtype, seed) for seed in (0, 1))
        for immutable in (False, True):
            name = es.texture([data], immutable=immutable, **options)
            with es.gl.wrap_texture(name) as image:
                assert (image.shape, image.dtype) == (data.squeeze().shape, dtype)
                assert_reads(es, image, data, unreadable(es, numbers, channels))
                image.write(es.xp.asarray(other))
            assert_samples(es, name, "2d", other, options)


@pytest.mark.parametrize("kind", TARGETS)
@pytest.mark.parametrize("numbers", ["uint8-norm", "int8-norm", "uint16"])
def test_levels_and_regions_of_every_kind(es, kind, numbers):
    dtype, options, _ = parse(numbers)
    ours = es.gl.texture((*SHAPES[kind], 2), dtype, kind=kind, levels=2, **options)
    why_not = unreadable(es, numbers, 2)
    for made in ("ours", "mutable", "immutable"):
        levels = [pattern(ours.level_shape(level), dtype, level) for level in range(2)]
        if made == "ours":
            image = ours
            for level, data in enumerate(levels):
                image.upload(data, level)
        else:
            name = es.texture(levels, kind, immutable=made == "immutable", **options)
            image = es.gl.wrap_texture(name)
        region = (slice(1, 3),) * len(SHAPES[kind])
        levels[0][region] = pattern(levels[0][region].shape, dtype, 5)
        image.write(es.xp.asarray(levels[0][region].copy()), region=region)
        for level, data in enumerate(levels):
            assert_reads(es, image, data, why_not, level)
        if why_not is None:
            assert_array_equal(es.to_numpy(image.read(region=region)), levels[0][region], made)
        for level, data in enumerate(levels if made == "mutable" else levels[:1]):
            assert_samples(es, image.name, kind, data, options, level)


@pytest.mark.parametrize("channels", [3, 4])
def test_large_texture(es, channels):
    data = pattern((600, 500, channels), "uint8")
    image = es.gl.texture(data.shape, "uint8")
    assert not image.download().any()
    image.write(es.xp.asarray(data))
    assert_reads(es, image, data)


@pytest.mark.parametrize("numbers", NUMBERS)
def test_renderbuffers_and_their_framebuffers(es, numbers):
    dtype, options, counts = parse(numbers)
    needs = [needed_to_make(numbers), needed_to_draw(es, numbers)]
    needs.append("EXT_copy_image" if is_snorm(numbers) else None)
    lacking = next((one for one in needs if one not in {None, *es.extensions}), None)
    for channels in counts:
        data = pattern((HEIGHT, WIDTH, channels), dtype)
        with es.refused_without(lacking):
            images = [es.gl.renderbuffer(data.shape, dtype, **options)]
            assert_reads(es, images[0], np.zeros_like(data))
            if channels != 3 or numbers == "uint8-norm":
                name = es.renderbuffer(sized_format(dtype, channels, **options), WIDTH, HEIGHT)
                images.append(es.gl.wrap_renderbuffer(name))
            for image in images:
                image.write(es.xp.asarray(data))
                assert_reads(es, image, data)
                if not is_snorm(numbers):
                    read = es.gl.read_framebuffer(es.framebuffer(COLOR_ATTACHMENT0=image.name))
                    seen = np.atleast_3d(es.to_numpy(read))
                    assert_array_equal(seen[..., :channels], data, repr(image))


def draw(es, colour=(1.0, 0.2, 0.0, 1.0)):
    """A box on a background. Gives where the box is, at depth 0.25 before 0.75."""
    both = enum("COLOR_BUFFER_BIT") | enum("DEPTH_BUFFER_BIT")
    es.glDisable("DITHER")
    es.glClearColor(0.0, 0.0, 1.0, 0.0)
    es.glClearDepthf(0.75)
    es.glClear(both)
    es.glEnable("SCISSOR_TEST")
    es.glScissor(2, 1, 4, 2)
    es.glClearColor(*colour)
    es.glClearDepthf(0.25)
    es.glClear(both)
    es.glDisable("SCISSOR_TEST")
    inside = np.zeros((HEIGHT, WIDTH), bool)
    inside[1:3, 2:6] = True
    return inside


def assert_drawn(es, framebuffer, inside):
    with es.gl.batch():
        colour = es.gl.read_framebuffer(framebuffer, flip=True)
        depth = es.gl.read_framebuffer(framebuffer, attachment="depth")
        part = es.gl.read_framebuffer(framebuffer, attachment="depth", region=np.s_[1:4, 3:7])
    expected = np.where(inside[..., None], [255, 51, 0, 255], [0, 0, 255, 0])
    assert_array_equal(es.to_numpy(colour), expected[::-1])
    assert_allclose(es.to_numpy(depth), np.where(inside, 0.25, 0.75), atol=2e-5)
    assert_array_equal(es.to_numpy(part), es.to_numpy(depth)[1:4, 3:7])


@pytest.mark.parametrize("attached", ["renderbuffer", "texture"])
@pytest.mark.parametrize("samples", [0, 4])
def test_colour_and_depth(es, attached, samples):
    depths = [f"DEPTH_COMPONENT{bits}" for bits in ("16", "24", "32F")]
    for depth in [*depths, "DEPTH24_STENCIL8", "DEPTH32F_STENCIL8"]:
        print(depth)
        framebuffer = es.framebuffer()
        for point, sized in (("COLOR_ATTACHMENT0", "RGBA8"), ("DEPTH_ATTACHMENT", depth)):
            if attached == "renderbuffer":
                name = es.renderbuffer(sized, WIDTH, HEIGHT, samples)
                es.glFramebufferRenderbuffer("FRAMEBUFFER", point, "RENDERBUFFER", name)
                continue
            target = "TEXTURE_2D_MULTISAMPLE" if samples else "TEXTURE_2D"
            name = es.new("Texture", target)
            if samples:
                es.glTexStorage2DMultisample(target, samples, sized, WIDTH, HEIGHT, 1)
            else:
                es.glTexStorage2D(target, 1, sized, WIDTH, HEIGHT)
            es.glFramebufferTexture2D("FRAMEBUFFER", point, target, name, 0)
        assert_drawn(es, framebuffer, draw(es))


def test_depth_while_no_shader_of_ours_can_run(es):
    """A deleted program would be gone if another were used for a moment."""
    framebuffer = es.framebuffer(
        COLOR_ATTACHMENT0=es.renderbuffer("RGBA8", WIDTH, HEIGHT),
        DEPTH_ATTACHMENT=es.renderbuffer("DEPTH_COMPONENT16", WIDTH, HEIGHT),
    )
    inside, program = draw(es), es.new_sampler_program()
    es.glUseProgram(program)
    es.glDeleteProgram(program)
    with es.refused_without("NV_read_depth"):
        assert_drawn(es, framebuffer, inside)
    assert es.integer("CURRENT_PROGRAM") == program
    es.glUseProgram(0)


def test_window(es):
    with es.window(WIDTH, HEIGHT):
        assert_drawn(es, 0, draw(es))


@pytest.mark.parametrize(("sized", "green"), [("RGB565", 13 / 63), ("RGB10_A2", 205 / 1023)])
def test_packed_attachments_come_as_floats(es, sized, green):
    framebuffer = es.framebuffer(COLOR_ATTACHMENT0=es.renderbuffer(sized, WIDTH, HEIGHT))
    inside = draw(es, (1.0, green, 0.0, 1.0))
    seen = es.to_numpy(es.gl.read_framebuffer(framebuffer))
    assert_allclose(seen[..., :3], np.where(inside[..., None], [1, green, 0], [0, 0, 1]), atol=1e-6)


def test_state_is_left_as_it_was_and_changes_no_result(es):
    data = pattern((HEIGHT, WIDTH, 3), "uint8")
    theirs = es.texture([data, data[:2, :3].copy()], normalized=True)
    screen = es.framebuffer(
        COLOR_ATTACHMENT0=es.renderbuffer("RGBA8", WIDTH, HEIGHT, 4),
        DEPTH_ATTACHMENT=es.renderbuffer("DEPTH_COMPONENT24", WIDTH, HEIGHT, 4),
    )
    inside = draw(es)
    stores = [f"{way}_{one}" for way in ("PACK", "UNPACK") for one in ("ROW_LENGTH", "SKIP_ROWS")]
    stores += ["PACK_SKIP_PIXELS", "UNPACK_SKIP_PIXELS", "UNPACK_SKIP_IMAGES"]
    stores += ["UNPACK_IMAGE_HEIGHT", "PACK_ALIGNMENT", "UNPACK_ALIGNMENT"]
    buffers = ["COPY_READ", "COPY_WRITE", "PIXEL_PACK", "PIXEL_UNPACK", "SHADER_STORAGE"]
    switches = ["SCISSOR_TEST", "RASTERIZER_DISCARD", "DITHER"]
    asked = [*stores, "ACTIVE_TEXTURE", "CURRENT_PROGRAM", "RENDERBUFFER_BINDING"]
    asked += ["READ_FRAMEBUFFER_BINDING", "DRAW_FRAMEBUFFER_BINDING", "SAMPLER_BINDING"]
    asked += [f"{one}_BUFFER_BINDING" for one in buffers] + switches
    asked += [f"TEXTURE_BINDING_{one}" for one in TARGETS.values()]
    parameters = ["TEXTURE_BASE_LEVEL", "TEXTURE_MAX_LEVEL", "TEXTURE_MIN_FILTER"]

    def state():
        found = {one: es.integer(one) for one in asked}
        es.glBindTexture("TEXTURE_2D", theirs)
        found |= {one: es.ask("glGetTexParameteriv", "TEXTURE_2D", one) for one in parameters}
        es.glBindTexture("TEXTURE_2D", found["TEXTURE_BINDING_2D"])
        return found

    es.glActiveTexture("TEXTURE3")
    for target in TARGETS.values():
        es.new("Texture", "TEXTURE_" + target)
    for target in buffers:
        es.new("Buffer", target + "_BUFFER")
    for target in ("READ_FRAMEBUFFER", "DRAW_FRAMEBUFFER"):
        es.new("Framebuffer", target)
    for setting in stores:
        es.glPixelStorei(setting, 8)
    for switch in switches:
        es.glEnable(switch)
    es.glUseProgram(es.sampler_program())
    before = state()
    try:
        images = [es.gl.wrap_texture(theirs), es.gl.renderbuffer(data.shape)]
        images += [es.gl.texture((*SHAPES[kind], 3), kind=kind) for kind in TARGETS]
        assert_reads(es, images[0], data[:2, :3], level=1)
        for image in images:
            values = pattern(image.shape, "uint8", 2)
            image.write(es.xp.asarray(values))
            assert_reads(es, image, values)
        buffer = es.gl.buffer(data.shape, "uint8")
        buffer.upload(data)
        assert_array_equal(buffer.download(), data)
        assert_drawn(es, screen, inside)
        assert state() == before
    finally:
        for setting in stores:
            es.glPixelStorei(setting, 4 if "ALIGNMENT" in setting else 0)
        for target in buffers:
            es.glBindBuffer(target + "_BUFFER", 0)
        for switch in switches:
            es.glDisable(switch)
        es.glUseProgram(0)
        es.glActiveTexture("TEXTURE0")


def test_a_pending_error_survives_a_turn(es):
    buffer = es.gl.buffer(4, "int32")
    buffer.write(es.xp.arange(4, dtype="int32"))
    es.unchecked("glBindVertexArray", 987654)
    with buffer.acquire():
        pass
    pending = es.unchecked("glGetError")
    is_copied = es.route == "staged" or (
        es.route == "host" and "EXT_buffer_storage" not in es.extensions
    )
    assert pending == (0 if is_copied else enum("INVALID_OPERATION"))


def test_desktop_and_es_take_turns_on_one_thread(es):
    data = pattern((HEIGHT, WIDTH, 3), "uint8")
    ours = es.gl.texture(data.shape)
    es.desktop.make_current()
    other = es.desktop.texture(data.shape)
    with pytest.raises(gb.ContextError, match="not the attached one"):
        ours.download()
    for turn in range(2):
        for make_current, image in ((es.make_current, ours), (es.desktop.make_current, other)):
            make_current()
            image.write(es.xp.asarray(data + turn))
            assert_array_equal(image.download(), data + turn)


def test_refusals(es):
    with pytest.raises(gb.UnsupportedError, match="OpenGL ES has no rectangle textures"):
        es.gl.texture((4, 4, 4), kind="rectangle")
    framebuffer = es.framebuffer(COLOR_ATTACHMENT0=es.renderbuffer("RGB10_A2UI", 4, 4))
    with pytest.raises(gb.UnsupportedError, match="OpenGL ES cannot read packed integers"):
        es.gl.read_framebuffer(framebuffer)
    name = es.new("Texture", "TEXTURE_2D")
    es.glTexImage2D("TEXTURE_2D", 0, "LUMINANCE", 4, 4, 0, "LUMINANCE", "UNSIGNED_BYTE", None)
    with pytest.raises(gb.UnsupportedError, match=r"OpenGL ES cannot .*luminance"):
        es.gl.wrap_texture(name)
    if "EXT_texture_format_BGRA8888" in es.extensions and "simulated" not in es.version:
        es.glTexImage2D("TEXTURE_2D", 0, "BGRA", 4, 4, 0, "BGRA", "UNSIGNED_BYTE", None)
        with pytest.raises(gb.UnsupportedError, match=r"OpenGL ES cannot .*BGRA"):
            es.gl.wrap_texture(name)


def test_a_deleted_texture_is_not_made_anew(es):
    name = es.texture([pattern((HEIGHT, WIDTH, 4), "uint8")], normalized=True)
    image = es.gl.wrap_texture(name)
    es.glDeleteTextures(1, np.uint32([name]))
    with pytest.raises(gb.StorageChangedError, match="was deleted"):
        image.download()
    assert not es.glIsTexture(name) & 0xFF


def hiding(*extensions):
    hidden = " ".join(f"-GL_{one}" for one in extensions)
    return {"MESA_GLES_VERSION_OVERRIDE": "3.1", "MESA_EXTENSION_OVERRIDE": hidden}


OTHER_MESAS = {
    "extensions": hiding(),
    "bare": hiding(
        "EXT_buffer_storage",
        "EXT_clear_texture",
        "EXT_color_buffer_float",
        "EXT_copy_image",
        "OES_copy_image",
        "EXT_texture_norm16",
        "EXT_render_snorm",
        "EXT_color_buffer_half_float",
        "OES_texture_float_linear",
        "EXT_sRGB_write_control",
    )
    # Hiding these hides NV_read_depth too. Under this name, a shader reads the depth instead.
    | {"force_gl_vendor": "NVIDIA"},
}


@pytest.mark.parametrize("mesa", OTHER_MESAS)
def test_on_another_mesa(mesa):
    """The tests above on ES 3.1, with Mesa's extensions and without."""
    command = ["-m", "pytest", __file__, "-q", "-p", "no:cacheprovider", "-k", "host and not mesa"]
    command += ["-p", "no:benchmark"]  # where it is installed, it warns inside an xdist worker
    assert " passed" in run(sys.executable, *command, env=with_only_mesa() | OTHER_MESAS[mesa])


HEADLESS = """
import ctypes, gpubaton as gb
try:
    image = gb.GL.headless(route="host").texture((1, 1, 4))
    image.upload(__import__("numpy").uint8([[[1, 2, 3, 4]]]))
    get_string = ctypes.CDLL("libGLESv2.so.2").glGetString
    get_string.restype = ctypes.c_char_p
    print(get_string(0x1F02).startswith(b"OpenGL ES"), image.download().sum())
except gb.UnsupportedError as error:
    print(error.remedy.endswith("or OpenGL ES 3.1"))
"""


def test_headless_on_mesa_is_es_only_without_a_usable_desktop_gl(tmp_path):
    env = with_only_mesa()
    assert run_python("-c", HEADLESS, env=env) == "False 10\n"
    env["MESA_GL_VERSION_OVERRIDE"] = "2.1"
    without_libraries(tmp_path, "libGL.so.1", "libOpenGL.so.0", "libGLX.so.0")
    env["LD_LIBRARY_PATH"] = f"{tmp_path}:{env.get('LD_LIBRARY_PATH', '')}".rstrip(":")
    assert run_python("-c", HEADLESS, env=env) == "True 10\n"
    assert run_python("-c", HEADLESS, env=env | {"MESA_GLES_VERSION_OVERRIDE": "3.0"}) == "True\n"


def test_a_deleted_texture_that_is_still_attached_is_not_made_anew(es):
    texture = es.texture([pattern((HEIGHT, WIDTH, 4), "uint8")], normalized=True, srgb=False)
    framebuffer = es.new("Framebuffer", "FRAMEBUFFER")
    es.glFramebufferTexture2D("FRAMEBUFFER", "COLOR_ATTACHMENT0", "TEXTURE_2D", texture, 0)
    es.glBindFramebuffer("FRAMEBUFFER", 0)
    es.glDeleteTextures(1, np.uint32([texture]))
    with pytest.raises(gb.StorageChangedError, match="was deleted"):
        es.gl.read_framebuffer(framebuffer)
    assert not es.glIsTexture(texture) & 0xFF
