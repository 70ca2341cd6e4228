"""A renderer for `gpubaton.adapter` that downloads where a real one would draw."""

import gpubaton as gb
from gpubaton.adapter import ArrayInfo, BufferSlot, VisualArrays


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
    filled = {name: slot.storage for name, slot in arrays.slots.items() if slot.shape}
    allowed = {"graphics"} if isinstance(canvas.graphics, gb.Vulkan) else {"graphics", None}
    assert {one.owner for one in filled.values()} <= allowed
    seen = {name: storage.download().tolist() for name, storage in filled.items()}
    arrays.after_draw()
    return seen
