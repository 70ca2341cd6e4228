"""Letting go of a source at once, where its allocator will not reuse it too soon."""

import functools
import sys
from typing import Any

from ._streams import LEGACY


@functools.cache
def _frees_in_stream_order(torch: Any) -> bool:
    """An allocator that was plugged in may ignore ``record_stream``."""
    return torch.cuda.get_allocator_backend() in ("native", "cudaMallocAsync")


def leave_to_allocator(array: Any, stream: int) -> bool:
    """Have PyTorch keep a tensor's memory from reuse until ``stream`` has read it, if it can."""
    torch = sys.modules.get("torch")
    if torch is None or type(array) is not getattr(torch, "Tensor", None) or not array.is_cuda:
        return False
    current = torch.cuda.current_stream(array.device)
    # PyTorch uses the stream when the tensor is freed. By then an external one may be gone.
    is_external = current.stream_id == current.cuda_stream != 0
    if (
        (current.cuda_stream or LEGACY) != stream
        or is_external
        or not array.untyped_storage().resizable()  # another library's memory
        or not _frees_in_stream_order(torch)
        or torch.cuda.is_current_stream_capturing()  # the graph has to hold it
    ):
        return False
    array.record_stream(current)
    return True
