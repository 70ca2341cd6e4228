"""Which release of PyTorch this behaves as, and with which allocator."""

import os

VERSION = os.environ["SIMULATED_TORCH"]
RELEASE = tuple(map(int, VERSION.split(".")[:2]))

_options = os.environ.get("PYTORCH_CUDA_ALLOC_CONF", "").split(",")
BACKEND = "cudaMallocAsync" if "backend:cudaMallocAsync" in _options else "native"
EXPANDABLE = "expandable_segments:True" in _options
