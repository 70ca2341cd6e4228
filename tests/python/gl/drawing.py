"""Framebuffers with known contents."""

import numpy as np
from support import make_gl_image, opengl

WIDTH, HEIGHT = 17, 13
DEPTH_FORMATS = [f"GL_DEPTH_COMPONENT{bits}" for bits in ("16", "24", "32F")]
DEPTH_FORMATS += ["GL_DEPTH24_STENCIL8", "GL_DEPTH32F_STENCIL8"]


def depth_image(kind, internal):
    gl = opengl()
    if kind == "renderbuffer":
        return make_gl_image((HEIGHT, WIDTH, 1), "float32", kind, internal=getattr(gl, internal))
    name = gl.glGenTextures(1)
    gl.glBindTexture(gl.GL_TEXTURE_2D, name)
    pixels = (0, gl.GL_DEPTH_COMPONENT, gl.GL_FLOAT, None)
    gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, getattr(gl, internal), WIDTH, HEIGHT, *pixels)
    return name


def framebuffer_of(colour=None, depth=None, kind="2d", level=0, layer=None):
    """It is left bound."""
    gl = opengl()
    framebuffer = gl.glGenFramebuffers(1)
    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
    for point, name in ((gl.GL_COLOR_ATTACHMENT0, colour), (gl.GL_DEPTH_ATTACHMENT, depth)):
        if name is None:
            continue
        if kind == "renderbuffer":
            gl.glFramebufferRenderbuffer(gl.GL_FRAMEBUFFER, point, gl.GL_RENDERBUFFER, name)
        elif layer is None:
            gl.glFramebufferTexture(gl.GL_FRAMEBUFFER, point, name, level)
        else:
            gl.glFramebufferTextureLayer(gl.GL_FRAMEBUFFER, point, name, level, layer)
    return framebuffer


def camera(kind="2d", depth_format="GL_DEPTH_COMPONENT24"):
    colour = make_gl_image((HEIGHT, WIDTH, 4), "uint8", kind)
    return framebuffer_of(colour, depth_image(kind, depth_format), kind)


def clear(colour, depth):
    gl = opengl()
    gl.glClearColor(*colour)
    gl.glClearDepth(depth)
    gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)


def draw(frame):
    """A box on a background, both of which depend on the frame. Gives its colour and depth."""
    gl = opengl()
    x, far, near = frame % 11, 0.5 + frame / 1024, 0.25 - frame / 1024
    clear((frame / 255, 0.0, 0.0, 1.0), far)
    gl.glEnable(gl.GL_SCISSOR_TEST)
    gl.glScissor(x, 1, 5, 3)
    clear((1.0, frame / 255, 0.2, 0.0), near)
    gl.glDisable(gl.GL_SCISSOR_TEST)
    inside = np.zeros((HEIGHT, WIDTH), bool)
    inside[1:4, x : x + 5] = True
    colour = np.where(inside[..., None], [255, frame, 51, 0], [frame, 0, 0, 255])
    return colour.astype("uint8"), np.where(inside, near, far)


def program(vertex, fragment="out vec4 colour; void main() { colour = vec4(1); }"):
    gl = opengl()
    made = gl.glCreateProgram()
    for stage, source in ((gl.GL_VERTEX_SHADER, vertex), (gl.GL_FRAGMENT_SHADER, fragment)):
        shader = gl.glCreateShader(stage)
        gl.glShaderSource(shader, "#version 430\n" + source)
        gl.glCompileShader(shader)
        gl.glAttachShader(made, shader)
    gl.glLinkProgram(made)
    assert gl.glGetProgramiv(made, gl.GL_LINK_STATUS), gl.glGetProgramInfoLog(made)
    return made


def cover_screen(used):
    """Draws a triangle with the depth test, and no vertex data."""
    gl = opengl()
    gl.glViewport(0, 0, WIDTH, HEIGHT)
    gl.glBindVertexArray(gl.glGenVertexArrays(1))
    gl.glUseProgram(used)
    gl.glEnable(gl.GL_DEPTH_TEST)
    gl.glDepthFunc(gl.GL_ALWAYS)
    gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)
    gl.glDisable(gl.GL_DEPTH_TEST)
    gl.glDepthFunc(gl.GL_LESS)
    gl.glUseProgram(0)


CORNER = "vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4 - 1"
