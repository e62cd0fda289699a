"""Stopping a command at a chosen point of its work, however fast or busy the machine is.

`python tests/interruptions.py SIGKILL 2 gate ...` runs `talkspurt gate ...`, which sends itself the signal as soon as
it has written to its second output.
"""

import io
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


if __name__ == "__main__":
    name, output = sys.argv.pop(1), sys.argv.pop(1)
    with signalled(signal.Signals[name], int(output)):
        main()
