"""Calls of ours inside a function of torch.compile run as they do outside."""

import importlib

import numpy as np
import pytest
from support import on_flavours, on_routes, run_python
from vispy import scene
from vispy_support import KINDS, data_for, for_set_data

import gpubaton as gb
import gpubaton.vispy as gv


def compiled(body):
    """Gives `body` half of each tensor. Afterwards no frame of ours may have been compiled."""
    torch = importlib.import_module("torch")
    torch.compiler.reset()
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    @torch.compile(backend=backend)
    def step(first, **others):
        half = first * 0.5
        body(half, **others)
        return half + 1

    def checked(first, **others):
        result = step(first, **others)
        assert graphs
        traces = [node.stack_trace or "" for graph in graphs for node in graph.graph.nodes]
        assert not [trace for trace in traces if gb.__path__[0] in trace]
        return result

    return checked


@on_flavours("shared-torch")
@pytest.mark.parametrize("kind", [*KINDS, "adopted"])
def test_set_data(twins, kind):
    is_adopted, kind = kind == "adopted", kind.replace("adopted", "Image")
    visual = twins.make(kind, **data_for(kind, 6))
    if is_adopted:
        visual.parent = None
        visual = gv.adopt(scene.visuals.Image(parent=twins.view.scene, **data_for(kind, 6)))
    step = compiled(lambda first, **others: visual.set_data(first, **others))
    for seed in (1, 2):
        twins.check()
        (_, first), *others = for_set_data(data_for(kind, 6, seed)).items()
        step(twins.move(2 * first), **twins.move(dict(others)))
        twins.their_visual.set_data(first, **dict(others))
    twins.check()


@on_flavours("shared-torch")
def test_acquire_and_render(twins):
    data, frames = data_for("Markers", 3), []
    markers = twins.make("Markers", **data)

    def body(half):
        with markers.acquire("pos") as view:
            twins.xp.from_dlpack(view).copy_(half)
        frames.append(gv.render(twins.ours))

    compiled(body)(twins.move(data["pos"]))
    twins.their_visual.set_data(**{**data, "pos": data["pos"] / 2})
    assert np.array_equal(np.from_dlpack(frames[0], device="cpu"), twins.check())


@pytest.mark.hardware
@on_routes("^(gl|vulkan)-shared$")
@pytest.mark.parametrize("way", ["write", "image", "acquire", "ring", "slot", "borrow", "bounds"])
def test_calls(side, way):
    torch = importlib.import_module("torch")
    buffer, image = side.buffer((4, 6), "float32"), side.image((4, 6), "float32")
    ring = gb.Ring([side.buffer((4, 6), "float32") for _ in range(2)])
    source = torch.arange(24.0, device="cuda" if side.on_gpu else "cpu").reshape(4, 6)
    out = torch.zeros_like(source)

    def body(half):
        if way == "write":
            buffer.write(half)
            buffer.read(out)
        elif way == "image":
            image.write(half)
            image.read(out)
        elif way == "acquire":
            with gb.acquire(buffer, image) as (view, _):
                torch.from_dlpack(view).copy_(half)
            with buffer.acquire() as view:
                out.copy_(torch.from_dlpack(view))
        elif way == "borrow":
            with side.graphics.borrow(half) as drawn:
                out.copy_(torch.from_numpy(drawn.download()))
        elif way == "bounds":
            out.copy_(half + gb.min_max(half)[1] - half.max())
        else:
            if way == "ring":
                ring.write(half)
            else:
                with ring.acquire() as view:
                    torch.from_dlpack(view).copy_(half)
            with ring.use() as frame:
                out.copy_(torch.from_numpy(frame.slot.download()))

    step = compiled(body)
    for scale in (2, 4, 6):
        assert torch.equal(step(source * scale), source * scale / 2 + 1)
        assert torch.equal(out, source * scale / 2)


STAND_IN = """
import types
skipped = {}
_dynamo = types.SimpleNamespace(eval_frame=types.SimpleNamespace(
    _FrameAction=types.SimpleNamespace(SKIP="skip"),
    _FrameExecStrategy=lambda *actions: actions,
    set_code_exec_strategy=skipped.__setitem__,
))
"""


@pytest.mark.parametrize(
    "imports",
    [
        "torch._dynamo, gpubaton.vispy",
        "gpubaton, torch._dynamo, gpubaton.vispy",
        "gpubaton.vispy; assert 'torch' not in sys.modules; import torch._dynamo",
    ],
)
def test_in_any_order_of_imports(tmp_path, imports):
    (tmp_path / "torch").mkdir()
    for name, text in {"__init__": "from . import _C", "_C": STAND_IN, "_dynamo": ""}.items():
        (tmp_path / f"torch/{name}.py").write_text(text)
    program = f"""
import sys; sys.path.insert(0, {str(tmp_path)!r})
import {imports}
from gpubaton.vispy import Mesh
for one in gpubaton.acquire, gpubaton.Buffer.write, Mesh.acquire.__wrapped__, Mesh.mesh_data.fget:
    print(one._torchdynamo_disable, *torch._C.skipped[one.__code__])
print(all(code.co_filename.startswith(gpubaton.__path__[0]) for code in torch._C.skipped))
"""
    assert run_python("-c", program) == 4 * "True skip skip\n" + "True\n"


def test_before_torch_2_7(tmp_path):
    """It cannot skip a frame's callees, so each function of ours has to be marked."""
    (tmp_path / "torch").mkdir()
    older = STAND_IN + "_dynamo.eval_frame = types.SimpleNamespace(skip_code=skipped.setdefault)"
    for name, text in {"__init__": "from . import _C", "_C": older, "_dynamo": ""}.items():
        (tmp_path / f"torch/{name}.py").write_text(text)
    program = f"""
import sys; sys.path.insert(0, {str(tmp_path)!r})
import gpubaton, torch._dynamo
for one in gpubaton.Buffer.write, gpubaton._base.arguments.dtype_code.__wrapped__:
    print(one._torchdynamo_disable, one.__code__ in torch._C.skipped)
"""
    assert run_python("-c", program) == 2 * "True True\n"
