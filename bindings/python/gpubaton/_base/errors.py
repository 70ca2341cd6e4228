"""The exceptions: one class for each kind of status."""

import threading

from .. import _native as c


class Error(Exception):
    """The base of everything that the library raises for a status.

    Attributes:
        status: The C status, such as ``"GPB_ERROR_CLOSED"``.
        operation: The C function that failed, or ``""``.
        cause: What was wrong.
        remedy: What to do about it, or ``""``.
        driver: ``"CUDA"``, ``"Vulkan"``, ``"GL"`` or ``"EGL"`` if a driver refused, or ``""``.
        driver_code: That driver's own code.
    """

    status: str = ""
    operation: str = ""
    cause: str = ""
    remedy: str = ""
    driver: str = ""
    driver_code: int = 0


class InvalidArgumentError(Error, ValueError):
    """A shape, size, offset, name or descriptor is wrong."""


class ClosedError(Error, ValueError):
    """The object was closed."""


class OwnershipError(Error):
    """The object is held by a side already, or is not held by the side that the call needs."""


class ContextError(Error):
    """No GL context is current, or the wrong one."""


class DeviceMismatchError(Error):
    """Two things belong to different devices."""


class StorageChangedError(Error):
    """A GL object was deleted or respecified, and its wrapper no longer fits."""


class CaptureError(Error):
    """The call cannot be captured in a CUDA graph. The capture is intact."""


class WaitTimeoutError(Error, TimeoutError):
    """A host wait ran out of time."""


class OutOfMemoryError(Error, MemoryError):
    """Host or device memory ran out."""


class UnavailableError(Error):
    """A driver, loader or device is not on this machine."""


class UnsupportedError(Error):
    """The driver, route or object cannot do this."""


class DriverError(Error):
    """A driver failed, or the GPU was lost."""


class PeerLostError(Error, ConnectionError):
    """The other process has closed its end, or ended."""


class ForkedError(Error):
    """The process was forked from one that had used gpubaton."""


class RouteWarning(RuntimeWarning):
    """Graphics did not get the best route, for the cause that the message gives."""


class StagingWarning(RouteWarning):
    """CUDA and graphics cannot share memory here, so every turn copies through the host."""


class DrawableWarning(RuntimeWarning):
    """``drawable`` cannot give a library drawable memory, or not to one thread alone."""


_CLASSES: dict[int, type[Error]] = {
    c.GPB_ERROR_INVALID_ARGUMENT: InvalidArgumentError,
    c.GPB_ERROR_INVALID_HANDLE: InvalidArgumentError,
    c.GPB_ERROR_OUT_OF_RANGE: InvalidArgumentError,
    c.GPB_ERROR_INVALID_OS_HANDLE: InvalidArgumentError,
    c.GPB_ERROR_CLOSED: ClosedError,
    c.GPB_ERROR_HELD: OwnershipError,
    c.GPB_ERROR_NOT_HELD: OwnershipError,
    c.GPB_ERROR_CONTEXT: ContextError,
    c.GPB_ERROR_DEVICE_MISMATCH: DeviceMismatchError,
    c.GPB_ERROR_STORAGE_CHANGED: StorageChangedError,
    c.GPB_ERROR_CAPTURING: CaptureError,
    c.GPB_ERROR_TIMEOUT: WaitTimeoutError,
    c.GPB_ERROR_OUT_OF_MEMORY: OutOfMemoryError,
    c.GPB_ERROR_UNAVAILABLE: UnavailableError,
    c.GPB_ERROR_UNSUPPORTED: UnsupportedError,
    c.GPB_ERROR_DRIVER: DriverError,
    c.GPB_ERROR_DEVICE_LOST: DriverError,
    c.GPB_ERROR_FORKED: ForkedError,
    c.GPB_ERROR_PEER_LOST: PeerLostError,
}


def _from_status(
    status: int, operation: str, cause: str, remedy: str, driver: str, driver_code: int
) -> Error:
    error = _CLASSES.get(status, Error)(f"{cause}; {remedy}" if remedy else cause)
    error.status = c.gpb_status_name(status)
    error.operation = operation.removesuffix("_on_streams")  # one name, however many streams
    error.cause = cause
    error.remedy = remedy
    error.driver = driver
    error.driver_code = driver_code
    return error


def error(status: int, cause: str, remedy: str = "") -> Error:
    """The exception for something that only the Python side can see."""
    return _from_status(status, "", cause, remedy, "", 0)


def status_of(kind: type[Error]) -> int:
    """The first status that raises this class."""
    for status, raised in _CLASSES.items():
        if raised is kind:
            return status
    raise invalid(f"no status raises {kind!r}", "give one of gpubaton's subclasses of Error")


def invalid(cause: str, remedy: str = "") -> Error:
    return error(c.GPB_ERROR_INVALID_ARGUMENT, cause, remedy)


c.set_error_factory(_from_status)
c.watch_waits(threading.main_thread().ident or 0)  # so that a wait can raise KeyboardInterrupt
