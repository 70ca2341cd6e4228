"""An OpenGL ES context of the test's own, and ways into its objects that gpubaton does not take."""

import contextlib
import ctypes
import functools
import importlib
from ctypes import c_char_p, c_float, c_int, c_ssize_t, c_void_p

import numpy as np
import pytest
from support import SIMULATED, opengl

import gpubaton as gb

TARGETS = {"2d": "2D", "3d": "3D", "2d_array": "2D_ARRAY", "cube": "CUBE_MAP"}
TYPES = {"uint8": "UNSIGNED_BYTE", "int8": "BYTE", "uint16": "UNSIGNED_SHORT", "int16": "SHORT"}
TYPES |= {"uint32": "UNSIGNED_INT", "int32": "INT", "float16": "HALF_FLOAT", "float32": "FLOAT"}
RESULTS = {"glGetString": c_char_p, "glGetStringi": c_char_p, "glMapBufferRange": c_void_p}
RESULTS |= {"glIsEnabled": ctypes.c_ubyte}

SAMPLER = """#version 310 es
layout(local_size_x = 1) in;
uniform highp {prefix}sampler{sampler} picture;
layout(std430, binding = 0) buffer Seen {{ {prefix}vec4 seen[]; }};
vec3 towards(vec2 on_face, uint face) {{
  vec2 p = on_face * 2.0 - 1.0;
  return vec3[](vec3(1, -p.y, -p.x), vec3(-1, -p.y, p.x), vec3(p.x, 1, p.y),
                vec3(p.x, -1, -p.y), vec3(p.x, -p.y, 1), vec3(-p.x, -p.y, -1))[face];
}}
void main() {{
  uvec3 at = gl_WorkGroupID, size = gl_NumWorkGroups;
  vec3 middle = (vec3(at) + 0.5) / vec3(size);
  seen[(at.z * size.y + at.y) * size.x + at.x] = textureLod(picture, {place}, 0.0);
}}"""
PLACES = {
    "2d": ("2D", "middle.xy"),
    "3d": ("3D", "middle"),
    "2d_array": ("2DArray", "vec3(middle.xy, at.z)"),
    "cube": ("Cube", "towards(middle.xy, at.z)"),
}


def enum(name):
    return int(getattr(opengl(), "GL_" + name))


@functools.cache
def egl():
    library = ctypes.CDLL("libEGL.so.1")
    for name in ("GetProcAddress", "GetCurrentDisplay", "GetCurrentContext", "CreateContext"):
        getattr(library, "egl" + name).restype = c_void_p
    library.eglCreatePbufferSurface.restype = c_void_p
    return library


def as_argument(value):
    if isinstance(value, str):
        return enum(value)
    if isinstance(value, np.ndarray):
        return c_void_p(value.ctypes.data)
    return c_float(value) if isinstance(value, float) else c_ssize_t(value or 0)


def sized_format(dtype, channels, normalized, srgb=False):
    if srgb:
        return ("SRGB8", "SRGB8_ALPHA8")[channels - 3]
    suffix = {"f": "F", "u": "" if normalized else "UI", "i": "_SNORM" if normalized else "I"}
    return f"{'RGBA'[:channels]}{8 * dtype.itemsize}{suffix[dtype.kind]}"


class Es:
    """`es.glFlush()` calls ES, and fails on an error. A string stands for GL's constant."""

    def __init__(self, route):
        self.desktop = gb.GL.headless(route=route)  # it finds the display of the device's GPU
        self.display = c_void_p(egl().eglGetCurrentDisplay())
        self.context = self.new_context()
        self.make_current()
        self.version = self.glGetString("VERSION").decode()
        assert self.version.startswith("OpenGL ES 3."), self.version
        count = self.integer("NUM_EXTENSIONS")
        self.extensions = {self.glGetStringi("EXTENSIONS", i).decode()[3:] for i in range(count)}
        if not self.version.startswith("OpenGL ES 3.1"):
            self.extensions |= {"EXT_copy_image", "EXT_color_buffer_float"}
        if "OES_copy_image" in self.extensions:
            self.extensions.add("EXT_copy_image")
        if route == "shared" and "NV_timeline_semaphore" not in self.extensions:
            route = "registered"
        self.route, self.gl = route, gb.GL(route=route)
        self.xp = importlib.import_module("numpy" if route == "host" else "cupy")
        self.sampler_program = functools.cache(self.new_sampler_program)

    def __repr__(self):
        return f"<{self.version}, on the {self.route} route>"

    def new_context(self, shared=None, config=None):
        assert egl().eglBindAPI(0x30A0)
        version = (c_int * 5)(0x3098, 3, 0x30FB, 1, 0x3038)
        made = egl().eglCreateContext(self.display, config, shared, version)
        assert made, f"eglCreateContext gave {egl().eglGetError():#x}"
        return c_void_p(made)

    def make_current(self, context=None, surface=None):
        assert egl().eglMakeCurrent(self.display, surface, surface, context or self.context)

    @contextlib.contextmanager
    def window(self, width, height):
        """Makes a context current whose framebuffer 0 has RGBA8 and depth."""
        config, count = c_void_p(), c_int()
        for_es = 0 if SIMULATED == "zink" else 0x40
        # A pbuffer, the API, and the bits of red, alpha and depth.
        wanted = [0x3033, 1, 0x3040, for_es, 0x3024, 8, 0x3021, 8, 0x3025, 24, 0x3038]
        chosen = (c_int * len(wanted))(*wanted), ctypes.byref(config), 1, ctypes.byref(count)
        assert egl().eglChooseConfig(self.display, *chosen)
        assert count.value == 1
        size = (c_int * 5)(0x3057, width, 0x3056, height, 0x3038)
        surface = c_void_p(egl().eglCreatePbufferSurface(self.display, config, size))
        context = self.new_context(self.context, config)
        self.make_current(context, surface)
        self.glViewport(0, 0, width, height)
        try:
            yield
        finally:
            self.make_current()
            egl().eglDestroyContext(self.display, context)
            egl().eglDestroySurface(self.display, surface)

    def unchecked(self, name, *arguments):
        function = ctypes.CFUNCTYPE(RESULTS.get(name, c_int))(
            egl().eglGetProcAddress(name.encode())
        )
        return function(*map(as_argument, arguments))

    def __getattr__(self, name):
        if not name.startswith("gl"):
            raise AttributeError(name)

        def call(*arguments):
            assert (before := self.unchecked("glGetError")) == 0, f"{before:#x} was left pending"
            result = self.unchecked(name, *arguments)
            assert (code := self.unchecked("glGetError")) == 0, f"{name}{arguments}: {code:#x}"
            return result

        return call

    def ask(self, function, *arguments):
        answer = np.zeros(4, "int32")
        getattr(self, function)(*arguments, answer)
        return int(answer[0])

    def integer(self, which):
        return self.ask("glGetIntegerv", which)

    def new(self, noun, target):
        """It is left bound."""
        name = self.ask(f"glGen{noun}s", 1)
        getattr(self, "glBind" + noun)(target, name)
        return name

    def refused_without(self, extension):
        """Expects a refusal that names the extension, unless it is None or this ES has it."""
        if extension is None or extension in self.extensions:
            return contextlib.nullcontext()
        return pytest.raises(gb.UnsupportedError, match=f"OpenGL ES lacks GL_{extension},")

    def to_numpy(self, array):
        return np.from_dlpack(array, device="cpu")

    def buffer(self, data):
        name = self.new("Buffer", "ARRAY_BUFFER")
        self.glBufferData("ARRAY_BUFFER", data.nbytes, data, "DYNAMIC_DRAW")
        return name

    def contents(self, buffer, shape, dtype):
        seen = np.zeros(shape, dtype)
        copy = self.buffer(seen)
        self.glBindBuffer("COPY_READ_BUFFER", buffer)
        self.glCopyBufferSubData("COPY_READ_BUFFER", "ARRAY_BUFFER", 0, 0, seen.nbytes)
        mapped = self.glMapBufferRange("ARRAY_BUFFER", 0, seen.nbytes, "MAP_READ_BIT")
        ctypes.memmove(seen.ctypes.data, mapped, seen.nbytes)
        self.glDeleteBuffers(1, np.uint32([copy]))
        return seen

    def texture(self, levels, kind="2d", normalized=False, srgb=False, immutable=False):
        """With those arrays as its levels, and ES's default filters."""
        dtype, channels = levels[0].dtype, levels[0].shape[-1]
        target = "TEXTURE_" + TARGETS[kind]
        sized = sized_format(dtype, channels, normalized, srgb)
        integer = "" if normalized or dtype.kind == "f" else "_INTEGER"
        pixels = ("RED", "RG", "RGB", "RGBA")[channels - 1] + integer, TYPES[dtype.name]
        axes = 2 if kind in ("2d", "cube") else 3
        name = self.new("Texture", target)
        self.glPixelStorei("UNPACK_ALIGNMENT", 1)
        if immutable:
            size = levels[0].shape[-2::-1][:axes]
            getattr(self, f"glTexStorage{axes}D")(target, len(levels), sized, *size)
        for level, data in enumerate(levels):
            size = data.shape[-2::-1][:axes]
            first_face = enum("TEXTURE_CUBE_MAP_POSITIVE_X")
            for part, values in enumerate(data, first_face) if kind == "cube" else [(target, data)]:
                if immutable:
                    upload = getattr(self, f"glTexSubImage{axes}D")
                    upload(part, level, *[0] * axes, *size, *pixels, values)
                else:
                    upload = getattr(self, f"glTexImage{axes}D")
                    upload(part, level, sized, *size, 0, *pixels, values)
        return name

    def renderbuffer(self, sized, width, height, samples=0):
        name = self.new("Renderbuffer", "RENDERBUFFER")
        self.glRenderbufferStorageMultisample("RENDERBUFFER", samples, sized, width, height)
        return name

    def framebuffer(self, **renderbuffers):
        name = self.new("Framebuffer", "FRAMEBUFFER")
        for point, attached in renderbuffers.items():
            self.glFramebufferRenderbuffer("FRAMEBUFFER", point, "RENDERBUFFER", attached)
        return name

    def new_sampler_program(self, kind="2d", prefix=""):
        sampler, place = PLACES[kind]
        text = SAMPLER.format(prefix=prefix, sampler=sampler, place=place)
        source = ctypes.create_string_buffer(text.encode())
        sources = np.uint64([ctypes.addressof(source)])
        made = self.glCreateShaderProgramv("COMPUTE_SHADER", 1, sources)
        log = np.zeros(2000, "uint8")
        self.glGetProgramInfoLog(made, log.size, None, log)
        assert self.ask("glGetProgramiv", made, "LINK_STATUS"), log.tobytes().rstrip(b"\0")
        return made

    def sampled(self, texture, kind, like, level=0, normalized=False, srgb=False):
        """What a shader sees in all four channels of a level, in the type of the array `like`."""
        dtype, target = like.dtype, "TEXTURE_" + TARGETS[kind]
        prefix = "" if normalized or dtype.kind == "f" else dtype.kind
        shape, wide = (*like.shape[:-1], 4), (prefix or "f") + "4"
        # NVIDIA's driver refuses to set these on a texture that CUDA has registered.
        settings = {"BASE_LEVEL": level, "MAX_LEVEL": level} if level else {}
        sampler = self.ask("glGenSamplers", 1)
        for which in ("TEXTURE_MIN_FILTER", "TEXTURE_MAG_FILTER"):
            self.glSamplerParameteri(sampler, which, "NEAREST")
        self.glBindSampler(0, sampler)
        self.glBindTexture(target, texture)
        before = {
            one: self.ask("glGetTexParameteriv", target, "TEXTURE_" + one) for one in settings
        }
        for one, value in settings.items():
            self.glTexParameteri(target, "TEXTURE_" + one, value)
        out = self.buffer(np.zeros(shape, wide))
        self.glBindBufferBase("SHADER_STORAGE_BUFFER", 0, out)
        self.glUseProgram(self.sampler_program(kind, prefix))
        self.glFinish()
        self.glDispatchCompute(*(*like.shape[-2::-1], 1)[:3])
        self.glMemoryBarrier("BUFFER_UPDATE_BARRIER_BIT")
        self.glUseProgram(0)
        self.glDeleteSamplers(1, np.uint32([sampler]))
        seen = self.contents(out, shape, wide)
        for one, value in before.items():
            self.glTexParameteri(target, "TEXTURE_" + one, value)
        if srgb:
            linear = seen[..., :3]
            curve = 1.055 * linear ** (1 / 2.4) - 0.055
            seen[..., :3] = np.where(linear < 0.0031308, 12.92 * linear, curve)
        return (np.rint(seen * np.iinfo(dtype).max) if normalized else seen).astype(dtype)
