"""Arrays as users have them, into and out of images and buffers, against NumPy."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import SIMULATED, on_routes, pattern, slow_fill

import gpubaton as gb

REALS = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
ON_GPU = on_routes("shared|registered-wrapped")


def scrambled(xp, data, random):
    """The same values with random strides: padded, stepped, flipped, and with axes in any order."""
    order = random.permutation(data.ndim)
    steps = random.choice([1, 1, 1, -1, 2, -2], data.ndim)
    lengths = [data.shape[axis] * abs(steps[axis]) + random.integers(3) for axis in order]
    array = xp.zeros(lengths, data.dtype).transpose(*map(int, np.argsort(order)))
    array = array[tuple(slice(None, None, int(step)) for step in steps)]
    array = array[tuple(slice(length) for length in data.shape)]
    array[...] = xp.asarray(data)
    return array


def on_cpu(array):
    return array if isinstance(array, np.ndarray) else array.get()


def converted(data, dtype, from_normalized=False, to_normalized=False):
    """What a cast gives, worked out in NumPy."""
    dtype = np.dtype(dtype)
    if dtype == data.dtype or dtype.kind == "b":
        return data.astype(dtype)
    narrow = all(kind.itemsize <= (4 if kind.kind == "f" else 2) for kind in (data.dtype, dtype))
    real = np.float32 if narrow else np.float64
    if dtype.kind == "f":
        scale = np.iinfo(data.dtype).max if from_normalized else 1
        with np.errstate(over="ignore"):
            return (data.astype(real) / real(scale)).astype(dtype)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    if to_normalized and data.dtype.kind in "fb":
        data, low = data.astype(real) * real(high), max(low, -high)
    whole = np.rint(data).astype("f8").clip(-1e30, 1e30) if data.dtype.kind == "f" else data
    return np.array([min(max(int(value), low), high) for value in whole.flat], dtype).reshape(
        data.shape
    )


def values(random, shape, dtype):
    if np.dtype(dtype).kind == "f":
        return (random.uniform(-1.2, 1.2, shape) * random.choice([1, 300])).astype(dtype)
    return (
        random.random(shape) < 0.5 if dtype == "?" else pattern(shape, dtype, random.integers(99))
    )


@pytest.mark.parametrize("seed", range(4))
def test_random_images(side, seed):
    random = np.random.default_rng(seed)
    for _ in range(25):
        kind = str(random.choice(["2d", "3d", "2d_array"]))
        dtype = np.dtype(random.choice(["u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4"]))
        normalized = dtype.kind != "f" and dtype.itemsize <= 2 and bool(random.integers(2))
        extent, channels = (
            random.integers(1, 20, 2 if kind == "2d" else 3),
            int(random.integers(1, 5)),
        )
        image = side.image((*extent.tolist(), channels), dtype, kind=kind, normalized=normalized)
        expected = pattern((*extent, channels), dtype)
        image.upload(expected.reshape(image.shape))

        starts = random.integers(0, extent)
        if SIMULATED and side.route == "registered" and kind == "3d":
            starts[0] = 0  # into a buffer, zink reads a volume from its first slice
        region = tuple(
            map(slice, starts.tolist(), random.integers(starts + 1, extent + 1).tolist())
        )
        first, flip = map(bool, random.integers(2, size=2))
        permutation = random.permutation(channels)
        options = {"region": region, "flip": flip, "channels_first": first, "cast": True}
        options["order"] = "".join("rgba"[channel] for channel in permutation)

        def as_given(data, first=first, flip=flip, permutation=permutation):
            data = np.flip(data, -3)[..., permutation] if flip else data[..., permutation]
            return np.moveaxis(data, -1, 0) if first else data

        xp = side.xp if random.integers(4) else np
        data = values(random, expected[region].shape, random.choice(REALS))
        image.write(scrambled(xp, as_given(data), random), **options)
        expected[region] = converted(data, dtype, to_normalized=normalized)
        if normalized and dtype.kind == "i":  # GL may fold the lowest code into the next
            floor = -np.iinfo(dtype).max
            assert_array_equal(
                np.maximum(image.download().ravel(), floor), np.maximum(expected.ravel(), floor)
            )
            expected = np.maximum(expected, floor)
            image.upload(expected.reshape(image.shape))
        assert_array_equal(
            image.download().reshape(expected.shape), expected, f"{image} {data.dtype} {options}"
        )

        wanted = as_given(converted(expected[region], random.choice(REALS), normalized))
        out = scrambled(xp, np.zeros_like(wanted), random)
        assert image.read(out, **options) is out
        assert_array_equal(on_cpu(out), wanted, f"{image} {wanted.dtype} {options}")


@pytest.mark.parametrize("seed", range(2))
def test_random_buffers(side, seed):
    random = np.random.default_rng(seed)
    for _ in range(40):
        shape = tuple(random.integers(1, 6, random.integers(1, 6)).tolist())
        ours, theirs, back = random.choice(REALS, 3)
        xp = side.xp if random.integers(4) else np
        buffer, data = side.buffer(shape, str(ours)), values(random, shape, theirs)
        buffer.write(scrambled(xp, data, random), cast=True)
        stored = buffer.download()
        assert_array_equal(stored, converted(data, ours), f"{theirs} to {ours}")
        if np.isfinite(stored).all():
            out = buffer.read(scrambled(xp, np.zeros(shape, back), random), cast=True)
            assert_array_equal(on_cpu(out), converted(stored, back), f"{ours} to {back}")


def test_awkward_arrays_give_the_same_pixels(side):
    xp, image = side.xp, side.image((5, 7, 4))
    mask = pattern((5, 7, 3), "u1") > 127
    mask[:] = mask[:1]
    clean = np.dstack([mask * np.uint8(255), np.full((5, 7), 255, "u1")])
    read_only = clean.copy()
    read_only.flags.writeable = False
    for array in (
        xp.asarray(clean[..., :3].copy()),
        xp.asarray(clean.transpose(2, 0, 1).copy()),
        xp.broadcast_to(xp.asarray(clean[:1]), clean.shape),
        xp.asarray(mask),
        xp.asarray(mask, "float64"),
        mask.astype(">f4"),
        read_only,
        memoryview(clean),
    ):
        image.upload(np.zeros_like(clean))
        image.write(array)
        assert_array_equal(image.download(), clean)
    buffer = side.buffer(6, "complex128")
    buffer.write((xp.arange(6).reshape(2, 3) * 1j).T)
    assert_array_equal(buffer.download(), np.array([0, 3, 1, 4, 2, 5]) * 1j)
    assert side.to_numpy(buffer.read())[1] == 3j


@pytest.mark.hardware
@ON_GPU
def test_each_framework(side):
    import jax.numpy as jnp
    import torch
    from numba import cuda

    image, clean = side.image((5, 7, 3), "float32"), pattern((5, 7, 3), "u1").astype("f4")
    tensor = torch.tensor(clean, device="cuda")
    for array in (
        tensor.permute(2, 0, 1).contiguous().requires_grad_(),
        tensor.bfloat16(),
        tensor.cpu().pin_memory(),
        jnp.asarray(clean),
        cuda.to_device(clean),
        cuda.to_device(np.asfortranarray(clean)),
    ):
        image.upload(np.zeros_like(clean))
        image.write(array)
        assert_array_equal(image.download(), clean)
    before = gb.stats().host_bytes_copied
    image.write(tensor)
    assert torch.equal(torch.from_dlpack(image.read(channels_first=True)), tensor.permute(2, 0, 1))
    assert torch.equal(
        image.read(torch.empty_like(tensor, dtype=torch.bfloat16)), tensor.bfloat16()
    )
    assert gb.stats().host_bytes_copied == before
    with pytest.raises(gb.InvalidArgumentError, match="read-only"):
        image.read(jnp.asarray(clean))


@ON_GPU
def test_write_follows_its_producer_and_holds_its_source(side):
    cupy, image = side.xp, side.image((64, 64, 1), "int32")
    image.write(cupy.zeros((64, 64), "int16"))  # loads the kernels
    producer, other = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
    for value, stream in ((1, None), (2, other)):
        with producer:
            source = cupy.zeros((64, 64), "int32")
            slow_fill(source, value, 100_000)
            image.write(source, stream=stream)
            assert not producer.done
            source.fill(-1)
        used = cupy.get_default_memory_pool().used_bytes
        before = used()
        del source
        assert used() == before
        assert (image.download() == value).all()
        cupy.cuda.Device().synchronize()
        gb.pinned.empty(1).close()
        assert used() < before


@on_routes("gl-shared|gl-host$")
def test_errors_name_both_sides(side):
    xp, rgba, grey, buffer = (
        side.xp,
        side.image((3, 3, 4)),
        side.image((5, 7), "f4"),
        side.buffer((5, 3)),
    )
    for cause, call in {
        r"\(3, 3, 3\) uint8 .* \(3, 3, 4\) uint8: it is ambiguous": lambda: rgba.write(
            xp.zeros((3, 3, 3), "u1")
        ),
        r"\(7, 5\) float32 .* \(5, 7, 1\) float32": lambda: grey.write(xp.zeros((7, 5), "f4")),
        "numbers of channels differ": lambda: rgba.write(xp.zeros((3, 3), "u1")),
        "leaves out a colour": lambda: rgba.write(xp.zeros((3, 3, 2), "u1"), order="rg"),
        "int32 to normalised uint8 is ambiguous": lambda: rgba.write(xp.zeros((3, 3, 4), "i4")),
        "uint8 to float32 is ambiguous": lambda: grey.write(xp.zeros((5, 7), "u1")),
        "int64 to int32 could clip": lambda: buffer.write(xp.zeros((5, 3), "i8")),
        "float32 to int32 would lose": lambda: buffer.write(xp.zeros((5, 3), "f4")),
        r"\(3, 5\) int32 and the buffer is \(5, 3\)": lambda: buffer.write(xp.zeros((3, 5), "i4")),
        "outside the image": lambda: grey.read(region=np.s_[2:9]),
        "no level 1": lambda: grey.write(xp.zeros((2, 3), "f4"), level=1),
        "read-only": lambda: grey.read(np.broadcast_to(np.float32(0), (5, 7))),
        "share memory": lambda: grey.read(
            np.lib.stride_tricks.as_strided(np.zeros(7, "f4"), (5, 7), (0, 4))
        ),
        "cannot read into a list": lambda: buffer.read([]),
        "not a supported type": lambda: buffer.write("text"),
    }.items():
        with pytest.raises(gb.InvalidArgumentError, match=cause):
            call()
    assert (rgba.owner, grey.owner, buffer.owner) == (None, None, None)
    with buffer.acquire() as view, pytest.raises(gb.InvalidArgumentError, match="overlaps"):
        buffer.write(xp.from_dlpack(view)[::-1])


@pytest.mark.parametrize("library", ["numpy", pytest.param("cupy", marks=pytest.mark.gpu)])
def test_min_max(library):
    xp, random = __import__(library), np.random.default_rng(0)
    for dtype in REALS:
        data = values(random, (30_011, 3), dtype)
        if data.dtype.kind == "f":
            data[random.random(data.shape) < 0.3] = np.nan
        array, exact = scrambled(xp, data, random), data.astype("f8")
        assert gb.min_max(array) == (np.nanmin(exact), np.nanmax(exact))
        assert_array_equal(
            gb.min_max(array, columns=True), [np.nanmin(exact, 0), np.nanmax(exact, 0)]
        )
    assert np.isnan(gb.min_max(xp.full(5, np.nan))).all()
    assert gb.min_max(xp.asarray([np.inf, np.nan])) == (np.inf, np.inf)
    with pytest.raises(gb.InvalidArgumentError, match="1 to 4 columns"):
        gb.min_max(xp.zeros((2, 5)), columns=True)


@on_routes("vulkan-(shared|host)")
def test_min_max_of_finite_values(side):
    values = side.xp.asarray([np.inf, 3, np.nan, -2, -np.inf])
    assert gb.min_max(values) == (-np.inf, np.inf)
    assert gb.min_max(values, finite=True) == (-2, 3)


@on_routes("vulkan-(shared|host)")
@pytest.mark.parametrize("make", [gb.empty, gb.pinned.empty])
def test_plain_memory_takes_any_array(side, make):
    memory, buffer = make((3, 4), "int32", device=side.graphics.device), side.buffer((3, 4))
    memory.write(side.xp.asarray(pattern((4, 3), "int16")).T)
    memory.copy_to(buffer)
    assert np.array_equal(buffer.download(), pattern((4, 3), "int16").T)
    assert np.array_equal(side.to_numpy(memory.read()), buffer.download())


class OnDevice:
    """An array that says where it is."""

    def __init__(self, array, kind):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, lambda: (kind, 0)


@on_routes("vulkan-(host|shared)")
def test_an_array_on_an_unknown_device_is_refused(side):
    buffer, values = side.buffer(4), np.arange(4, dtype="int32")
    for call in (buffer.write, buffer.read, gb.min_max):
        with pytest.raises(gb.DeviceMismatchError, match="device type 10"):
            call(OnDevice(values, 10))
    buffer.write(OnDevice(values, 3))
    assert buffer.download().tolist() == [0, 1, 2, 3]


@on_routes("vulkan-host")
def test_masked_elements_are_refused(side):
    buffer = side.buffer(2)
    for call in (buffer.write, buffer.upload, buffer.read, gb.min_max):
        with pytest.raises(gb.InvalidArgumentError, match="fill the masked elements"):
            call(np.ma.array([1, 99], "int32", mask=[False, True]))
    buffer.write(np.ma.array([1, 2], "int32", mask=[False, False]))
    assert buffer.download().tolist() == [1, 2]


@pytest.mark.hardware
@on_routes("vulkan-shared")
@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_lazy_signs_of_pytorch_are_honoured(side, device):
    import torch

    conjugated = torch.tensor([1 + 2j, 3 + 4j], device=device).conj()
    for tensor, dtype in ((conjugated, "complex64"), (conjugated.imag, "float32")):
        buffer = side.buffer(2, dtype)
        buffer.write(tensor)
        assert buffer.download().tolist() == tensor.tolist()
        with pytest.raises(gb.InvalidArgumentError, match="negated or conjugated"):
            buffer.read(tensor)
    assert gb.min_max(conjugated.imag) == (-4, -2)


@on_routes("vulkan-(host|shared)")
def test_a_tensor_on_the_cpu_is_pinned_where_it_lies(side):
    values = np.zeros((4, 6), "int32")
    with gb.pinned.register(OnDevice(values, 1), device=side.graphics.device) as pinned:
        assert (pinned.shape, pinned.dtype) == (values.shape, values.dtype)
        pinned.fill(5)
    assert (values == 5).all()
    with pytest.raises(gb.InvalidArgumentError, match="not contiguous"):
        gb.pinned.register(OnDevice(values[:, ::2], 1))


@pytest.mark.hardware
def test_a_pytorch_tensor_is_pinned():
    import torch

    tensor = torch.zeros(3, 1, 4, dtype=torch.bfloat16, requires_grad=True)
    with gb.pinned.register(tensor) as pinned:
        assert (pinned.host_ptr, tensor.is_pinned()) == (tensor.data_ptr(), True)
    with pytest.raises(gb.InvalidArgumentError, match="no buffer of host memory"):
        gb.pinned.register(tensor.cuda())


def test_our_own_bfloat16_is_an_array_without_ml_dtypes(monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    halves, singles = gb.empty(3, "bfloat16"), gb.empty(3, "float32")
    halves.write(np.float32([1, -2.5, 256]))
    singles.write(halves)
    assert singles.read(np.empty(3, "float32")).tolist() == [1, -2.5, 256]
