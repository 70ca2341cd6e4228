"""Fails unless a repaired wheel is fit to publish: check_wheel.py WHEEL."""

import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

OWN_SYMBOL = r"gpb_\w+@.*|GPUBATON_.*|PyInit__extension|gpubaton_negotiate_layer"


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def faults(wheel: Path, folder: Path) -> Iterator[str]:
    report = " ".join(output("auditwheel", "show", wheel).split())
    tag = re.search(r'consistent with the following platform tag: "(manylinux_2_(\d+)\w*)"', report)
    if tag is None or int(tag[2]) > 28:
        yield f"it does not run on glibc 2.28: {report}"

    (library,), (extension,) = folder.glob("*/libgpubaton.so.1"), folder.glob("*/_extension*.so")
    (layer,) = folder.glob("*/libgpubaton_wgpu_layer.so")
    if not layer.with_name("wgpu_layer.json").exists():
        yield f"{layer.name} has no manifest"
    for binary in (library, extension, layer):
        symbols = output("nm", "--dynamic", "--defined-only", "--format=just-symbols", binary)
        if leaked := [name for name in symbols.split() if not re.fullmatch(OWN_SYMBOL, name)]:
            yield f"{binary.name} exports {len(leaked)} symbols of others, such as {leaked[0]}"
        for path in output("patchelf", "--print-rpath", binary).strip().split(":"):
            if not path.startswith("$ORIGIN"):
                yield f"{binary.name} looks for libraries in {path}"

    noticed = {path.stem for path in folder.glob("*.dist-info/licenses/*.txt")}
    for bundled in folder.glob("*.libs/*"):
        if bundled.name.partition("-")[0] not in noticed:
            yield f"{bundled.name} has no licence notice"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as unpacked, zipfile.ZipFile(sys.argv[1]) as archive:
        archive.extractall(unpacked)
        sys.exit("\n".join(faults(Path(sys.argv[1]), Path(unpacked))) or None)
