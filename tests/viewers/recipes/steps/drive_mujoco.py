"""The host way is mujoco.Renderer. The second argument is the number of samples a pixel."""

import sys

import mujoco
import numpy as np
from page import load, record, to_gpu, to_host

import gpubaton as gb


def frames(renderer):
    for camera in range(model.ncam):
        renderer.update_scene(data, camera)
        yield renderer.render()


def sampled_depths(height, width):
    """The Renderer draws depth without samples, so this is MuJoCo's own read of the colour pass."""
    recipe.gl_context.make_current()
    recipe.context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
    rectangle, raw = mujoco.MjrRect(0, 0, width, height), np.empty((height, width), "float32")
    for index in range(model.ncam):
        recipe.camera.fixedcamid = index
        mujoco.mjv_updateCamera(model, data, recipe.camera, recipe.scene)
        mujoco.mjr_render(rectangle, recipe.scene, recipe.context)
        mujoco.mjr_readPixels(None, raw, rectangle, recipe.context)
        yield 1 / (raw[::-1] / recipe.near + (1 - raw[::-1]) / recipe.far)


def compare(step, rgb, depth, handoffs):
    with mujoco.Renderer(model, *depth.shape[1:]) as renderer:
        host = list(frames(renderer))
        renderer.enable_depth_rendering()
        host_depth = list(frames(renderer))
    if samples:
        host_depth = list(sampled_depths(*depth.shape[1:]))
    record(step, to_host(rgb), host, depth=to_host(depth), host_depth=host_depth, handoffs=handoffs)


def render_and_compare(step, height, width):
    rgb = to_gpu(np.zeros((model.ncam, height, width, 3), "uint8"))
    depth = to_gpu(np.zeros((model.ncam, height, width), "float32"))
    recipe.gl_context.make_current()  # the Renderer has one of its own
    before = gb.stats().handoffs
    recipe.render(rgb, depth)
    compare(step, rgb, depth, gb.stats().handoffs - before)


samples = int(sys.argv[2])
recipe, main_loop = load("MuJoCo", lambda text: text.replace('samples="0"', f'samples="{samples}"'))
model, data = recipe.model, recipe.data
assert recipe.context.offSamples == samples

before = gb.stats().handoffs
main_loop()
compare("fill", recipe.rgb, recipe.depth, (gb.stats().handoffs - before) / 5)
mujoco.mj_step(model, data, nstep=100)
render_and_compare("update", 120, 160)
render_and_compare("resize", 75, 101)
