"""The parts of an adapter that are the same for every renderer. It imports none of them.

A ``CanvasState`` gives a canvas one hand-off a frame. A ``VisualArrays`` holds the arrays of one
visual, each in an ``ArraySlot``, which keeps its data until there is a canvas and grows as needed.
"""

from .. import _dynamo
from ._arrays import (
    ArrayInfo,
    device_index,
    is_array,
    join_current_streams,
    min_max_mean,
    on_host,
    order_current_streams,
    restride,
)
from ._buffer_slot import BufferSlot
from ._canvas import CanvasState
from ._errors import make_error
from ._slots import ArraySlot, TextureSlot
from ._visual import VisualArrays

__all__ = [
    "ArrayInfo",
    "ArraySlot",
    "BufferSlot",
    "CanvasState",
    "TextureSlot",
    "VisualArrays",
    "device_index",
    "exempt_from_torch_compile",
    "is_array",
    "join_current_streams",
    "make_error",
    "min_max_mean",
    "on_host",
    "order_current_streams",
    "restride",
]


def exempt_from_torch_compile() -> None:
    """Make each call into gpubaton's loaded modules a break in the graph of ``torch.compile``.

    An adapter inside the gpubaton package calls this once it has imported all of its modules.
    """
    _dynamo.keep_tracer_out()


exempt_from_torch_compile()
