"""Keeps ``torch.compile`` out of this package, so that a call of ours is a break in its graph.

Its tracer would follow such a call, and can make no sense of DLPack or of the C library.
``torch.compiler.disable`` needs PyTorch imported, and wraps each call. So the marks that the tracer
looks for are put on our functions themselves, when it is imported.
"""

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from types import CodeType, FunctionType
from typing import Any

_TRACER = "torch._dynamo"
_FOLDER = os.path.dirname(__file__) + os.sep
_WRAPPERS = (FunctionType, classmethod, staticmethod, type(functools.cache(id)))


def _functions(things: Iterable[Any], module: str) -> Iterator[FunctionType]:
    for thing in list(things):
        if isinstance(thing, type):
            if thing.__module__ == module:
                yield from _functions(vars(thing).values(), module)
        elif isinstance(thing, property):
            yield from _functions((thing.fget, thing.fset), module)
        elif isinstance(thing, FunctionType) and thing.__code__.co_filename.startswith(_FOLDER):
            yield thing
        elif isinstance(thing, _WRAPPERS):
            yield from _functions([getattr(thing, "__wrapped__", None)], module)


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _skipper(frames: Any) -> Callable[[CodeType], object]:
    if not hasattr(frames, "set_code_exec_strategy"):  # before PyTorch 2.7; its callees are traced
        return lambda code: frames.skip_code(code)
    with_callees = frames._FrameExecStrategy(frames._FrameAction.SKIP, frames._FrameAction.SKIP)
    return lambda code: frames.set_code_exec_strategy(code, with_callees)


def _mark() -> None:
    # These names are private. A PyTorch without them must still be importable.
    with contextlib.suppress(KeyError, AttributeError, TypeError):
        skip = _skipper(sys.modules["torch._C"]._dynamo.eval_frame)
        for name, module in sys.modules.copy().items():
            if name.partition(".")[0] == __package__:
                for function in _functions(vars(module).values(), name):
                    vars(function)["_torchdynamo_disable"] = True  # not to be inlined
                    for code in _with_inner(function.__code__):
                        skip(code)  # nor compiled alone


class _Lookout:
    """An entry of ``sys.meta_path`` that finds nothing."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == _TRACER:
            _mark()


_LOOKOUT = _Lookout()


def keep_tracer_out() -> None:
    """Of all our modules that are loaded now, or by the time the tracer is."""
    if _TRACER in sys.modules:
        _mark()
    elif _LOOKOUT not in sys.meta_path:
        sys.meta_path.insert(0, _LOOKOUT)
