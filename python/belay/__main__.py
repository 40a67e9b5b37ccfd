"""The `belay` command."""

import os
import signal
import sys

from belay import _native


def main() -> None:
    # Python's own handler would only take note of Ctrl-C, for code that is not going to run.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(sys.executable), "belay")
    sys.exit(_native.main([program, *sys.argv[1:]]))


if __name__ == "__main__":
    main()
