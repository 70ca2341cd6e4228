"""GPU layers beside the rest of napari's window: other canvases, threads, and removal."""

import gc
import time

import cupy
import pytest
from arrays import to_gpu
from napari._qt.widgets.qt_histogram import QtHistogramWidget
from qtpy.QtWidgets import QApplication
from support import slow_fill

import gpubaton as gb


def test_a_removal_in_one_window_leaves_the_other_alone(twins, noise):
    twins.add("image", noise((20, 30)))
    twins.add("labels", noise((20, 30), "int32"))
    twins.check()  # leaves the context of the GPU's window current
    for viewer in twins.viewers:
        viewer.layers.pop()
    twins.set_data(noise((25, 30)))
    twins.check()


def test_an_update_while_the_histograms_canvas_is_current(twins, noise):
    twins.add("image", noise((20, 30)))
    twins.check()
    widget = QtHistogramWidget(twins.layers[1])
    widget.show()
    twins.layers[1].histogram.enabled = True
    widget.canvas.native.grabFramebuffer()
    twins.set_data(noise((25, 30)))
    twins.check()
    host, gpu = (layer.histogram.counts for layer in twins.layers)
    assert gpu.tolist() == host.tolist()
    widget.close()


def test_asynchronous_slicing(twins, noise, monkeypatch):
    twins.add("image", noise((9, 20, 30)))
    twins.check()
    monkeypatch.setattr(twins.gpu._layer_slicer, "_force_sync", False)
    twins.set_dims(thickness=(2, 0, 0))
    assert not twins.layers[1].loaded
    while not twins.layers[1].loaded:
        QApplication.processEvents()
        time.sleep(0.01)
    twins.check()


def test_a_removed_layer_frees_its_texture(twins, noise):
    gc.collect()
    before = gb.stats().images
    twins.gpu.add_image(to_gpu(noise((20, 30))))
    twins.gpu.screenshot(flash=False)
    assert gb.stats().images == before + 1
    twins.gpu.layers.clear()
    twins.gpu.screenshot(flash=False)
    gc.collect()
    assert gb.stats().images == before


@pytest.mark.parametrize("thickness", [0, 2])
def test_a_slice_follows_slow_work_on_the_current_stream(twins, noise, thickness):
    twins.add("image", noise((3, 20, 30), "int32"), cupy.asarray)
    twins.set_dims(thickness=(thickness, 0, 0))
    twins.check()
    host, gpu = twins.layers
    host.data[1, :9] = 80
    host.refresh()
    with cupy.cuda.Stream(non_blocking=True):
        slow_fill(gpu.data[1, :9], 80, 200_000)
        gpu.refresh()
    twins.check()
