"""The package's exceptions and warnings. Wrong arguments raise ValueError or TypeError."""


class Error(RuntimeError):
    """A failure outside the caller's arguments: a bad file, a missing device."""


class OutOfMemory(Error, MemoryError):
    """The map reached `max_memory`, or the device is full. The map is still valid."""


class FusionWarning(UserWarning):
    """A frame was fused, but probably not as the caller meant."""


class ScanWarning(UserWarning):
    """A scan looks suspicious, or one of its frames is faulty."""
