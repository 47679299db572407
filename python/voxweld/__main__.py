"""The `voxweld` command."""

import os
import signal
import sys

from . import _core


def main() -> int:
    # Python's handler would only note a Ctrl-C, and act on it after the command had finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.run_command([b"voxweld", *map(os.fsencode, sys.argv[1:])])


if __name__ == "__main__":
    sys.exit(main())
