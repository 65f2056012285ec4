"""Runs a program once, for its times and its peak memory. Linux only."""
import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

PR_SET_CHILD_SUBREAPER = 36
# A child inherits its parent's peak RSS, and Python's would hide a small engine's. So a shell forks the
# run (a floor of about 1 MiB) and exits. This process adopts the run, and starts it by closing its input.
LAUNCH = 'exec 3<&0; (read gate <&3; exec "$@" 3<&-) >output.txt & echo $!'


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_kib: int
    output: bytes


def run_once(command: list[str], work: Path, expected: bytes | None = None, cpu_limit: int = 120) -> Run:
    """Runs the command in `work`. Raises RuntimeError if it fails, or prints anything but `expected`."""
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        sys.exit("cannot adopt child processes")
    with subprocess.Popen(["sh", "-c", f"ulimit -t {cpu_limit}; {LAUNCH}", "sh", *command], cwd=work,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        assert shell.stdout
        pid = int(shell.stdout.readline())
        shell.wait()
        start = time.perf_counter()
    _, status, usage = os.wait4(pid, 0)
    elapsed = time.perf_counter() - start
    if status:
        raise RuntimeError(f"exit status {os.waitstatus_to_exitcode(status)}")
    output = (work / "output.txt").read_bytes()
    if expected is not None and output != expected:
        raise RuntimeError(f"the output is not the expected one: {output[:300]!r}")
    return Run(round(elapsed, 4), usage.ru_utime + usage.ru_stime, usage.ru_maxrss, output)
