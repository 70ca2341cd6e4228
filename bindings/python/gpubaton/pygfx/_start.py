"""Switching the layer on, and choosing the way to wgpu."""

import ctypes
import functools
import warnings
from typing import Any

import numpy as np

from .. import DriverError, Error, StagingWarning
from ..adapter import make_error
from . import _layer, _private
from ._links import HostLink, LayerLink
from ._turns import Turns

_started: list[Turns] = []


@functools.cache
def start_wgpu() -> None:
    with _layer.switched_on():
        _private.wgpu.gpu.enumerate_adapters_sync()


def _prove(link: LayerLink, turns: Turns) -> None:
    """Send values from compute to wgpu, and others back."""
    sent = np.arange(1, 1025, dtype="uint32")
    storage, back = turns.create(sent.shape, "uint32"), np.zeros_like(sent)
    turns.to_compute(storage)
    storage.ours.write(sent)
    turns.to_graphics()
    seen = np.frombuffer(link.device.queue.read_buffer(storage.theirs), "uint32")
    link.device.queue.write_buffer(storage.theirs, 0, ~sent)
    link.device.queue.submit([link.device.create_command_encoder().finish()])
    turns.to_compute(storage)
    storage.ours.read(back)
    turns.to_graphics()
    if not (np.array_equal(seen, sent) and np.array_equal(back, ~sent)):
        raise make_error(DriverError, "wgpu and compute saw different values in one buffer")


def _through_layer(device: Any) -> Turns:
    # Arrays over our buffers may outlive pygfx as Python exits, and the device must outlive them.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(device))
    link = LayerLink(device)
    _prove(link, turns := Turns(link))
    return turns


def get_turns() -> Turns:
    """The one set of turns. The first call has pygfx make its device."""
    if _started:
        return _started[0]
    start_wgpu()
    device, obstacle = _private.shared_device(), None
    try:
        turns = _through_layer(device)
    except (Error, OSError, _private.wgpu.GPUError) as error:
        turns, obstacle = Turns(HostLink(device)), str(error)
    _private.call_before_draws(turns.to_graphics)
    _private.replace_bounds()
    _started.append(turns)
    if obstacle:
        message = f"gpubaton.pygfx copies through the host: {obstacle}"
        warnings.warn(message, StagingWarning, stacklevel=4)
    return turns
