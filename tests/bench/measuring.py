"""Starts processes, and measures the CPU, time and memory of everything that they start in turn."""

import contextlib
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TIMEOUT_S = 600


@dataclass
class Cost:
    cpu_s: float
    wall_s: float
    peak_mb: float
    servers_cpu_s: float = 0
    calls: int = 0


def group_usage(leader: int) -> tuple[float, float]:
    """CPU seconds and resident megabytes of the live processes that `leader` started, itself included."""
    ticks = pages = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            fields = stat.read_text().rpartition(")")[2].split()
            if int(fields[3]) == leader:
                ticks += sum(map(int, fields[11:15]))
                pages += int(fields[21])
    return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") / 1e6


@contextlib.contextmanager
def started(arguments: list[str], **options: Any) -> Iterator[subprocess.Popen[Any]]:
    with subprocess.Popen(arguments, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def measure(arguments: list[str], finished: Callable[[], bool] = lambda: False, **options: Any) -> Cost:
    """Run until the command exits or, for a peer that never does, until `finished()`."""
    begin, peak_mb = time.monotonic(), 0.0
    with started(arguments, **options) as process:
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) and not finished():
            if time.monotonic() - begin > TIMEOUT_S:
                raise SystemExit(f"{arguments[-2:]} did not finish in {TIMEOUT_S} s")
            peak_mb = max(peak_mb, group_usage(process.pid)[1])
            time.sleep(0.05)
        return Cost(group_usage(process.pid)[0], time.monotonic() - begin, peak_mb)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def await_port(process: subprocess.Popen[Any], port: int) -> None:
    while process.poll() is None:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    raise SystemExit(f"{process.args!r} ended before it listened")
