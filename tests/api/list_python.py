"""Prints the public Python API, one fact a line. No line has a private name or an annotation."""

import ctypes
import dataclasses
import importlib
import inspect
import re
import subprocess
import sys

import gpubaton as gb
from gpubaton.adapter import CanvasState, VisualArrays

MODULES = [
    "gpubaton",
    "gpubaton.adapter",
    "gpubaton.allocators",
    "gpubaton.napari",
    "gpubaton.pinned",
    "gpubaton.pygfx",
    "gpubaton.vispy",
]
# Callers name the arguments of these.
CALLED_BY_NAME = {"__array__", "__call__", "__dlpack__"}
PROTOCOLS = CALLED_BY_NAME | {
    f"__{name}__"
    for group in (
        "array_interface cuda_array_interface cuda_stream dlpack_device",
        "bool enter eq exit hash index int",
        "contains getitem iter len next setitem",
    )
    for name in group.split()
}


def exported():
    """Each public name, with what it stands for."""
    found = {"gpubaton.__version__": gb.__version__}
    for module in map(importlib.import_module, MODULES):
        found |= {f"{module.__name__}.{name}": getattr(module, name) for name in module.__all__}
    return found


def returned():
    """Objects whose types have no public name, by the call that gives them."""
    with gb.GL.headless("host") as gl:
        buffer = gl.buffer(4)
        buffers = gb.Ring([gl.buffer(4) for _ in range(2)])
        images = gb.Ring([gl.texture((4, 4)) for _ in range(2)])
        calls = {
            "gpubaton.Buffer.acquire.<result>": buffer.acquire,
            "gpubaton.Graphics.use.<result>": lambda: gl.use(buffer),
            "gpubaton.Ring.acquire.<buffer>": buffers.acquire,
            "gpubaton.Ring.acquire.<image>": images.acquire,
            "gpubaton.Ring.use.<result>": buffers.use,
        }
        found = {}
        for name, call in calls.items():
            found[name] = call()
            with found[name]:
                pass
        return found


def adapter_samples():
    with gb.GL.headless("host") as gl:
        return [CanvasState(gl), VisualArrays({})]


def signature(function, *, skip=0):
    bare = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(function).parameters.values()
    ]
    return str(inspect.Signature(bare[skip:]))


def is_ours(kind):
    return kind.__module__.partition(".")[0] == "gpubaton"


def has_buffer_protocol(kind):
    """Python 3.11 has no __buffer__."""
    get_slot = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_int)
    py_bf_getbuffer = 1
    return bool(get_slot(("PyType_GetSlot", ctypes.pythonapi))(kind, py_bf_getbuffer))


def bases(kind, public):
    """Of a renderer's classes only those that we derive from, since its releases differ."""
    direct = {base for each in kind.__mro__ if is_ours(each) for base in each.__bases__}
    for base in kind.__mro__[1:-1]:
        if is_ours(base):
            yield from (name for name, thing in public.items() if thing is base)
        elif base.__module__ == "builtins":
            yield base.__name__
        elif base in direct:
            yield f"{base.__module__}.{base.__name__}"


def member_names(kind, samples):
    """What gpubaton defines, in whichever base or mixin."""
    names = {name for each in kind.__mro__ if is_ours(each) for name in vars(each)}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    for sample in samples:
        if isinstance(sample, kind):
            names |= set(getattr(sample, "__dict__", ()))
    return sorted(name for name in names if name in PROTOCOLS or not name.startswith("_"))


def member(kind, name, path):
    found = inspect.getattr_static(kind, name, ...)
    if name in PROTOCOLS - CALLED_BY_NAME:
        if found is not None:
            yield f"protocol {path}"
    elif isinstance(found, classmethod | staticmethod):
        yield f"static {path}"
        yield f"def {path}{signature(getattr(kind, name))}"
    elif inspect.isfunction(found):
        yield f"def {path}{signature(found, skip=1)}"
    elif name.isupper():
        yield f"constant {path} = {found!r}"
    else:
        yield f"attribute {path}"
        if isinstance(found, property) and found.fset:
            yield f"settable {path}"


def constructor(kind):
    """None for a class that only gpubaton can make, because it takes a native handle."""
    if issubclass(kind, BaseException | gb.Turn | gb.ImageView):
        return None
    text = signature(kind.__new__ if issubclass(kind, tuple) else kind.__init__, skip=1)
    return None if re.match(r"\(handle\b", text) else text


def describe_class(path, kind, public, samples):
    yield f"class {path}"
    if path in public and (text := constructor(kind)):
        yield f"def {path}{text}"
    yield from sorted(f"base {path}: {base}" for base in bases(kind, public))
    if hasattr(kind, "_fields"):
        yield f"unpacks {path}: {', '.join(kind._fields)}"
    if dataclasses.is_dataclass(kind):
        yield f"dataclass {path}"
    if has_buffer_protocol(kind):
        yield f"protocol {path}.__buffer__"
    for name in member_names(kind, samples):
        yield from member(kind, name, f"{path}.{name}")


def commands(*words):
    """The subcommands and flags of `python -m gpubaton`, from its help."""
    command = [sys.executable, "-m", "gpubaton", *words, "--help"]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    for flags in re.findall(r"^  (-.*?)(?:  |$)", text, re.MULTILINE):
        for flag in flags.split(", "):
            yield " ".join(["command gpubaton", *words, flag])
    for subcommand in re.findall(r"^    (\w+)", text, re.MULTILINE):
        yield from commands(*words, subcommand)


def facts():
    public, results = exported(), returned()
    # A class with no __slots__ shows its attributes only on an instance.
    samples = [*results.values(), gb.Parcel(b"", ()), *adapter_samples()]
    things = public | {path: type(result) for path, result in results.items()}
    for path, thing in sorted(things.items()):
        if inspect.isclass(thing):
            yield from describe_class(path, thing, public, samples)
        elif callable(thing):
            yield f"def {path}{signature(thing)}"
        elif inspect.ismodule(thing) or path == "gpubaton.__version__":
            yield f"attribute {path}"
        else:
            yield f"constant {path} = {thing!r}"
    yield from commands()


if __name__ == "__main__":
    print(*facts(), sep="\n")
