"""Which releases of the array libraries are supported."""

import functools
import re
import sys
import warnings

OLDEST = {"numpy": "1.26", "cupy": "12.0", "torch": "2.4"}


def is_before(version: str, release: str) -> bool:
    """Only the first two numbers count, so a nightly build is taken for its release."""
    found, wanted = ([*map(int, re.findall(r"\d+", one)[:2])] for one in (version, release))
    return bool(found) and found < wanted


def version_of(library: str) -> str:
    """Of an imported library. Empty if it does not say, which counts as the newest."""
    return str(getattr(sys.modules.get(library), "__version__", ""))


@functools.cache
def warn_if_too_old(library: str) -> None:
    """For a library that is imported, when it or one of its arrays is given to us.

    Much may work all the same, so it is not refused.
    """
    if library in OLDEST and is_before(version_of(library), OLDEST[library]):
        cause = f"{library} {version_of(library)} is too old for gpubaton"
        remedy = f"install {library} {OLDEST[library]} or later"
        warnings.warn(f"{cause}; {remedy}", RuntimeWarning, stacklevel=2)
