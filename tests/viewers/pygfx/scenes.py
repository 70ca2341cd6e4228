"""What the tests draw, and how they compare it."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pygfx as gfx
from arrays import to_gpu
from pygfx.utils.compute import ComputeShader
from rendercanvas.offscreen import RenderCanvas

import gpubaton.pygfx as gp


def noise(shape, dtype="float32", seed=0):
    top = 1 if np.dtype(dtype).kind == "f" else min(np.iinfo(dtype).max, 60000)
    return (np.random.default_rng(seed).random(shape) * top).astype(dtype)


def new_renderer(size=(90, 70)):
    return gfx.WgpuRenderer(RenderCanvas(size=size), pixel_ratio=1, ppaa="none")


def draw(renderer, thing):
    """Fits the camera to the object's own bounds, and gives the picture."""
    camera = gfx.OrthographicCamera()
    camera.show_object(thing, view_dir=(-0.2, -0.3, -1))
    renderer.render(thing, camera)
    return renderer.snapshot()


def assert_same(ours, theirs):
    assert len(np.unique(theirs[..., :3])) > 1, "the picture is blank"
    assert ours.shape == theirs.shape
    assert np.abs(ours.astype(int) - theirs).max() <= 1


def points(positions, **others):
    material = gfx.PointsMaterial(size=5, color_mode="vertex" if others else "uniform")
    return gfx.Points(gfx.Geometry(positions=positions, **others), material)


def image(grid, top=1):
    return gfx.Image(gfx.Geometry(grid=grid), gfx.ImageBasicMaterial(clim=(0, top)))


def on_gpu(array, **options):
    return (gp.Texture if options else gp.Buffer)(to_gpu(array), **options)


def on_host(array, **options):
    return (gfx.Texture if options else gfx.Buffer)(array, **options)


def run_python(source, **environment):
    """Runs a program that can import this module, and gives what it printed."""
    path = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    done = subprocess.run(
        [sys.executable, "-c", source],
        env={**os.environ, "PYTHONPATH": path, **environment},
        capture_output=True,
        text=True,
        timeout=100,
    )
    assert done.returncode == 0, done.stderr
    for sign in ("Traceback", "VUID-", "Simulation Error"):
        assert sign not in done.stdout + done.stderr, done.stdout + done.stderr
    return done.stdout


def check_a_compute_shader():
    """Its writes reach the bounds and compute."""
    thing = points(buffer := on_gpu(np.ones((2, 3), "float32")))
    thing.get_bounding_box()
    shader = ComputeShader("""
        @group(0) @binding(0) var<storage, read_write> values: array<f32>;
        @compute @workgroup_size(1)
        fn main(@builtin(global_invocation_id) at: vec3u) { values[at.x] += 6.0; }""")
    shader.set_resource(0, buffer)
    shader.dispatch(3)
    assert thing.get_bounding_box().tolist() == [[1, 1, 1], [7, 7, 7]]
