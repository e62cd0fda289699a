"""Stopping a command by a signal or a full disk, at a point that does not depend on the machine's speed.

`python tests/interruptions.py SIGKILL 2 gate ...` runs `talkspurt gate ...`, which sends itself the signal as soon as
it has written to its second output.
"""

import io
import resource
import signal
import sys
from contextlib import contextmanager
from itertools import count
from unittest import mock

from talkspurt.__main__ import main
from talkspurt.support import files


@contextmanager
def signalled(number, output=1):
    """Inside the block, the first write to the `output`-th file is followed by the signal. It needs Linux."""
    drafts, plain = count(1), files._nameless

    class Signalling(io.BufferedWriter):
        sent = False

        def write(self, data):
            written = super().write(data)
            if not self.sent:
                self.sent = True
                self.flush()
                signal.raise_signal(number)
            return written

    def draft(folder):
        return Signalling(plain(folder).detach()) if next(drafts) == output else plain(folder)

    with mock.patch.object(files, "_nameless", draft):
        yield


@contextmanager
def full_disk(room):
    """No file can grow beyond so many bytes. Python would store the modules that it compiles meanwhile cut short."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        with mock.patch.object(sys, "dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


if __name__ == "__main__":
    name, output = sys.argv.pop(1), sys.argv.pop(1)
    with signalled(signal.Signals[name], int(output)):
        main()
