"""The array libraries: their streams, arrays and allocators."""
