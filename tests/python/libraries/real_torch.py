"""A real PyTorch with no GPU: its tensors on the host route, its compiler, and its settings.

pytest collects this only when it is named, as tests/portability/torch does.
"""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from support import on_routes
from test_compile import compiled
from vispy_support import KINDS, Twins, data_for, for_set_data

import gpubaton as gb

RELEASE = tuple(map(int, torch.__version__.split(".")[:2]))
TYPES = ["bool", "uint8", "int8", "uint16", "int16", "uint32", "int32", "int64"]
TYPES += ["float16", "bfloat16", "float32", "float64"]
on_host = on_routes("^(gl|vulkan)-host$")


@on_host
@pytest.mark.parametrize("name", TYPES)
def test_write_read_and_turns(side, name):
    dtype = getattr(torch, name)
    values = torch.arange(24).reshape(4, 6).to(dtype)
    buffer = side.buffer((6, 4), dtype)
    buffer.write(values.T)
    for _ in range(2):  # the second is a kept one
        with buffer.acquire() as view:
            tensor = view.asarray(torch)
            assert (tensor.dtype, tensor.data_ptr()) == (dtype, view.ptr)
            assert tensor.tolist() == values.T.tolist()
            tensor.copy_(values.reshape(6, 4))
        assert buffer.read(torch.empty(6, 4, dtype=dtype)).tolist() == values.reshape(6, 4).tolist()
        buffer.write(values.T)


@on_host
def test_tensors_that_are_more_than_their_bytes(side):
    buffer, values = side.buffer(3, "float32"), torch.tensor([1.0, 2, 3])
    for tensor in (torch.nn.Parameter(values), torch._neg_view(-values)):
        buffer.fill(0)
        buffer.write(tensor)
        assert buffer.download().tolist() == [1, 2, 3]
    with torch.inference_mode(), buffer.acquire() as view:
        assert not view.asarray(torch).is_inference()
    with gb.drawable(side.graphics), side.graphics.borrow(values[1:]) as drawn:
        assert (drawn.is_copy, drawn.download().tolist()) == (True, [2, 3])
    with gb.pinned.register(values) as pinned:
        assert pinned.host_ptr == values.data_ptr()
    assert side.buffer((0, 3)).read(torch.empty(0, 3, dtype=torch.int32)).shape == (0, 3)


@on_host
def test_calls_in_a_compiled_function(side):
    buffer, image = side.buffer((4, 6), "float32"), side.image((4, 6), "float32")
    source, out = torch.arange(24.0).reshape(4, 6), torch.zeros(4, 6)

    def body(half):
        image.write(half)
        with buffer.acquire() as view:
            image.read(view.asarray(torch))
        with side.graphics.borrow(buffer.read(torch.empty_like(half))) as drawn:
            out.copy_(torch.from_numpy(drawn.download()) + gb.min_max(half)[0])

    step = compiled(body)
    for scale in (2, 4, 6):
        assert torch.equal(step(source * scale), source * scale / 2 + 1)
        assert torch.equal(out, source * scale / 2)


@pytest.mark.parametrize("kind", KINDS)
def test_a_visual_in_a_compiled_function(kind):
    twins = Twins("host-numpy")
    visual = twins.make(kind, **data_for(kind, 6))
    step = compiled(lambda first, **others: visual.set_data(first, **others))
    for seed in (1, 2):
        twins.check()
        (_, first), *others = for_set_data(data_for(kind, 6, seed)).items()
        tensors = {name: torch.from_numpy(np.array(one)) for name, one in others}
        step(torch.from_numpy(2 * first), **tensors)
        twins.their_visual.set_data(first, **dict(others))
    twins.check()
    twins.close()


def test_the_names_that_gpubaton_uses_on_a_gpu():
    assert torch.ones(1).untyped_storage().resizable()
    assert not torch.from_dlpack(np.ones(1)).untyped_storage().resizable()
    assert torch.cuda._initialized is False
    assert callable(torch._C._cuda_getCurrentRawStream)
    assert {"stream_id", "cuda_stream"} < {*dir(torch.cuda.Stream)}
    assert hasattr(torch.cuda, "MemPool") == (RELEASE >= (2, 5))
    assert hasattr(torch._C, "_cuda_beginAllocateCurrentThreadToPool") == (RELEASE >= (2, 8))


@pytest.mark.parametrize(
    ("setting", "cause", "releases"),
    [
        ("", "", ((0,), (0,))),
        ("backend:cudaMallocAsync", "cudaMallocAsync allocator", ((2, 5), (99,))),
        ("expandable_segments:True", "with expandable_segments", ((2, 5), (2, 10))),
    ],
)
def test_what_keeps_drawable_from_working(setting, cause, releases):
    program = """
import torch
from gpubaton._compute.torch_pools import obstacle_to_pools
torch.cuda.init = lambda: None  # there is no GPU to start
print(obstacle_to_pools())
"""
    env = {**os.environ, "PYTORCH_CUDA_ALLOC_CONF": setting}  # 2.9 warns of this name, on stderr
    found = subprocess.check_output([sys.executable, "-c", program], env=env, text=True)
    if RELEASE < (2, 5):
        assert f"PyTorch {torch.__version__} has no memory pools'" in found
    elif releases[0] <= RELEASE < releases[1]:
        assert cause in found
    else:
        assert found == "None\n"
