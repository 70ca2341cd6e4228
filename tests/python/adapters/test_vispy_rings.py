"""A visual draws a ring's frame where it lies."""

import numpy as np
import pytest
from support import on_flavours
from vispy.visuals.filters import TextureFilter
from vispy_support import KINDS, blob, data_for, for_set_data, random, terrain

import gpubaton as gb
import gpubaton.vispy as gv

few_flavours = on_flavours("host-numpy", "shared-cupy", "shared-torch")
NAMES = {"Markers": "pos", "Line": "pos", "Mesh": "vertices", "Image": "image", "Volume": "vol"}


def ring_for(twins, array, kind=None):
    """With the array as its first frame. It leaves our canvas current."""
    gl, layout = gv.attach(twins.ours), (array.shape, array.dtype)
    ring = gb.Ring([gl.texture(*layout, kind=kind) if kind else gl.buffer(*layout) for _ in "ab"])
    ring.write(twins.move(array))
    return ring


def check_in_turn(twins):
    picture = twins.check()
    twins.ours.set_current()
    return picture


@pytest.mark.parametrize("kind", KINDS)
def test_fill_update_and_resize(twins, kind):
    texture = {"Image": "2d", "Volume": "3d"}.get(kind)
    options = {"texture_format": "auto", "clim": (-20, 60)} if texture else {}
    visual, name = twins.make(kind, **data_for(kind, 8), **options), NAMES[kind]
    pictures = [twins.check()]
    for scale, seed in [(8, 1), (8, 2), (8, 3), (11, 4)]:
        data = for_set_data(data_for(kind, scale, seed))
        if seed in (1, 4):
            ring = ring_for(twins, data[name], texture)
        else:
            ring.write(twins.move(data[name]))
        twins.their_visual.set_data(**data)
        with ring.use(timeout=5) as frame:
            visual.set_data(**{**twins.move(data), name: frame})
            pictures.append(check_in_turn(twins))
        assert np.any(pictures[-1] != pictures[-2])
    with pytest.raises(gb.OwnershipError, match="whose turn has ended"):
        twins.ours.render()


@few_flavours
@pytest.mark.parametrize("kind", ["Markers", "Line"])
def test_a_frame_takes_no_copy_and_no_hand_off(twins, kind):
    visual = twins.make(kind, pos=random(9, 3))
    twins.check()
    with ring_for(twins, random(9, 3, seed=1)).use(timeout=5) as frame:
        before = gb.stats()
        visual.set_data(frame)
        twins.ours.render()
        after = gb.stats()
        for counter in ("handoffs", "device_bytes_copied", "host_bytes_copied"):
            assert getattr(after, counter) == getattr(before, counter)
        assert visual.bounds(1)[1] == random(9, 3, seed=1)[:, 1].max()
    twins.set_data(random(9, 3, seed=2))
    twins.check()


@few_flavours
@pytest.mark.parametrize("texture_format", [None, "auto"])
@pytest.mark.parametrize("channels", [(), (3,)])
def test_eight_bit_frames_find_their_limits(twins, channels, texture_format):
    data = (blob((9, 14, *channels)) + 30).astype("uint8")
    twins.make("Image", data=data, texture_format="auto", cmap="grays").parent = None
    with ring_for(twins, data, "2d").use(timeout=5) as frame:
        image = gv.Image(frame, texture_format=texture_format, cmap="grays")
        image.parent = twins.view.scene
        check_in_turn(twins)
    assert image.clim == twins.their_visual.clim


@few_flavours
def test_frames_that_cannot_be_drawn(twins):
    with ring_for(twins, random(4, 3, dtype="float64")).use(timeout=5) as frame:
        with pytest.raises(gb.InvalidArgumentError, match="ring of float32 GL buffers"):
            gv.Markers(pos=frame)
        with pytest.raises(gb.InvalidArgumentError, match="ring of 2d GL textures"):
            gv.Image(frame)
    with ring_for(twins, terrain(2)["vertices"]).use(timeout=5) as frame:
        with pytest.raises(gb.InvalidArgumentError, match="indices are checked"):
            gv.Mesh(random(4, 3), frame)
        line = gv.Line(frame)
        assert line.pos is frame
        with pytest.raises(gb.InvalidArgumentError, match="cannot compute"), line.acquire("pos"):
            pass


@on_flavours("host-numpy", "shared-cupy", "registered-cupy", "staged-cupy")
@pytest.mark.parametrize("kind", ["Markers", "Image"])
def test_a_frame_on_another_canvas_and_back(twins, kind):
    data = for_set_data(data_for(kind, 8))
    options = {"texture_format": "auto", "clim": (-20, 60)} if kind == "Image" else {}
    visual = twins.make(kind, **data_for(kind, 8), **options)
    other, view = twins.open()
    ring = ring_for(twins, data[NAMES[kind]], "2d" if options else None)
    with ring.use(timeout=5) as frame:
        visual.set_data(**data | {NAMES[kind]: frame})
        check_in_turn(twins)
        visual.parent = view.scene
        with pytest.raises(gb.ContextError, match="another GL context"):
            other.render()
        visual.parent = twins.view.scene
        check_in_turn(twins)


@few_flavours
def test_colours_and_a_texture_of_a_mesh(twins):
    data, texture = data_for("Mesh", 5), (255 * random(4, 4, 3)).astype("uint8")
    texcoords = data["vertices"][:, :2].copy()
    mesh = twins.make("Mesh", **data)
    twins.their_visual.attach(TextureFilter(texture, texcoords))
    colors, textures = ring_for(twins, data["vertex_colors"]), ring_for(twins, texture, "2d")
    with colors.use(timeout=5) as first, textures.use(timeout=5) as second:
        mesh.update_data(vertex_colors=first, texture=second, texcoords=twins.move(texcoords))
        check_in_turn(twins)
