"""What the benchmarks share: a stopwatch, and a description of the machine."""

import os
import platform
import time
from pathlib import Path

import numba


def cpu_time(call, seconds):
    """Return the CPU seconds of one call, averaged over enough calls to fill `seconds`."""
    calls, start = 0, time.process_time()
    while calls == 0 or time.process_time() - start < seconds:
        call()
        calls += 1
    return (time.process_time() - start) / calls


def hardware():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    processor = names[0] if names else platform.processor()
    versions = f"Python {platform.python_version()}, numba {numba.__version__}"
    return f"{processor}, {os.cpu_count()} cores; {versions}"
