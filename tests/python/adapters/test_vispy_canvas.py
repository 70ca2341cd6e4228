"""share and render."""

import numpy as np
import pytest
from vispy import app, gloo, scene
from vispy_support import assert_same, data_for, random

import gpubaton as gb
import gpubaton.vispy as gv

VERTEX = """attribute vec2 point; attribute float shade; varying vec3 place;
void main() { gl_Position = vec4(2.0 * point - 1.0, 0.0, 1.0); place = vec3(point, shade); }"""
FRAGMENT = """uniform sampler2D flat_one; uniform sampler3D deep_one; varying vec3 place;
void main() {
    gl_FragColor = vec4(texture2D(flat_one, place.xy).rg, texture3D(deep_one, place).r, 1.0);
}"""


def arrays(seed):
    indices = np.random.default_rng(seed).integers(0, 12, (6, 3)).astype("uint16").ravel()
    shapes = (12, 3), (5, 7, 3), (3, 4, 5)
    return [indices, *(random(*shape, seed=seed) for shape in shapes)]


class Custom(app.Canvas):
    def __init__(self, indices, records, flat, deep):
        super().__init__(size=(96, 64))
        record = [("point", "float32", 2), ("shade", "float32")]
        self.objects = [
            gloo.IndexBuffer(indices),
            gloo.VertexBuffer(records.view(record)[:, 0]),
            gloo.Texture2D(flat),
            gloo.Texture3D(deep, internalformat="r32f"),
        ]
        self.program = gloo.Program(VERTEX, FRAGMENT)
        self.program.bind(self.objects[1])
        self.program["flat_one"], self.program["deep_one"] = self.objects[2:]

    def on_draw(self, event):
        gloo.set_viewport(0, 0, *self.physical_size)
        gloo.clear("black")
        self.program.draw("triangles", self.objects[0])


def test_share_and_render_with_custom_shaders(twins):
    ours = Custom(*arrays(0))
    twins.opened.append(ours)
    gv.attach(ours, route=twins.route)
    shared = [gv.share(one, ours) for one in ours.objects]
    assert [one.shape for one in shared] == [(18,), (12, 3), (5, 7, 3), (3, 4, 5)]
    for seed in (1, 2):
        ours.set_current()
        with gb.acquire(*shared):
            for one, array in zip(shared, arrays(seed), strict=True):
                one.write(twins.move(array))
        theirs = Custom(*arrays(seed))
        twins.opened.append(theirs)
        assert_same(np.from_dlpack(gv.render(ours), device="cpu"), theirs.render())


def test_share_a_slice_and_refusals(twins):
    buffer = gloo.VertexBuffer(np.zeros((6, 2), "float32"))
    with gv.share(buffer[2:4], twins.ours) as part:
        part.fill(1)
    assert gv.share(buffer, twins.ours).download().sum(1).tolist() == [0, 0, 2, 2, 0, 0]
    records = gloo.VertexBuffer(np.zeros(3, [("a", "float32"), ("b", "int16", 2)]))
    assert gv.share(records, twins.ours).shape == (3, 8)
    for thing, complaint in [
        (records["a"], "one field"),
        (gloo.VertexBuffer(), "empty"),
        (3, "a int"),
    ]:
        with pytest.raises(gb.InvalidArgumentError, match=complaint):
            gv.share(thing, twins.ours)
    with pytest.raises(gb.ContextError, match="another canvas"):
        gv.share(buffer, twins.open()[0])
    with pytest.raises(gb.InvalidArgumentError, match=r"gpubaton\.vispy\.share"):
        gv.attach(twins.ours).wrap_buffer(buffer)
    twins.ours.close()
    with pytest.raises(gb.ClosedError):
        gv.render(twins.ours)


def test_render_a_scene(twins):
    twins.make("Mesh", **data_for("Mesh", 6))
    before = gb.stats().host_bytes_copied
    frame = gv.render(twins.ours)
    if twins.route == "shared" and twins.xp is not np:
        assert gb.stats().host_bytes_copied == before
    assert np.array_equal(np.from_dlpack(frame, device="cpu"), twins.check())
    twins.ours.size = twins.theirs.size = 90, 70
    out = twins.move(np.zeros((70, 90, 3), "uint8"))
    assert gv.render(twins.ours, out, alpha=False) is out
    assert np.array_equal(np.from_dlpack(out, device="cpu"), twins.ours.render(alpha=False))


def on_host(array):
    return np.from_dlpack(array, device="cpu")


def test_render_at_other_sizes(twins):
    twins.make("Mesh", **data_for("Mesh", 6))
    for width in (80, 320, 120, 200, 240, 80, 160):
        twins.theirs.size = size = width, width * 3 // 4
        twins.theirs.events.resize(size=size)
        ours, theirs = on_host(gv.render(twins.ours, size=size)), twins.theirs.render()
        assert ours.shape == theirs.shape
        # The margin of the view is scaled too, which can move a pixel across an edge.
        assert (np.abs(ours.astype(int) - theirs).max(2) > 2).mean() < 0.01
        assert ours[..., 0].std() > 5
    twins.check()


def add_walls(twins):
    """Seen from (0, -10, 0): the upper left quarter is 8 away, and the lower half is 13 away."""
    twins.view.camera = scene.TurntableCamera(fov=45, elevation=0, azimuth=0, distance=10)
    for y, right, bottom, top in ((-2, 0, 0, 20), (3, 20, -20, 0)):
        corners = np.float32([[-20, y, bottom], [right, y, bottom], [right, y, top], [-20, y, top]])
        gv.Mesh(twins.move(corners), np.array([[0, 1, 2], [0, 2, 3]]), parent=twins.view.scene)
    twins.view.camera.center, twins.view.camera.scale_factor = (0, 0, 0), 8


def test_render_gives_depth(twins):
    add_walls(twins)
    picture, depth = map(on_host, gv.render(twins.ours, depth=True))
    assert np.array_equal(picture, twins.ours.render())
    assert (depth.shape, depth.dtype) == ((120, 160), np.float32)
    assert 0 < depth[30, 40] < depth[90, 40] < depth[30, 120] == 1
    out = twins.move(np.zeros((60, 80), "float32"))
    assert gv.render(twins.ours, size=(80, 60), depth=out)[1] is out
    assert np.allclose(on_host(out)[15::30, 20::40], depth[30::60, 40::80], rtol=0, atol=1e-6)


@pytest.mark.parametrize("depth_value", [1e6, 1e2, 1e8])
def test_render_gives_distance(twins, depth_value):
    add_walls(twins)
    camera = twins.view.camera
    camera.depth_value = depth_value
    distance = on_host(gv.render(twins.ours, depth=True, camera=camera)[1])
    assert distance[[30, 90], 40] == pytest.approx([8, 13], rel=1e-5 * depth_value**0.4)
    assert distance[30, 120] > 100


def test_render_refuses_a_camera_with_no_perspective(twins):
    with pytest.raises(gb.InvalidArgumentError, match="not asked for"):
        gv.render(twins.ours, camera=twins.view.camera)
    for twins.view.camera in (scene.TurntableCamera(fov=0), scene.PanZoomCamera()):
        with pytest.raises(gb.InvalidArgumentError, match="needs a perspective camera"):
            gv.render(twins.ours, depth=True, camera=twins.view.camera)


def test_renders_share_a_batch(twins):
    twins.make("Mesh", **data_for("Mesh", 6))
    sizes = [(80 + 8 * i, 60 + 6 * i) for i in range(6)]  # more than the framebuffers that are kept

    def render_all():
        found = []
        for i, size in enumerate(sizes):
            twins.view.camera.azimuth = 50 * i
            found += gv.render(twins.ours, size=size, depth=True)
        return found

    expected = list(map(on_host, render_all()))
    before = gb.stats().handoffs
    with gv.attach(twins.ours).batch():
        batched = render_all()
    assert gb.stats().handoffs == before + 1
    for ours, alone in zip(batched, expected, strict=True):
        assert np.array_equal(on_host(ours), alone)
        assert np.ptp(alone[..., 0] if alone.ndim == 3 else alone) > 0


def test_render_into_pinned_memory(twins):
    twins.make("Mesh", **data_for("Mesh", 6))
    expected, device = twins.check(), gv.attach(twins.ours).device
    with gb.pinned.empty(expected.shape, device=device) as pinned:
        assert np.array_equal(gv.render(twins.ours, pinned).numpy(), expected)


def test_render_refuses_a_bad_size(twins):
    custom = Custom(*arrays(0))
    twins.opened.append(custom)
    for canvas, size, complaint in [
        (twins.ours, (0, 5), "no pixels"),
        (twins.ours, (4.5, 5), "not two integers"),
        (twins.ours, 7, "not two integers"),
        (twins.ours, (1 << 20, 5), "over GL's limit"),
        (custom, (5, 5), "only a SceneCanvas"),
    ]:
        with pytest.raises(gb.InvalidArgumentError, match=complaint):
            gv.render(canvas, size=size)
    assert np.array_equal(on_host(gv.render(twins.ours)), twins.theirs.render())
