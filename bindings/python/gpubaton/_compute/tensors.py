"""PyTorch's tensors, on whichever device, and in every release that is supported."""

import contextlib
import sys
from typing import Any

_STAY = contextlib.nullcontext()


def is_tensor(array: Any) -> bool:
    return isinstance(array, getattr(sys.modules.get("torch"), "Tensor", ()))


def on_torch_device(index: int) -> contextlib.AbstractContextManager[object]:
    """Much of PyTorch looks at the current device, whichever one the tensor is on."""
    cuda = sys.modules["torch.cuda"]
    return _STAY if cuda.current_device() == index else cuda.device(index)
