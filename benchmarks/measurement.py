"""Wall time and peak memory of one job."""

import gc
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

POLL_INTERVAL_SECONDS = 0.25


class Measurement(NamedTuple):
    seconds: float
    peak_megabytes: float  # the most resident memory that the job added
    result: Any

    def to_columns(self) -> dict[str, float]:
        return {"seconds": self.seconds, "peak_MB": self.peak_megabytes}


def get_resident_bytes() -> int:
    """Return the resident memory of this process and its children."""
    process, total = psutil.Process(), 0
    for member in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += member.memory_info().rss
    return total


def measure_job(job: Callable[[], Any]) -> Measurement:
    """Call `job` once, while a thread polls the resident memory."""
    gc.collect()
    samples, finished = [get_resident_bytes()], threading.Event()

    def track_memory() -> None:
        while not finished.wait(POLL_INTERVAL_SECONDS):
            samples.append(get_resident_bytes())

    threading.Thread(target=track_memory).start()
    try:
        start = time.perf_counter()
        result = job()
        seconds = time.perf_counter() - start
    finally:
        finished.set()
    samples.append(get_resident_bytes())
    return Measurement(seconds, float((max(samples) - samples[0]) // 2**20), result)
