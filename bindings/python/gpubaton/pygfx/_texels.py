"""Copies between dense buffers and wgpu's textures.

wgpu copies only rows that are a multiple of 256 bytes apart, and has no texels of three channels.
For other arrays a compute shader lays the bytes out anew, in a second buffer.
"""

import functools
from typing import Any

import numpy as np

from ._private import wgpu

ROW_ALIGNMENT = 256
GROUP = 64
MOST_GROUPS = 65535

SHADER = f"""
struct Plan {{
    rows: u32, width: u32, alpha: u32,
    source_pitch: u32, source_texel: u32, result_pitch: u32, result_texel: u32,
}}
@group(0) @binding(0) var<storage> plan: Plan;
@group(0) @binding(1) var<storage> source: array<u32>;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;

fn byte_at(row: u32, offset: u32) -> u32 {{
    let column = offset / plan.result_texel;
    let within = offset % plan.result_texel;
    if column >= plan.width {{ return 0u; }}
    if within >= plan.source_texel {{
        return extractBits(plan.alpha, 8u * (within - plan.source_texel), 8u);
    }}
    let at = row * plan.source_pitch + column * plan.source_texel + within;
    return extractBits(source[at / 4u], 8u * (at % 4u), 8u);
}}

@compute @workgroup_size({GROUP})
fn main(@builtin(global_invocation_id) id: vec3u) {{
    let row = id.y + id.z * {MOST_GROUPS}u;
    let at = 4u * id.x;
    if row >= plan.rows || at >= plan.result_pitch {{ return; }}
    result[row * (plan.result_pitch / 4u) + id.x] = byte_at(row, at)
        | (byte_at(row, at + 1u) << 8u)
        | (byte_at(row, at + 2u) << 16u)
        | (byte_at(row, at + 3u) << 24u);
}}
"""


@functools.cache
def _pipeline(device: Any) -> Any:
    module = device.create_shader_module(code=SHADER)
    return device.create_compute_pipeline(layout="auto", compute={"module": module})


def _opaque(dtype: np.dtype[Any]) -> int:
    """The bits of the alpha that pygfx gives to an array of three channels."""
    value = 1 if dtype.kind == "f" else np.iinfo(dtype).max
    return int.from_bytes(np.array(value, dtype).tobytes(), "little")


class TexelCopy:
    """Copies all of a dense wgpu buffer to textures of one size, or with ``reads`` from them."""

    def __init__(
        self,
        device: Any,
        dense: Any,
        size: tuple[int, int, int],
        channels: int,
        dtype: str,
        *,
        reads: bool = False,
    ) -> None:
        self._device, self._size, self._reads = device, size, reads
        width, rows, element = size[0], size[1] * size[2], np.dtype(dtype)
        texel = element.itemsize * (4 if channels == 3 else channels)
        pitch = -(-width * texel // ROW_ALIGNMENT) * ROW_ALIGNMENT
        dense_layout = width * channels * element.itemsize, channels * element.itemsize
        self._rows = {"buffer": dense, "bytes_per_row": pitch, "rows_per_image": size[1]}
        self._bindings = None
        if dense_layout == (pitch, texel):
            return

        usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC | wgpu.BufferUsage.COPY_DST
        padded = self._rows["buffer"] = device.create_buffer(size=rows * pitch, usage=usage)
        sides = [(dense, dense_layout), (padded, (pitch, texel))]
        (source, source_layout), (result, result_layout) = sides[::-1] if reads else sides
        numbers = np.array([rows, width, _opaque(element), *source_layout, *result_layout], "u4")
        plan = device.create_buffer_with_data(data=numbers, usage=usage)
        self._bindings = device.create_bind_group(
            layout=_pipeline(device).get_bind_group_layout(0),
            entries=[
                {"binding": index, "resource": {"buffer": buffer}}
                for index, buffer in enumerate((plan, source, result))
            ],
        )
        across = -(-result_layout[0] // (4 * GROUP))
        self._groups = across, min(rows, MOST_GROUPS), -(-rows // MOST_GROUPS)

    def submit(self, texture: Any) -> None:
        encoder = self._device.create_command_encoder()
        if self._reads:
            encoder.copy_texture_to_buffer({"texture": texture}, self._rows, self._size)
        if self._bindings is not None:
            compute = encoder.begin_compute_pass()
            compute.set_pipeline(_pipeline(self._device))
            compute.set_bind_group(0, self._bindings)
            compute.dispatch_workgroups(*self._groups)
            compute.end()
        if not self._reads:
            encoder.copy_buffer_to_texture(self._rows, {"texture": texture}, self._size)
        self._device.queue.submit([encoder.finish()])
