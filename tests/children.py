"""Ways to prepare a child process before it runs, for `preexec_fn`. They need POSIX."""

import fcntl
import resource
import signal
import termios
from typing import Callable


def heed_signals() -> None:
    """Whatever started the tests may be ignoring these."""
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)


def adopt_terminal() -> None:
    """Makes standard input the controlling terminal, for a child that starts a new session."""
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    heed_signals()


def limit_files(size: int) -> Callable[[], None]:
    """A write past that size then fails, as on a full disk."""

    def limit() -> None:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit
