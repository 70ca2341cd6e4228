"""Takes PyTorch's place on the simulated GPU, for a test that puts its folder on the path.

It has CUDA tensors alone, and only what gpubaton and tests/python/libraries use of them. It behaves
as the release that SIMULATED_TORCH names, with the allocator of PYTORCH_CUDA_ALLOC_CONF.
"""

import contextlib

from . import _C, cuda
from ._settings import VERSION
from ._tensor import Tensor, from_dlpack, tensor, zeros_like

__all__ = ["_C", "Tensor", "cuda", "from_dlpack", "inference_mode", "tensor", "zeros_like"]
__version__ = VERSION
inference_mode = contextlib.nullcontext
