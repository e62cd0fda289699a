"""Memory that has been freed, but that the C library still holds."""

import ctypes
import sys


def release_freed_memory() -> None:
    """glibc keeps what threads have freed, so that a job's second stage would come on top of its first one's peak."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
