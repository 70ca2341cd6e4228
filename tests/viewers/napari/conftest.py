"""Two napari windows that get the same steps: one with NumPy's arrays, and one with the GPU's."""

import gc
import sys
import warnings

import arrays
import napari
import numpy as np
import pytest

import gpubaton as gb
import gpubaton.napari

gpubaton.napari.enable()


def to_gpu(data):
    return list(map(arrays.to_gpu, data)) if isinstance(data, list) else arrays.to_gpu(data)


class Twins:
    def __init__(self):
        self.viewers = self.host, self.gpu = napari.Viewer(), napari.Viewer()
        for viewer in self.viewers:
            viewer.window._qt_viewer.canvas.native.setFixedSize(200, 160)
        self._last = None

    def clear(self):
        for viewer in self.viewers:
            viewer.layers.clear()
            viewer.dims.ndisplay = 2
            viewer.dims.reset()
        self._last = None

    def add(self, kind, data, convert=to_gpu, **options):
        getattr(self.host, f"add_{kind}")(data, **options)
        getattr(self.gpu, f"add_{kind}")(convert(data), **options)

    @property
    def layers(self):
        return [viewer.layers[-1] for viewer in self.viewers]

    def set(self, **attributes):
        for layer in self.layers:
            for name, value in attributes.items():
                setattr(layer, name, value)

    def set_dims(self, **attributes):
        for viewer in self.viewers:
            for name, value in attributes.items():
                setattr(viewer.dims, name, value)
            if viewer.dims.ndisplay == 3:
                viewer.scene.camera.angles = 20, 30, 40

    def set_data(self, data, convert=to_gpu):
        host, gpu = self.layers
        host.data, gpu.data = data, convert(data)

    def check(self):
        """The pictures are equal, show something, and differ from the last ones."""
        for viewer in self.viewers:  # a draw chooses the level of a multiscale layer
            viewer.screenshot(flash=False)
        host, gpu = (viewer.screenshot(flash=False).astype(int) for viewer in self.viewers)
        assert np.abs(host - gpu).max() <= 1
        assert host[..., :3].std() > 2
        assert self._last is None or (host != self._last).any()
        self._last = host


@pytest.fixture(scope="session")
def windows():
    twins = Twins()
    gc.freeze()  # napari collects at each removal of a layer, which is then quicker
    yield twins
    for viewer in twins.viewers:
        viewer.close()


@pytest.fixture
def twins(windows):
    """Any copy that gpubaton warns of is a failure, but for the simulated GPU's route."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "gpubaton copies")
        warnings.simplefilter("error" if arrays.IS_REAL else "ignore", gb.StagingWarning)
        yield windows
        windows.clear()


@pytest.fixture(autouse=True)
def no_errors_in_the_background(capfd, caplog, monkeypatch):
    """Those of a draw go to Qt's hook or vispy's log. The simulated GPU prints a broken rule."""
    raised = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: raised.append(error))
    yield
    if raised:
        raise raised[0]
    assert "Simulation Error" not in "".join(capfd.readouterr())
    logged = {record.message for record in caplog.get_records("call") if record.levelno >= 30}
    assert logged <= {"could not determine DPI"}  # without xdpyinfo


@pytest.fixture
def noise():
    generator = np.random.default_rng(0)

    def make(shape, dtype="float32", high=100):
        return (generator.random(shape) * high).astype(dtype)

    return make
