"""The goldvec command."""

import os
import signal
import sys

from goldvec import _native


def main() -> int:
    # Ctrl-C and a closed pipe should end it as they end the compiled program.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # As bytes, since a file name need not be UTF-8.
    return _native.main([os.fsencode(argument) for argument in sys.argv[1:]])  # type: ignore[misc]


if __name__ == "__main__":
    sys.exit(main())
