"""The library and the package, as their users install them."""

import os
import re
import subprocess
import sys

import pytest
from support import BUILD, ROOT, run, run_python

import gpubaton as gb

pytestmark = pytest.mark.checkout
LIBRARY = BUILD / "prefix/lib/libgpubaton.so.1"


def test_only_versioned_gpb_symbols_are_exported():
    symbols = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", LIBRARY).split()
    assert "gpb_acquire@@GPUBATON_1.0" in symbols
    assert [name for name in symbols if not name.startswith(("gpb_", "GPUBATON_"))] == []


def test_no_driver_is_linked():
    needed = run("objdump", "--private-headers", LIBRARY)
    assert "libepoxy" in needed
    assert not any(name in needed for name in ("libcuda", "libvulkan", "libGL", "libEGL"))


def test_cmake_package(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(user C)\n"
        "find_package(gpubaton 1 REQUIRED)\nadd_executable(user main.c)\n"
        "target_link_libraries(user gpubaton::gpubaton)\n"
    )
    (tmp_path / "main.c").write_text(
        "#include <gpubaton/gl.h>\n#include <stdio.h>\nint main(void) { puts(gpb_version()); }\n"
    )
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={BUILD}/prefix")
    run("cmake", "--build", tmp_path / "build")
    assert run(tmp_path / "build/user") == f"{gb.__version__}\n"


@pytest.mark.timeout(1200)
def test_pip_install(tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", tmp_path]
    subprocess.run([*pip, ROOT], check=True)
    package = tmp_path / "gpubaton"
    assert (package / "_extension.abi3.so").exists()
    assert (package / "py.typed").exists()
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path)}}
    loaded = "import gpubaton; print(open('/proc/self/maps').read())"
    assert str(package / "libgpubaton.so.1") in run_python("-c", loaded, **options)
    assert "8192" in run_python(ROOT / "docs/examples/vulkan_buffer.py", **options)


GLX_PROGRAM = """
import moderngl, gpubaton as gb, numpy as np
ctx = moderngl.create_context(standalone=True)
gl = gb.GL("host")
theirs = ctx.buffer(reserve=16)
ours, wrapped = gl.buffer(4, "int32"), gl.wrap_buffer(theirs.glo, 4, "int32")
with gb.acquire(ours, wrapped) as (a, b):
    kept = np.from_dlpack(a)
    kept[:] = np.from_dlpack(b)[:] = 7
print(ours.download().sum() + np.frombuffer(theirs.read(), "int32").sum())
ctx.release()
print(kept.sum())
"""


def test_glx_context():
    assert run("xvfb-run", "-a", sys.executable, "-c", GLX_PROGRAM) == "56\n28\n"


@pytest.mark.checkout
def test_every_gl_function_is_looked_up_at_once():
    imported = run("nm", "-uD", BUILD / "prefix/lib/libgpubaton.so")
    listed = re.findall(r"X\((\w+)\)", (ROOT / "lib/gl/functions.cpp").read_text())
    assert set(re.findall(r"epoxy_gl([A-Z]\w+)", imported)) == set(listed)
