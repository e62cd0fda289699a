"""The `talkspurt` command, and `python -m talkspurt`."""

import ctypes
import os
import sys

_ARENA_MAX = -8  # glibc's M_ARENA_MAX


def main() -> None:
    # As NumPy loads, OpenBLAS starts a thread per core, and they spin for a while. No command uses them.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # With a heap for each thread, what one has freed stays unused by the others: a quarter more memory, for no speed.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_ARENA_MAX, 1)
    try:
        from talkspurt.cli import run

        run()
    except KeyboardInterrupt:
        raise SystemExit(130) from None


if __name__ == "__main__":
    main()
