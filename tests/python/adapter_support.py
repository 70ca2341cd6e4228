"""A renderer for `gpubaton.adapter` that downloads where a real one would draw."""

from support import on_routes

import gpubaton as gb
from gpubaton.adapter import ArrayInfo, BufferSlot, VisualArrays

routes = on_routes("gl-(shared|registered|staged|host)$|vulkan-(shared|host)")


def new_graphics(side):
    """A canvas closes its graphics object, so it cannot have the side's."""
    return gb.GL(route=side.route) if side.api == "gl" else gb.Vulkan(route=side.route)


def visual(**arrays):
    made = VisualArrays({name: BufferSlot("float32", borrow=True) for name in arrays})
    put(made, **arrays)
    return made


def put(arrays, **values):
    arrays.set({name: ArrayInfo.of(value) for name, value in values.items()})


def draw(arrays, canvas):
    arrays.move_to(canvas)
    arrays.before_draw()
    filled = {name: slot for name, slot in arrays.slots.items() if slot.shape}
    for slot in filled.values():
        is_marked = isinstance(canvas.graphics, gb.Vulkan) or slot._is_loan
        assert slot.storage.owner == ("graphics" if is_marked else None)
    seen = {name: slot.storage.download().tolist() for name, slot in filled.items()}
    arrays.after_draw()
    return seen
