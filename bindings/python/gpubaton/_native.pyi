# SWIG generates this module from the C headers when the package is built.
from typing import Any

class BufferExporter:
    def __buffer__(self, flags: int, /) -> memoryview: ...

def __getattr__(name: str) -> Any: ...
