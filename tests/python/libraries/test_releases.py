"""Older releases of CuPy and PyTorch, their other allocators, and a device that is not current."""

import os
import re
import subprocess
import sys

import pytest
from support import BROKEN_RULE, ROOT, TESTS, run_python

ASYNC, EXPANDABLE = "backend:cudaMallocAsync", "expandable_segments:True"
NO_ASYNC_POOLS = "cudaMallocAsync allocator has no memory pools"


def environment(*folders, **variables):
    path = os.pathsep.join([str(TESTS), *map(str, folders), os.environ.get("PYTHONPATH", "")])
    return {**os.environ, "PYTHONPATH": path, **variables}


def with_stand_ins(torch="2.11.0", cupy="14.2.0", allocator=""):
    """Graphics is on device 1 of two."""
    return environment(
        ROOT / "tests/simulated/python/on_request",
        SIMULATED_TORCH=torch,
        SIMULATED_CUPY=cupy,
        PYTORCH_CUDA_ALLOC_CONF=allocator,
        SIMULATED_GPU_COUNT="2",
        SIMULATED_GPU_DISPLAY="1",
    )


def check_every_use(library, apis, why, env):
    command = [sys.executable, TESTS / "libraries/uses.py", library, apis, why]
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    printed = done.stdout + done.stderr
    if done.returncode or re.search(BROKEN_RULE, printed):
        pytest.fail(f"exit status {done.returncode}\n{printed}", pytrace=False)
    assert "on a new stream" in done.stdout


@pytest.mark.hardware
@pytest.mark.parametrize(
    ("library", "allocator", "why"),
    [
        ("torch", "", ""),
        ("torch", ASYNC, NO_ASYNC_POOLS),
        ("torch", EXPANDABLE, ""),
        ("cupy-async", "", ""),
    ],
)
def test_the_installed_release(library, allocator, why):
    check_every_use(library, "Vulkan,GL", why, environment(PYTORCH_CUDA_ALLOC_CONF=allocator))


@pytest.mark.hardware
def test_a_tensor_spans_several_mapped_segments():
    """Or else `a_large_array` would show nothing about them."""
    program = """
import torch, gpubaton as gb
tensor = torch.arange(12 << 20, dtype=torch.int32, device="cuda")
print({segment["is_expandable"] for segment in torch.cuda.memory_snapshot()})
memory = gb.wrap_pointer(tensor.data_ptr(), tensor.shape, "int32", owner=tensor)
print(gb.min_max(memory) == (0, len(tensor) - 1))
"""
    env = environment(PYTORCH_CUDA_ALLOC_CONF=EXPANDABLE)
    assert run_python("-c", program, env=env) == "{True}\nTrue\n"


@pytest.mark.simulated
@pytest.mark.parametrize(
    ("release", "allocator", "why"),
    [
        ("2.4.1", "", "PyTorch 2.4.1 has no memory pools"),
        ("2.8.0", "", ""),
        ("2.9.1", EXPANDABLE, "no memory pools with expandable_segments"),
        ("2.10.0", EXPANDABLE, ""),
        ("2.11.0", ASYNC, NO_ASYNC_POOLS),
    ],
)
def test_a_stand_in_for_torch(release, allocator, why):
    check_every_use("torch", "Vulkan", why, with_stand_ins(torch=release, allocator=allocator))


@pytest.mark.simulated
@pytest.mark.gl
@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_stand_ins_with_gl_and_vispy(library):
    check_every_use(library, "GL", "", with_stand_ins(torch="2.9.1", cupy="12.0.0"))


POOL = """
import numpy as np, torch, gpubaton as gb
vulkan = gb.Vulkan()
try:
    pool = gb.allocators.torch_pool(1)
    with torch.cuda.use_mem_pool(pool, 1):
        tensor = torch.tensor(np.arange(3), device="cuda:1")
    with vulkan.borrow(tensor, copy=False) as drawn:
        print(drawn.download())
except gb.UnsupportedError as error:
    print(error.cause)
"""


@pytest.mark.simulated
@pytest.mark.parametrize(
    ("release", "allocator", "printed"),
    [
        ("2.4.0", "", "PyTorch 2.4.0 has no memory pools"),
        ("2.5.1", "", "[0 1 2]"),
        ("2.6.0", EXPANDABLE, "PyTorch 2.6.0 has no memory pools with expandable_segments"),
    ],
)
def test_torch_pool_works_or_says_why_not(release, allocator, printed):
    env = with_stand_ins(torch=release, allocator=allocator)
    assert run_python("-c", POOL, env=env) == printed + "\n"


AMONG_THREADS = """
import threading, warnings, numpy as np, torch, gpubaton as gb
warnings.showwarning = lambda message, *rest: print(message)
vulkan = gb.Vulkan()
for _ in range(2):
    with gb.drawable(vulkan):
        tensor = torch.tensor(np.arange(3), device="cuda:1")
    with vulkan.borrow(tensor) as drawn:
        print(drawn.is_copy, drawn.download())
    threading.Thread(target=threading.Event().wait, daemon=True).start()
"""


@pytest.mark.simulated
@pytest.mark.parametrize("release", ["2.5.1", "2.7.1+cu126"])
def test_a_pool_that_takes_other_threads_tensors_warns_if_there_are_any(release):
    printed = run_python("-c", AMONG_THREADS, env=with_stand_ins(torch=release))
    alone, warning, among_others = printed.splitlines()
    assert (alone, among_others) == ("False [0 1 2]", "False [0 1 2]")
    assert "takes the new tensors of other threads" in warning


TOO_OLD = """
import warnings, cupy, numpy as np, torch, gpubaton as gb
warnings.simplefilter("always")
warnings.showwarning = lambda message, *rest: print(message)
memory = gb.empty(3, "int64")
memory.write(np.arange(3))
print("importing them does not warn")
tensor = torch.tensor(np.full(3, 2), device="cuda:0")
for library, array in (cupy, cupy.full(3, 1)), (torch, tensor):
    memory.write(array)
    memory.asarray(library)
    print(memory.read(np.zeros(3, "int64")))
"""


@pytest.mark.simulated
def test_a_library_that_is_too_old_is_named():
    printed = run_python("-c", TOO_OLD, env=with_stand_ins(torch="2.3.1", cupy="11.6.0"))
    assert printed.splitlines() == [
        "importing them does not warn",
        "cupy 11.6.0 is too old for gpubaton; install cupy 12.0 or later",
        "[1 1 1]",
        "torch 2.3.1 is too old for gpubaton; install torch 2.4 or later",
        "[2 2 2]",
    ]


def test_a_numpy_that_is_too_old_is_named():
    program = """
import numpy, warnings
numpy.__version__ = "1.25.2"
warnings.showwarning = lambda message, *rest: print(message)
import gpubaton
"""
    expected = "numpy 1.25.2 is too old for gpubaton; install numpy 1.26 or later\n"
    assert run_python("-c", program) == expected
