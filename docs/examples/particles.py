"""Move a particle cloud with CuPy (NumPy without a GPU) in a vertex buffer that GL draws."""

import argparse
import time

import moderngl
from PIL import Image

import gpubaton as gb

VERTEX = """#version 330
in vec3 position;
out vec3 tint;
void main() {
    tint = mix(vec3(1.0, 0.55, 0.2), vec3(0.2, 0.45, 1.0), smoothstep(0.0, 0.6, length(position)));
    gl_Position = vec4(position.x, 0.8 * position.y + 0.6 * position.z, 0.0, 1.0);
}"""
FRAGMENT = """#version 330
uniform float brightness;
in vec3 tint;
out vec4 colour;
void main() { colour = vec4(brightness * tint, 1.0); }"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("png", nargs="?", default="particles.png", help="where the last frame goes")
parser.add_argument("--frames", type=int, default=60)
parser.add_argument("--particles", type=int, help="by default 2,000,000, or 100,000 on the host")
args = parser.parse_args()

gl = gb.GL.headless()
if gl.device.is_host:
    import numpy as xp
else:
    import cupy as xp
count = args.particles or (100_000 if gl.device.is_host else 2_000_000)
positions = gl.buffer((count, 3), "float32")

ctx = moderngl.get_context()
program = ctx.program(VERTEX, FRAGMENT)
program["brightness"] = 40_000 / count
vertices = ctx.external_buffer(positions.name, positions.nbytes)
cloud = ctx.vertex_array(program, [(vertices, "3f", "position")], mode=moderngl.POINTS)
screen = ctx.framebuffer(ctx.renderbuffer((720, 540), dtype="f4"))
screen.use()
ctx.enable(moderngl.BLEND)
ctx.blend_func = moderngl.ONE, moderngl.ONE

# A bar of stars. The inner ones orbit faster, which winds it into a spiral.
with positions.acquire() as view:
    stars = view.asarray(xp)  # the vertex buffer itself
    stars[:] = xp.random.default_rng(1).standard_normal((count, 3)) * xp.array([0.38, 0.1, 0.02])
    angle = 0.035 / (0.15 + xp.hypot(stars[:, 0], stars[:, 1]))
    cos, sin = xp.cos(angle), xp.sin(angle)


def frame() -> None:
    with positions.acquire() as view:
        stars = view.asarray(xp)
        x, y = stars[:, 0], stars[:, 1]
        stars[:, 0], stars[:, 1] = cos * x - sin * y, sin * x + cos * y
    screen.clear()
    cloud.render()


frame()  # compiles the kernels and shaders
ctx.finish()
start = time.perf_counter()
for _ in range(args.frames):
    frame()
ctx.finish()
elapsed = time.perf_counter() - start

picture = Image.frombytes("RGB", screen.size, screen.read())
picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM).save(args.png)
print(f"device: {gl.device.name}, drawn by {gl.name}")
print(f"route:  {positions.route}, {gb.stats().host_bytes_copied} bytes copied through the host")
print(f"frame:  {elapsed / max(args.frames, 1) * 1e3:.2f} ms for {count:,} particles")
print(f"wrote {args.png}")
