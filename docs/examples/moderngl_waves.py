"""A moderngl program whose own buffer and texture are computed elsewhere: out.png FRAMES."""

import sys

import cupy
import moderngl
from PIL import Image

import gpubaton as gb

gl = gb.GL.headless()  # with a window, gb.GL()
ctx = moderngl.get_context()
program = ctx.program(
    vertex_shader="""#version 330
    in vec2 point; out vec2 place;
    void main() { gl_Position = vec4(point, 0, 1); place = point * 0.5 + 0.5; }""",
    fragment_shader="""#version 330
    uniform sampler2D paint; in vec2 place; out vec4 color;
    void main() { color = texture(paint, place); }""",
)
vertices, texture = ctx.buffer(reserve=512 * 2 * 2 * 4), ctx.texture((256, 256), 3)
ribbon, paint = gl.wrap_buffer(vertices, (512, 2, 2), "float32"), gl.wrap_texture(texture)
shape = ctx.vertex_array(program, vertices, "point")
screen = ctx.simple_framebuffer((640, 360))
screen.use()
texture.use()

x, rows = cupy.linspace(-1, 1, 512)[:, None], cupy.linspace(0, 9, 256)[:, None, None]
for frame in range(int(sys.argv[2])):
    with gb.acquire(ribbon, paint) as (memory, _):
        points = memory.asarray(cupy)
        points[..., 0] = x
        points[..., 1] = 0.5 * cupy.sin(6 * x + frame / 10) + cupy.asarray([-0.3, 0.3])
        paint.write(0.5 + 0.5 * cupy.sin(rows + rows.transpose(1, 0, 2) + 2 * cupy.arange(3)))
    screen.clear()
    shape.render(moderngl.TRIANGLE_STRIP)
Image.frombytes("RGB", screen.size, screen.read()).save(sys.argv[1])
