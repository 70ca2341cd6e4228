"""share and render."""

import numpy as np
import pytest
from vispy import app, gloo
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
