"""The private function that gpubaton calls."""

from . import cuda


def _cuda_getCurrentRawStream(index):
    return cuda.current_stream(index).cuda_stream
