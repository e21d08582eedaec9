"""Running jobs on Dask workers. They send each result back, so only the caller writes to the store."""

import copyreg
import operator
import pickle
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import batched, groupby, islice
from queue import Empty, SimpleQueue
from types import LazyImportType
from typing import Any

lazy import cloudpickle
lazy import distributed

from steersum.distributed.cluster import POLL_INTERVAL_SECONDS, Connection, connect_cluster
from steersum.methods import Job, Results, Summary
from steersum.settings import ModelSettings
from steersum.utils.imports import list_user_modules

FAST_METHOD_DOCUMENTS_PER_TASK = 50

# cloudpickle copies a function's globals as they are, which includes lazy imports that are not yet resolved.
copyreg.pickle(LazyImportType, lambda lazy_import: (operator.getitem, ([lazy_import.resolve()], 0)))


def run_distributed(
    run_jobs: Callable[[Sequence[Job]], Results], jobs: Sequence[Job], workers: str, is_fast: bool
) -> Results:
    """Yield the results of `run_jobs(jobs)` from Dask tasks of whole documents.

    Dask reschedules the task of a dead worker. A document that kills every worker that runs it fails.
    """
    with connect_cluster(workers) as connection:
        empty_task = _Task(_serialize_function(run_jobs), {}, is_fast, topic=f"steersum-{uuid.uuid4()}")
        runner = _TaskRunner(connection, empty_task.topic)
        documents_per_task = FAST_METHOD_DOCUMENTS_PER_TASK if is_fast else 1
        batches = batched(_group_by_document(enumerate(jobs)), documents_per_task, strict=False)
        yield from runner.run_tasks(
            replace(empty_task, jobs={**group for group in batch}) for batch in batches
        )
        # Dask blames every task on a dead worker, so each suspected document is run again by itself.
        for group in _group_by_document(runner.pop_killed_jobs()):
            yield from runner.run_tasks(iter([replace(empty_task, jobs=group)]))
            for index, _ in runner.pop_killed_jobs():
                yield index, Summary.from_error("Each worker that ran it died, possibly out of memory.")


def _group_by_document(indexed_jobs: Iterable[tuple[int, Job]]) -> Iterator[dict[int, Job]]:
    return (dict(group) for _, group in groupby(indexed_jobs, lambda entry: entry[1].request.doc.id))


def _serialize_function(function: Callable[..., Any]) -> bytes:
    """Pickle the user's own modules by value: a worker may lack them, or have imported an older version."""
    registered_names = cloudpickle.list_registry_pickle_by_value()
    modules = [module for module in list_user_modules() if module.__name__ not in registered_names]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(function)
    except (pickle.PicklingError, TypeError) as error:
        raise ValueError(f"The method cannot be sent to Dask workers: {error}.") from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


@lru_cache(maxsize=1)
def _deserialize_function(data: bytes) -> Callable[[Sequence[Job]], Results]:
    """Unpickle once on each worker, so that a model that the function loads lasts from task to task."""
    return pickle.loads(data)


@dataclass(eq=False, repr=False)
class _Task:
    """A callable object, because Dask would traverse plain arguments in search of its own task tuples."""

    pickled_function: bytes
    jobs: dict[int, Job]
    is_fast: bool
    topic: str  # A slow task also publishes each result as an event, so that it is stored at once.

    def __call__(self) -> list[tuple[int, Summary]]:
        worker = distributed.get_worker()
        indices, jobs = list(self.jobs), list(self.jobs.values())
        if worker.state.nthreads > 1 and isinstance(jobs[0].settings, ModelSettings):
            raise ValueError("A worker's model serves one task at a time. Start workers with --nthreads 1.")
        results = []
        for local_index, summary in _deserialize_function(self.pickled_function)(jobs):
            results.append((indices[local_index], summary))
            if not self.is_fast:
                worker.log_event(self.topic, pickle.dumps(results[-1]))
        return results


class _TaskRunner:
    """Submits tasks a few at a time, so that the scheduler never holds the whole corpus."""

    def __init__(self, connection: Connection, topic: str) -> None:
        self._connection = connection
        self._messages: SimpleQueue[Any] = SimpleQueue()  # finished futures, and pickled single results
        self._finished_indices: set[int] = set()
        self._killed_tasks: list[_Task] = []
        connection.client.subscribe_topic(topic, lambda event: self._messages.put(event[1]))

    def run_tasks(self, tasks: Iterator[_Task]) -> Results:
        running_tasks: dict[Any, _Task] = {}
        while True:
            max_running = 2 * self._connection.count_workers() + 2
            if len(self._killed_tasks) > max_running and not self._finished_indices:
                raise OSError("The Dask workers die on every task. The model may not fit in their memory.")
            for task in islice(tasks, max(0, max_running - len(running_tasks))):
                future = self._connection.client.submit(task, pure=False)
                future.add_done_callback(self._messages.put)
                running_tasks[future] = task
            if not running_tasks:
                return
            for index, summary in self._wait_for_results(running_tasks):
                if index not in self._finished_indices:
                    self._finished_indices.add(index)
                    yield index, summary

    def pop_killed_jobs(self) -> list[tuple[int, Job]]:
        """Return, and forget, the unfinished jobs of the tasks that Dask abandoned after worker deaths."""
        tasks, self._killed_tasks = self._killed_tasks, []
        return [
            entry for task in tasks for entry in task.jobs.items() if entry[0] not in self._finished_indices
        ]

    def _wait_for_results(self, running_tasks: dict[Any, _Task]) -> list[tuple[int, Summary]]:
        """Return the results in the next message, or none if it does not arrive within the poll interval."""
        with suppress(Empty):
            message = self._messages.get(timeout=POLL_INTERVAL_SECONDS)
            if isinstance(message, bytes):
                return [pickle.loads(message)]
            task = running_tasks.pop(message)
            try:
                return self._connection.wait_for_result(message)
            except distributed.KilledWorker:
                self._killed_tasks.append(task)
        return []
