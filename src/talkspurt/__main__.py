"""The `talkspurt` command, and `python -m talkspurt`."""

import os


def main() -> None:
    # As NumPy loads, OpenBLAS starts a thread per core, and they spin for a while. No command uses them.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    try:
        from talkspurt.cli import run

        run()
    except KeyboardInterrupt:
        raise SystemExit(130) from None


if __name__ == "__main__":
    main()
