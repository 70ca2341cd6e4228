"""Which release of CuPy this behaves as."""

import os

VERSION = os.environ.get("SIMULATED_CUPY", "14.2.0")
MAJOR = int(VERSION.partition(".")[0])
