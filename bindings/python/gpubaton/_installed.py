"""The array libraries that are installed, for the doctor. None of them is imported."""

import importlib.metadata
import re
from typing import TypedDict

from ._base.libraries import OLDEST, is_before

# CuPy has a package for each CUDA, such as cupy-cuda12x.
_PACKAGES = re.compile(r"numpy|cupy(-cuda\d+x?)?|torch|jax|numba|numba-cuda|warp-lang")


class Library(TypedDict):
    name: str
    version: str
    oldest_supported: str | None
    too_old: bool


def libraries() -> list[Library]:
    """By name. Of two packages with one name, that which ``import`` would find."""
    found: dict[str, Library] = {}
    for package in importlib.metadata.distributions():
        metadata = package.metadata
        if not metadata or "Name" not in metadata or "Version" not in metadata:
            continue  # what an interrupted install leaves
        name, version = metadata["Name"].lower().replace("_", "-"), metadata["Version"]
        if _PACKAGES.fullmatch(name) and name not in found:
            oldest = OLDEST.get(name.partition("-")[0])
            too_old = oldest is not None and is_before(version, oldest)
            found[name] = Library(
                name=name, version=version, oldest_supported=oldest, too_old=too_old
            )
    return [found[name] for name in sorted(found)]


def as_text(found: list[Library]) -> str:
    lines = ["Array libraries"]
    for one in found:
        remedy = f": too old, install {one['oldest_supported']} or later" if one["too_old"] else ""
        lines.append(f"  {one['name']} {one['version']}{remedy}")
    return "\n".join(lines)
