"""The caller's own mutable textures, several in a turn."""

import contextlib
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import make_gl_image, on_routes, opengl, pattern, slow_fill

import gpubaton as gb

SHAPE = (13, 17, 4)
CUDA_ROUTES = on_routes("gl-(shared|registered)$")


def mutable(side, count, **options):
    """Among them are some that no shader can address."""
    kinds = [{}, {}, {"srgb": True}, {"kind": "renderbuffer"}]
    images = []
    for index in range(count):
        kind = kinds[index % len(kinds)]
        wrap = side.graphics.wrap_renderbuffer if "kind" in kind else side.graphics.wrap_texture
        images.append(wrap(make_gl_image(SHAPE, "uint8", **kind), **options))
    return images


def respecify(name, shape):
    gl = opengl()
    gl.glBindTexture(gl.GL_TEXTURE_2D, name)
    pixels = (0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, None)
    gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, shape[1], shape[0], *pixels)


@on_routes("gl-(?!.*wrapped)")
@pytest.mark.parametrize("fixed", [False, True])
def test_a_turn_has_one_hand_off(side, fixed):
    images = mutable(side, 8, fixed=fixed)
    for frame in range(3):
        data = pattern((8, *SHAPE), "uint8", frame)
        sources, out = side.xp.asarray(data), side.xp.zeros(data.shape, "uint8")
        before = gb.stats().handoffs
        with gb.acquire(*images):
            for image, source in zip(images, sources, strict=True):
                image.write(source)
        assert gb.stats().handoffs - before == 1
        assert_array_equal([image.download() for image in images], data)

        for image, source in zip(images, data, strict=True):
            image.upload(~source)
        before = gb.stats().handoffs
        with gb.acquire(*images):
            for index, image in enumerate(images):
                image.read(out[index])
        assert gb.stats().handoffs - before == 1
        assert_array_equal(side.to_numpy(out), ~data)


@CUDA_ROUTES
def test_reads_that_were_not_foreseen_share_a_second_hand_off(side):
    images, data = mutable(side, 8), pattern((8, *SHAPE), "uint8")
    for image, source in zip(images, data, strict=True):
        image.upload(source)
    for count, wanted in ((1, 1), (8, 2), (8, 1)):
        before = gb.stats().handoffs
        with gb.acquire(*images):
            got = [image.read() for image in images[:count]]
        assert gb.stats().handoffs - before == wanted
        assert_array_equal(list(map(side.to_numpy, got)), data[:count])


@CUDA_ROUTES
def test_any_order_of_writes_and_reads(side):
    random, images = np.random.default_rng(2), mutable(side, 4)
    images.append(side.graphics.wrap_texture(images[0].name))
    model = list(pattern((4, *SHAPE), "uint8"))
    model.append(model[0])
    for image, data in zip(images, model, strict=True):
        image.upload(data)
    for turn in range(15):
        reads = []
        with gb.acquire(*images):
            for step in range(10):
                which, (y, x) = random.integers(5), random.integers(8, size=2).tolist()
                region = np.s_[y : y + 5, x : x + 7] if random.random() < 0.6 else np.s_[:]
                if random.random() < 0.4:
                    model[which][region] = data = pattern(
                        model[which][region].shape, "uint8", 10 * turn + step
                    )
                    images[which].write(side.xp.asarray(data), region=region)
                else:
                    reads.append((images[which].read(region=region), model[which][region].copy()))
        for got, wanted in reads:
            assert_array_equal(side.to_numpy(got), wanted)
        assert_array_equal([image.download() for image in images], model)


@CUDA_ROUTES
def test_images_of_one_turn_on_several_streams_released_apart(side):
    cupy, (first, second) = side.xp, mutable(side, 2)
    streams = [cupy.cuda.Stream(non_blocking=True) for _ in range(2)]
    words = cupy.zeros((2, *SHAPE[:2]), "int32")
    for frame in range(1, 4):
        cupy.cuda.Device().synchronize()
        gb.acquire(first, second, stream=streams[0])
        for index, image in ((1, second), (0, first)):
            with streams[index]:
                slow_fill(words[index], 0x01010101 * (frame + index), 1000 + 4000 * index)
                image.write(words[index].view("uint8").reshape(SHAPE))
        first.release()
        assert (first.download() == frame).all()
        second.release()
        assert (second.download() == frame + 1).all()


@CUDA_ROUTES
def test_a_surface_comes_between_writes(side):
    (image,), data = mutable(side, 1), pattern(SHAPE, "uint8")
    with image.acquire() as view:
        image.write(data)
        assert view.surface()
        assert_array_equal(side.to_numpy(image.read()), data)
        image.write(~data[:2], region=np.s_[:2])
    assert_array_equal(image.download(), np.concatenate([~data[:2], data[2:]]))


@CUDA_ROUTES
def test_closed_in_its_turn_without_the_context(side):
    (image,), data = mutable(side, 1), pattern(SHAPE, "uint8")
    name = image.name
    image.acquire()
    image.write(data)
    closer = threading.Thread(target=image.close)
    closer.start()
    closer.join()
    assert_array_equal(side.graphics.wrap_texture(name).download(), data)


@on_routes("gl-(?!.*wrapped)")
def test_its_owner_can_respecify_it_unless_it_is_fixed(side):
    (image,) = mutable(side, 1)
    name = image.name
    for shape in (SHAPE, (40, 30, 4), (2, 3, 4)):
        respecify(name, shape)
        image.write(side.xp.asarray(data := pattern(shape, "uint8")))
        assert_array_equal(image.download(), data)
    image.close()

    with side.graphics.wrap_texture(name, fixed=True) as image:
        image.write(side.xp.asarray(data))
        with contextlib.suppress(opengl().GLError):
            respecify(name, SHAPE)
        opengl().glGetError()
        if side.graphics.wrap_texture(name).shape == SHAPE:
            with pytest.raises(gb.StorageChangedError, match="wrapped as fixed"):
                image.acquire()
        else:  # NVIDIA's GL has refused
            assert_array_equal(side.to_numpy(image.read()), data)
    respecify(name, SHAPE)
    assert side.graphics.wrap_texture(name).shape == SHAPE
