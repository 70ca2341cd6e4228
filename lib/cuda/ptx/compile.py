"""Compiles CUDA C++ to PTX with NVRTC: compile.py LIBNVRTC SOURCE OUTPUT [NVRTC's options]."""

import ctypes
import sys
from pathlib import Path

STANDARD_HEADERS = (b"cmath", b"cstdint", b"cstring", b"stddef.h", b"stdint.h")


def strings(*items: bytes) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * len(items))(*items)


class Nvrtc:
    def __init__(self, library: Path) -> None:
        # NVRTC opens this one by its bare name, and the loader does not search their folder.
        for builtins in library.parent.glob("libnvrtc-builtins.so.*"):
            ctypes.CDLL(str(builtins))
        self._library = ctypes.CDLL(str(library))
        self._library.nvrtcGetErrorString.restype = ctypes.c_char_p

    def compile(self, source: Path, options: list[str]) -> bytes:
        program = ctypes.c_void_p()
        count = len(STANDARD_HEADERS)
        standard = Path(__file__).with_name("standard_library.hpp").read_bytes()
        headers = count, strings(*[standard] * count), strings(*STANDARD_HEADERS)
        self._call(
            "CreateProgram",
            ctypes.byref(program),
            source.read_bytes(),
            source.name.encode(),
            *headers,
        )
        try:
            self._call("CompileProgram", program, len(options), strings(*map(str.encode, options)))
        finally:
            sys.stderr.buffer.write(self._text("ProgramLog", program))
        return self._text("PTX", program)

    def _text(self, kind: str, program: ctypes.c_void_p) -> bytes:
        size = ctypes.c_size_t()
        self._call(f"Get{kind}Size", program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value)
        self._call(f"Get{kind}", program, text)
        return text.value

    def _call(self, name: str, *arguments: object) -> None:
        if result := self._library[f"nvrtc{name}"](*arguments):
            sys.exit(f"nvrtc{name} gave {self._library.nvrtcGetErrorString(result).decode()}")


if __name__ == "__main__":
    library, source, output = map(Path, sys.argv[1:4])
    output.write_bytes(Nvrtc(library).compile(source, sys.argv[4:]))
