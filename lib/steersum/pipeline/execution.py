"""Running a method on jobs, in this process or on a worker, so that one bad document fails alone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from steersum.documents.document import Document
from steersum.methods import Job, Method, Request, Results, Summary
from steersum.pipeline.results import normalize_result

_PROBE_DOCUMENT = Document(
    "probe",
    "The pump moves water through the plant. A valve stops the flow when the tank is full.",
    references=["A pump moves water."],
)


def run_jobs(method: Method, jobs: Sequence[Job]) -> Results:
    """Yield (job index, summary) for each of `jobs`, which all use one model.

    If the method raises, the unfinished jobs are bisected until the job that causes the exception is alone,
    and that job fails. The exception propagates instead if it does not depend on the document: if it is an
    OSError, or if the method also raises for a small probe document.
    """
    if method.handles_failures:
        results = _call_method(method, jobs)
    else:
        results = _run_isolating_failures(method, dict(enumerate(jobs)), is_retry=False)
    for index, result in results:
        yield index, normalize_result(result)


def _run_isolating_failures(method: Method, jobs: Mapping[int, Job], is_retry: bool) -> Results:
    indices, unfinished = list(jobs), dict(jobs)
    try:
        for local_index, summary in _call_method(method, list(jobs.values())):
            unfinished.pop(indices[local_index], None)
            yield indices[local_index], summary
    except OSError, ImportError:
        raise
    except Exception as error:
        needs_probe = not is_retry or len(jobs) == 1
        if not unfinished or (
            needs_probe and not _can_summarize_probe(method, next(iter(unfinished.values())))
        ):
            raise
        message = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
    else:
        for index in unfinished:
            yield index, Summary.from_error("The method yielded no summary for this request.")
        return
    # The retries are outside the handler, whose traceback would keep the failed batch's tensors alive.
    if len(jobs) == 1:
        yield indices[0], Summary.from_error(message)
        return
    entries = list(unfinished.items())
    middle = len(entries) // 2
    for half in filter(None, [entries[:middle], entries[middle:]]):
        yield from _run_isolating_failures(method, dict(half), is_retry=True)


def _can_summarize_probe(method: Method, job: Job) -> bool:
    """Return whether `method` runs on the probe document with the settings and target length of `job`."""
    intent = job.request.intent.replace(keywords=())
    try:
        list(_call_method(method, [Job(Request(_PROBE_DOCUMENT, intent), job.settings)]))
    except Exception:
        return False
    return True


def _call_method(method: Method, jobs: Sequence[Job]) -> Iterator[tuple[int, Summary]]:
    if method.load_sweep_function:
        yield from method.load_sweep_function()(jobs)
        return
    indices_by_settings = defaultdict(list)
    for index, job in enumerate(jobs):
        indices_by_settings[id(job.settings)].append(index)
    for indices in indices_by_settings.values():
        requests = [jobs[index].request for index in indices]
        for local_index, summary in method.function(requests, jobs[indices[0]].settings):
            yield indices[local_index], summary
