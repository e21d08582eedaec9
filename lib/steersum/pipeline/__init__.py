"""`summarize`: expand a grid into jobs, look them up in the store, run the rest and return one row each.

A Request is a document with an intent, a Variant is one combination of settings, and a Job is one of each.
"""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from tqdm import tqdm

from steersum.documents.document import Document
from steersum.documents.references import remove_references
from steersum.methods import Job, Method, Request, Summary
from steersum.pipeline.cache_keys import compute_cache_key, hash_document, hash_method
from steersum.pipeline.dry_run import log_jobs
from steersum.pipeline.execution import run_jobs
from steersum.pipeline.grid import Grid, Intents, build_grid
from steersum.pipeline.inputs import (
    Documents,
    find_language_error,
    list_documents,
    prepare_document,
    restore_spans,
)
from steersum.pipeline.options import run_options
from steersum.pipeline.rows import build_frame, build_row
from steersum.pipeline.user_methods import UncachedSummary, UserFunction
from steersum.store import Store, open_store
from steersum.utils.cache_directory import get_cache_directory
lazy from steersum.distributed import run_distributed

type StoreArgument = str | os.PathLike[str] | bool | None

FAST_METHOD_BATCH_SIZE = 200  # summaries in one store transaction; other methods commit each summary

logger = logging.getLogger(__name__)


def summarize(
    docs: Documents,
    method: str | UserFunction = "ranker",
    intent: Intents = None,
    *,
    store: StoreArgument = True,
    workers: int | str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Return one row for each document, intent and combination of swept settings, in that order.

    `method` is a key of `METHODS`, a function `(doc, intent) -> str`, or its name as "module:function".
    `intent` is an Intent, a {document id: Intent} mapping, or a list of either. `store` is the path of a
    store, or None to disable caching. `workers` runs the method on Dask: a number of processes, "gpus", or a
    scheduler's address. Other keywords are the method's settings, which `rows.attrs["settings"]` records.
    A list for `model`, `prompt_template`, `guidance`, `temperature` or `seed` is a sweep.
    """
    rows = run_grid(build_grid(method, intent, settings, workers), list_documents(docs), store)
    failed_rows = rows[rows["ended"] == "failed"]
    if len(failed_rows):
        first_row = failed_rows.iloc[0]
        message = "%d of %d summaries failed; see the column `error`. The first is %r: %s"
        logger.warning(message, len(failed_rows), len(rows), first_row["id"], first_row.get("error"))
    return rows


def run_grid(grid: Grid, docs: list[Document], store: StoreArgument) -> pd.DataFrame:
    """Return the rows of `grid` for `docs`, whose ids are unique."""
    row_specs = list(_iter_row_specs(grid, docs))
    jobs = {spec.key: spec.job for spec in row_specs if not spec.error}
    store_path = None if grid.method.version is None else _get_store_path(store)
    with open_store(store_path, is_private=store is True) as database:
        summaries = _get_summaries(grid, jobs, database)
    rows = []
    for doc, labels, job, key, error in row_specs:
        summary = (
            Summary.from_error(error)
            if error
            else restore_spans(summaries[key], job.request.doc.text, doc.text)
        )
        rows.append(build_row(grid.method_name, labels, doc, job.request.intent, summary))
    return build_frame(grid, rows)


class _RowSpec(NamedTuple):
    """What one row is made from."""

    doc: Document  # as the caller gave it
    labels: dict[str, Any]
    job: Job
    key: str
    error: str | None  # why the document cannot be summarised


def _iter_row_specs(grid: Grid, docs: list[Document]) -> Iterator[_RowSpec]:
    method_hashes = [
        hash_method(grid.method_name, grid.method, variant.settings) for variant in grid.variants
    ]
    for doc in docs:
        cleaned_doc = remove_references(doc)
        doc = replace(doc, meta=cleaned_doc.meta)  # with any warning about its references
        method_input = prepare_document(cleaned_doc, grid.method.uses_references)
        document_hash = hash_document(method_input, grid.method)
        error = find_language_error(method_input)
        for intent in grid.list_intents(doc.id):
            for variant, method_hash in zip(grid.variants, method_hashes, strict=True):
                job = Job(Request(method_input, intent), variant.settings)
                yield _RowSpec(
                    doc, variant.labels, job, compute_cache_key(method_hash, document_hash, intent), error
                )


def _get_store_path(store: StoreArgument) -> Path | None:
    if store is True:
        return get_cache_directory() / "store.sqlite"
    return Path(store).expanduser() if store else None


def _get_summaries(grid: Grid, jobs: Mapping[str, Job], store: Store) -> dict[str, Summary]:
    """Return the summary for each store key of `jobs`. New summaries are added to `store` as they finish."""
    summaries = {key: Summary(**fields) for key, fields in store.get_many(jobs).items()}
    pending = {key: job for key, job in jobs.items() if key not in summaries}
    if not pending:
        return summaries
    if run_options.dry_run_log and not grid.method.is_fast:
        log_jobs(run_options.dry_run_log, grid.method_name, pending.values())
        return summaries | dict.fromkeys(pending, Summary("", ended="dry run"))
    results = _run_by_model(grid.method, pending, grid.workers)
    progress = tqdm(
        results, grid.method_name, len(pending), unit="summary", delay=2, mininterval=1, smoothing=0
    )
    batch_size = FAST_METHOD_BATCH_SIZE if grid.method.is_fast else 1
    unsaved = {}
    try:
        for key, summary in progress:
            summaries[key] = summary
            # A failed summary is not stored, so that the next run retries it.
            if summary.ended != "failed" and not isinstance(summary, UncachedSummary):
                unsaved[key] = vars(summary)
            if len(unsaved) >= batch_size:
                batch, unsaved = unsaved, {}
                store.put_many(batch)
    finally:
        if unsaved:
            store.put_many(unsaved)
    return summaries


def _run_by_model(
    method: Method, jobs: Mapping[str, Job], workers: str | None
) -> Iterator[tuple[str, Summary]]:
    """Yield (store key, summary) for `jobs`, one model after another, so that each model is loaded once."""
    keys_by_model = defaultdict(list)
    for key, job in jobs.items():
        keys_by_model[getattr(job.settings, "model", None)].append(key)
    for keys in keys_by_model.values():
        model_jobs = [jobs[key] for key in keys]
        if workers:
            results = run_distributed(partial(run_jobs, method), model_jobs, workers, method.is_fast)
        else:
            results = run_jobs(method, model_jobs)
        for index, summary in results:
            yield keys[index], summary
