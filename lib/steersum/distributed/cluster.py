"""Starting or joining a Dask cluster. Every wait has a timeout, and its error names the cause."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

lazy import dask.config
lazy import dask.system
lazy import dask.utils
lazy import distributed
lazy import torch
lazy from distributed.utils import silence_logging_cmgr

from steersum.models.device import resolve_device

POLL_INTERVAL_SECONDS = 1.0
_TIMEOUT_HINT = "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT sets the timeout."
_RESUME_HINT = "Finished summaries are in the store."


class Connection:
    """A Dask client that notices when its scheduler or its last worker is gone."""

    def __init__(self, client: Any, workers: str, timeout: float) -> None:
        self.client, self._workers, self._timeout = client, workers, timeout
        self._last_worker_time = time.monotonic()

    def count_workers(self) -> int:
        """Return the number of workers. Raise if the scheduler is gone, or has had none for the timeout."""
        if self.client.status != "running":
            raise self._create_disconnection_error()
        try:
            worker_count = len(self.client.nthreads(callback_timeout=self._timeout))
        except OSError, CancelledError:
            raise self._create_disconnection_error() from None
        if worker_count:
            self._last_worker_time = time.monotonic()
        elif time.monotonic() - self._last_worker_time > self._timeout:
            raise TimeoutError(
                f"The Dask scheduler of workers={self._workers!r} has had no worker for {self._timeout:g}"
                f" seconds. {_RESUME_HINT} {_TIMEOUT_HINT}"
            )
        return worker_count

    def wait_for_result(self, future: Any) -> Any:
        """Return the result of `future`, or raise its exception."""
        while True:
            try:
                return future.result(timeout=POLL_INTERVAL_SECONDS if not future.done() else self._timeout)
            except CancelledError:
                raise self._create_disconnection_error() from None
            except TimeoutError:
                if future.status == "error":  # The task itself raised it.
                    raise future.exception() from None
                self.count_workers()

    def _create_disconnection_error(self) -> ConnectionError:
        return ConnectionError(
            f"The connection to the Dask scheduler of workers={self._workers!r} was lost. {_RESUME_HINT}"
        )


def is_remote_cluster(workers: str) -> bool:
    """Return whether `workers` names an existing scheduler, whose workers may be on other machines."""
    return ":" in workers or workers.endswith(".json")


def call_on_worker[Result](function: Callable[[], Result], workers: str) -> Result:
    with connect_cluster(workers) as connection:
        return connection.wait_for_result(connection.client.submit(function, pure=False))


@contextmanager
def connect_cluster(workers: str) -> Iterator[Connection]:
    """Connect to `workers`: a process count, "gpus", or a scheduler's address or file."""
    if not find_spec("distributed"):
        raise ValueError('`workers` needs Dask. In the project directory: pip install ".[dask]"')
    client_class = distributed.Client  # The import also registers the configuration's defaults.
    timeout = dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    if workers.endswith(".json"):
        _wait_for_scheduler_file(Path(workers), timeout)
        location = {"scheduler_file": workers}
    elif is_remote_cluster(workers):
        location = {"address": workers}
    else:
        location = {"address": get_local_cluster(workers).scheduler_address}
    try:
        client = client_class(**location, timeout=timeout, set_as_default=False)
    except OSError as error:
        raise ConnectionError(
            f"No Dask scheduler answers at workers={workers!r}: {error}. {_TIMEOUT_HINT}"
        ) from None
    try:
        yield Connection(client, workers, timeout)
    finally:
        # Closing cancels the unfinished tasks. With a dead scheduler it times out, or logs a traceback.
        with suppress(OSError), silence_logging_cmgr(logging.CRITICAL):
            client.close(timeout=5)


def _wait_for_scheduler_file(path: Path, timeout: float) -> None:
    """Wait for a scheduler that is still starting. Dask's own wait for the file has no timeout."""
    deadline = time.monotonic() + timeout
    while not (path.is_file() and path.stat().st_size):
        if time.monotonic() > deadline:
            raise TimeoutError(
                f"The Dask scheduler file {path} did not appear in {timeout:g} seconds. {_TIMEOUT_HINT}"
            )
        time.sleep(0.1)


@cache
def get_local_cluster(workers: str) -> Any:
    """Return a cluster on 127.0.0.1. It lasts as long as this process, so a worker loads its model once."""
    loopback_options = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    nanny_options = loopback_options | {"nthreads": 1, "memory_limit": 0}
    worker_specs = {
        index: {"cls": distributed.Nanny, "options": nanny_options | {"env": environment}}
        for index, environment in enumerate(_build_worker_environments(workers))
    }
    scheduler_spec = {"cls": distributed.Scheduler, "options": loopback_options}
    # By default Dask makes glibc release freed memory at once, so every temporary array causes page faults.
    with dask.config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}):
        return distributed.SpecCluster(worker_specs, scheduler_spec, silence_logs=logging.ERROR)


def _build_worker_environments(workers: str) -> list[dict[str, str]]:
    """Return the environment variables of each local worker process."""
    if workers == "gpus":
        resolve_device("cuda")
        visible_devices = os.environ.get("CUDA_VISIBLE_DEVICES")
        device_ids = visible_devices.split(",") if visible_devices else range(torch.cuda.device_count())
        return [{"CUDA_VISIBLE_DEVICES": str(device_id)} for device_id in device_ids]
    if workers.isdigit() and int(workers) > 0:
        thread_count = str(max(1, dask.system.CPU_COUNT // int(workers)))
        return [{"OMP_NUM_THREADS": thread_count, "MKL_NUM_THREADS": thread_count}] * int(workers)
    raise ValueError(f"workers={workers!r}: expected a number, 'gpus', or a scheduler's address or file.")
